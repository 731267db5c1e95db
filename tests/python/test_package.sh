#!/bin/bash
# Installs the Python package from the objects of this build, and runs ruff, mypy and pytest on it.
# Arguments go to pytest. packaging/install-python-tools.sh installs the tools.
set -eu
tools=$TRIVET_SOURCE/build-python/bin
[ -x "$tools/python" ] || { echo "skipped: $tools is missing"; exit 77; }
case ${CFLAGS-} in *-fsanitize*) echo 'skipped: Python cannot load a sanitized library'; exit 77 ;; esac

cd "$TRIVET_SOURCE"
export PYTHONPATH=$TRIVET_BUILD/python/site PYTHONDONTWRITEBYTECODE=1
rm -rf "$PYTHONPATH" build-setuptools/lib*
env -u MAKEFLAGS "$tools/python" -m pip install --quiet --root-user-action=ignore --no-index \
    --no-deps --no-build-isolation --target "$PYTHONPATH" .
if [ $# -eq 0 ]; then
    "$tools/ruff" check --no-cache python setup.py bench/python
    "$tools/ruff" format --no-cache --diff python setup.py bench/python
    env -u PYTHONPATH "$tools/mypy" --cache-dir "$TRIVET_BUILD/python/mypy" python/trivet python/*.py \
        python/native setup.py bench/python
fi
"$tools/python" -m pytest -p no:cacheprovider "$@"
