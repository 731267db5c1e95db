"""The C library, and the passing of text and failures to and from it."""

import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from trivet import errors
from trivet._ffi import ffi as ffi
from trivet.terms import IRI

Pointer: TypeAlias = Any
FilePath: TypeAlias = str | os.PathLike[str]

lib = ffi.dlopen(str(Path(__file__).with_name("libtrivet-python.so")), ffi.RTLD_NOW)

FLAG = re.compile(
    r"--format (\w+)|--(format|base|allow-remote|context-map|skip-errors|memory|max-conclusions)"
)
OWN_MODULES = ("trivet.", "contextlib")

ERRORS: dict[int, type[errors.Error]] = {
    lib.TRIVET_SYNTAX: errors.ParseError,
    lib.TRIVET_INVALID: errors.InvalidError,
    lib.TRIVET_UNSUPPORTED: errors.UnsupportedError,
    lib.TRIVET_NOT_FOUND: errors.NotFoundError,
    lib.TRIVET_FORBIDDEN: errors.ForbiddenError,
    lib.TRIVET_LIMIT: errors.LimitError,
    lib.TRIVET_NO_MEMORY: errors.MemoryLimitError,
    lib.TRIVET_TIMEOUT: errors.TimeLimitError,
    lib.TRIVET_CANCELLED: errors.CancelledError,
    lib.TRIVET_REMOTE: errors.RemoteError,
    lib.TRIVET_IO: errors.StorageError,
    lib.TRIVET_CORRUPT: errors.CorruptError,
    lib.TRIVET_CONFLICT: errors.ConflictError,
}


def from_c_string(string: Pointer) -> str:
    if not string:
        raise MemoryError
    return str(ffi.string(string), errors="replace")


def from_c_text(text: Pointer) -> str:
    size = text.size
    return str(ffi.unpack(text.data, size), "utf-8") if size else ""


def _as_option(flag: re.Match[str]) -> str:
    """The library's messages name the flags of the command."""
    return f'format="{flag[1]}"' if flag[1] else f"the option {flag[2].replace('-', '_')}"


def from_c_error(error: Pointer) -> errors.Error:
    return ERRORS.get(error.status, errors.Error)(
        FLAG.sub(_as_option, from_c_string(error.message)),
        from_c_string(error.source) or None,
        error.line or None,
        error.column or None,
    )


def checked(function: Callable[..., int], *arguments: object) -> bool:
    """Calls a function whose last parameter is the error. False stands for TRIVET_DONE."""
    error = ffi.new("trivet_error *")
    status = function(*arguments, error)
    if status not in (lib.TRIVET_OK, lib.TRIVET_DONE):
        raise from_c_error(error)
    return bool(status == lib.TRIVET_OK)


class Arguments:
    """Makes C values, and keeps alive what they point to for as long as it lives itself."""

    def __init__(self) -> None:
        self._kept: list[object] = []

    def keep(self, value: Pointer) -> Pointer:
        self._kept.append(value)
        return value

    def text(self, value: str | bytes) -> tuple[Pointer, int]:
        encoded = value.encode() if isinstance(value, str) else value
        return self.keep(ffi.from_buffer(encoded)), len(encoded)

    def string(self, value: FilePath | None) -> Pointer:
        if value is None:
            return ffi.NULL
        encoded = os.fsencode(value)
        if b"\0" in encoded:
            raise errors.InvalidError(f"{value!r} holds a NUL character")
        return self.keep(ffi.new("char[]", encoded))

    def iri(self, value: str | IRI | None) -> Pointer:
        return self.string(None if value is None else str(value))

    def strings(self, values: str | Iterable[str]) -> tuple[Pointer, int]:
        items = [self.string(value) for value in ([values] if isinstance(values, str) else values)]
        return self.keep(ffi.new("char *[]", items)), len(items)


def format_named(name: str | None) -> int:
    """A format by its name, its file extension or its media type."""
    if name is None:
        return int(lib.TRIVET_FORMAT_AUTO)
    encoded = name.encode()
    found = lib.trivet_format_from_name(encoded) or lib.trivet_format_from_media_type(encoded)
    if not found:
        raise errors.UnsupportedError(f"there is no format named {name!r}")
    return int(found)


@ffi.callback("void(void *, const trivet_error *)")  # type: ignore[untyped-decorator]
def collect_note(notes: Pointer, note: Pointer) -> None:
    ffi.from_handle(notes).append(str(from_c_error(note)))


def warn(notes: list[str]) -> None:
    """Empties the list into warnings that point at the caller's own code."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(OWN_MODULES):
        level, frame = level + 1, frame.f_back
    while notes:
        warnings.warn(notes.pop(0), errors.TrivetWarning, stacklevel=level)
