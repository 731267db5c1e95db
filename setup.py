"""Builds the Python package's C files with the project's own configure and make.

TRIVET_BUILD names a folder in which that has been done before, whose objects are then used.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

SOURCE = Path(__file__).resolve().parent
SCRATCH = "build-setuptools"


def run(*command: object, folder: Path = SOURCE) -> None:
    subprocess.run(list(map(str, command)), cwd=folder, check=True)


def make_native_files() -> Path:
    build = Path(os.environ.get("TRIVET_BUILD", SOURCE / SCRATCH / "c")).resolve()
    if not (build / "Makefile").exists():
        build.mkdir(parents=True, exist_ok=True)
        run("sh", "autogen.sh")
        run(
            SOURCE / "configure",
            "--quiet",
            f"CFLAGS={os.environ.get('CFLAGS', '-O2')}",
            folder=build,
        )
    run("make", f"-j{len(os.sched_getaffinity(0))}", "python-files", folder=build)
    return build / "python" / "files"


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        package = Path(self.build_lib, "trivet").resolve()
        shutil.copytree(make_native_files(), package, dirs_exist_ok=True)
        run(sys.executable, "python/native/make_ffi.py", package / "_ffi.py")


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.findall(r'TRIVET_VERSION "(.*)"', (SOURCE / "include/trivet.h").read_text())[0],
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": WheelForAnyPython},
    options={"build": {"build_base": SCRATCH}},
)
