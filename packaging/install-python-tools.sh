#!/bin/sh
# Installs what tests and packs the Python package into build-python/. Debian lacks most of it, so it
# comes from conda-forge or, without micromamba, from pip.
set -eu
prefix=$(cd "$(dirname "$0")/.." && pwd)/build-python
tools='auditwheel cffi ipykernel mypy owlrl pandas patchelf polars pyarrow pytest rdflib ruff
       setuptools types-cffi wheel'

[ "$(cat "$prefix/tools" 2>/dev/null)" != "$tools" ] || exit 0
rm -rf "$prefix"
# shellcheck disable=SC2086
if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
        python=3.11 pip python-build python-duckdb $tools
else
    /usr/bin/python3 -m venv "$prefix"
    "$prefix/bin/pip" install --quiet build duckdb $tools
fi
echo "$tools" >"$prefix/tools"
