"""Writing a result out as a document."""

import codecs
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias, TypedDict
from uuid import uuid4

from trivet._native import FilePath, Pointer, checked, ffi, format_named, lib
from trivet.errors import InvalidError
from trivet.terms import IRI

Destination: TypeAlias = FilePath | IO[bytes] | IO[str]

CHUNK_BYTES = 1 << 18


class DumpOptions(TypedDict, total=False):
    graph: str | IRI
    inferred: bool
    canonical: bool


def _chunks(result: Pointer) -> Iterator[bytes]:
    buffer, size, has_more = ffi.new("char[]", CHUNK_BYTES), ffi.new("size_t *"), True
    while has_more:
        has_more = checked(lib.trivet_result_read, result, buffer, CHUNK_BYTES, size)
        yield ffi.unpack(buffer, size[0])


def _replace_file(path: Path, chunks: Iterator[bytes]) -> None:
    """A failure leaves the file as it was."""
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            device.writelines(chunks)
        return
    if path.exists() and path.stat().st_size and _is_store(path):
        raise InvalidError(f"{path} is a database, and is not overwritten")
    path = path.resolve()
    partial = path.with_name(f"{path.name}.{uuid4().hex[:8]}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.writelines(chunks)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _is_store(path: Path) -> bool:
    return bool(lib.trivet_classify_path(os.fsencode(path)) == lib.TRIVET_PATH_STORE)


def write(result: Pointer, destination: Destination | None, format: str | None) -> str | None:
    """Without a format, a path's extension tells it. Without a destination, returns the text."""
    if format is None and isinstance(destination, str | os.PathLike):
        format = Path(destination).suffix[1:] or None
    options = ffi.new("trivet_write_options *", [format_named(format)])
    checked(lib.trivet_result_set_format, result, options)
    if destination is None:
        return b"".join(_chunks(result)).decode()
    if isinstance(destination, str | os.PathLike):
        _replace_file(Path(destination), _chunks(result))
    else:
        file: IO[Any] = destination
        is_text = hasattr(file, "encoding")
        for chunk in codecs.iterdecode(_chunks(result), "utf-8") if is_text else _chunks(result):
            file.write(chunk)
    return None
