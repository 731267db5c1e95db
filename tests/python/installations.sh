#!/bin/bash
# Installs the Python package in a new virtual environment, and loads and queries a file there.
#
#   installations.sh DATA wheel|sdist|git...
#
# The last two compile everything, from the last commit. The wheel is tried without a compiler.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
data=$(realpath "$1")
shift
export PATH=$PATH:$source/build-python/bin PIP_DISABLE_PIP_VERSION_CHECK=1
python=$source/build-python/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# What pip would fetch is packed from the copies among the tools, so that no index is needed.
"$python" - <<'END'
import ensurepip, importlib.metadata, pathlib, shutil, subprocess, sys
for wheel in pathlib.Path(ensurepip.__file__).with_name("_bundled").glob("setuptools*"):
    shutil.copy(wheel, ".")
for name in "cffi", "pycparser":
    found = importlib.metadata.distribution(name)
    for top in {path.parts[0] for path in found.files} - {"..", "__pycache__"}:
        copy = shutil.copytree if found.locate_file(top).is_dir() else shutil.copy
        pathlib.Path(name).mkdir(exist_ok=True)
        copy(found.locate_file(top), pathlib.Path(name, top))
    subprocess.run([sys.executable, "-m", "wheel", "pack", name], check=True, capture_output=True)
END

for way; do
    "$python" -m venv "$way"
    case $way in
    wheel)
        PATH=$source/build-python/bin:/usr/bin:/bin "$source/packaging/make-wheel.sh" made >made.log 2>&1 ||
            { cat made.log; exit 1; }
        what=$(echo made/*.whl) path=/nowhere
        ;;
    sdist)
        git clone --quiet "$source" clone
        "$python" -m build --sdist --no-isolation --outdir made clone >made.log
        rm -rf clone
        what=$(echo made/*.tar.gz) path=$PATH
        ;;
    git) what=git+file://$source path=$PATH ;;
    esac
    env -u TRIVET_BUILD PATH="$path" "$way/bin/pip" install --quiet --no-index --find-links . "$what"
    "$way/bin/python" "$source/tests/python/first_steps.py" "$data" "$way"
done
