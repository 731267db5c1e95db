#!/bin/sh
# Makes a wheel that carries every library that it needs, and PROJ's database: make-wheel.sh FOLDER
# It needs Python's build, auditwheel and patchelf, which install-python-tools.sh installs.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$1"

python3 -m build --wheel --no-isolation --outdir "$work/plain" "$source"
auditwheel repair --strip --lib-sdir /libraries --wheel-dir "$work/repaired" "$work"/plain/*.whl
python3 -m wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl

# PROJ looks in ../share/proj, seen from its library.
set -- "$1" "$work"/unpacked/*
mkdir -p "$2/trivet/share/proj"
cp "$(pkg-config --variable=datadir proj)/proj.db" "$2/trivet/share/proj"
python3 -m wheel pack --dest-dir "$1" "$2"
