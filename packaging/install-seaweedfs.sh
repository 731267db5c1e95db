#!/bin/sh
# Installs SeaweedFS, the object store for tests/bucket/, from conda-forge into build-seaweedfs/,
# where those tests look for it. Debian has no package of it.
set -eu
prefix=$(cd "$(dirname "$0")/.." && pwd)/build-seaweedfs

[ ! -x "$prefix/bin/weed" ] || exit 0
command -v micromamba >/dev/null ||
    { echo "micromamba is missing, and is needed to install SeaweedFS." >&2; exit 1; }
micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge seaweedfs=4.18
