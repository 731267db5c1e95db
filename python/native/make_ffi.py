"""Writes cffi's description of trivet.h, so that importing the package parses no C.

usage: make_ffi.py OUTPUT
"""

import re
import sys
from pathlib import Path

import cffi

SOURCE = Path(__file__).resolve().parents[2]
HEADERS = ["include/trivet.h", "python/native/glue.h"]
NOT_FOR_CFFI = re.compile(r"^#ifdef __cplusplus\n.*\n#endif|^#.*|TRIVET_API", re.MULTILINE)


def main(output: str) -> None:
    builder = cffi.FFI()
    for header in HEADERS:
        builder.cdef(NOT_FOR_CFFI.sub("", (SOURCE / header).read_text(encoding="utf-8")))
    builder.set_source("trivet._ffi", None)
    builder.emit_python_code(output)


if __name__ == "__main__":
    main(sys.argv[1])
