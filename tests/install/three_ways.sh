#!/bin/bash
# Installs Trivet from the tarball, from a git clone and from the Debian package, each into a
# temporary folder. Each is used only once its source and build trees are gone.
#
#   three_ways.sh TARBALL
set -euo pipefail
tarball=$(realpath "$1")
source=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset MAKEFLAGS MAKELEVEL

unpack() {
    mkdir tree && tar -xf "$tarball" -C tree --strip-components=1
}

install_tree() {
    (cd tree && ./configure --quiet --prefix="$1" && make -s -j"$(nproc)" && make -s install)
}

use() {
    rm -rf tree
    bash "$source/tests/install/use_installed.sh" "$1"
}

unpack
install_tree "$scratch/from-tarball"
use from-tarball

git clone --quiet "file://$source" tree
tree/autogen.sh
install_tree "$scratch/from-clone"
use from-clone

unpack
(cd tree && DEB_BUILD_OPTIONS='nocheck terse' dpkg-buildpackage -b --no-sign -Pnocheck)
apt-get install --simulate ./trivet_*.deb >/dev/null
dpkg-deb --extract trivet_*.deb from-package
use from-package/usr
