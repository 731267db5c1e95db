"""Reading RDF into a store."""

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Any, TypeAlias, TypedDict

from trivet import _notebook
from trivet._connection import Call
from trivet._native import FilePath, Pointer, ffi, format_named, from_c_error, from_c_string, lib
from trivet._requests import refuse_unknown
from trivet.errors import CancelledError, InvalidError
from trivet.terms import IRI

Source: TypeAlias = FilePath | IO[bytes] | IO[str]

NOTES_MAX = 20


@dataclass(frozen=True)
class Progress:
    phase: str
    bytes_read: int
    bytes_total: int
    """0 where it is not known."""
    statements: int


class LoadOptions(TypedDict, total=False):
    data: str | bytes | None
    """A document, beside the files or in place of them."""
    format: str
    graph: str | IRI
    base: str
    replace: bool
    graph_per_file: bool
    skip_errors: bool
    """Warn of syntax errors, and leave out the triples that they spoil."""
    progress: Callable[[Progress], object] | None
    """Is called from any thread. In a notebook the default draws a bar, and None does not."""


class _Listener:
    """Hears from the threads of one load."""

    def __init__(self, call: Call, options: LoadOptions) -> None:
        self.call = call
        self.bar = None if "progress" in options else _notebook.progress_bar()
        self.progress = self.draw if self.bar else options.get("progress")
        self.failure: BaseException | None = None
        self.notes = 0

    def draw(self, now: Progress) -> None:
        if self.bar:
            text = f"{now.phase}: {_notebook.count_of(now.statements, 'statement')}"
            self.bar.draw(text, now.bytes_read, now.bytes_total)


@ffi.callback("void(void *, const trivet_load_progress *)")  # type: ignore[untyped-decorator]
def _on_progress(context: Pointer, now: Pointer) -> None:
    listener = ffi.from_handle(context)
    try:
        with listener.call.connection.calling_back():
            phase = from_c_string(now.phase)
            listener.progress(Progress(phase, now.bytes_read, now.bytes_total, now.read))
    except BaseException as failure:
        listener.failure = listener.failure or failure
        lib.trivet_interrupt_raise(listener.call.interrupt)


@ffi.callback("void(void *, const trivet_error *)")  # type: ignore[untyped-decorator]
def _on_skip(context: Pointer, cause: Pointer) -> None:
    listener = ffi.from_handle(context)
    listener.notes += 1
    if listener.notes <= NOTES_MAX:
        listener.call.notes.append(str(from_c_error(cause)))


def _input_of(call: Call, source: Source, files: ExitStack) -> dict[str, Any]:
    if isinstance(source, str | os.PathLike):
        return {"path": call.string(source)}
    if not hasattr(source, "read"):
        raise TypeError(
            f"a source is a path or an open file; give a {type(source).__name__} as data"
        )
    # Its own descriptor would not do, as the object may have read ahead, or may decompress.
    copy = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    if isinstance(source.read(0), str):
        copy.writelines(str(line).encode() for line in source)
    else:
        shutil.copyfileobj(source, copy)  # type: ignore[misc]
    copy.seek(0)
    return {"path": call.string("the open file"), "use_fd": True, "fd": copy.fileno()}


def load(call: Call, sources: Sequence[Source], options: LoadOptions) -> Pointer:
    """Returns the trivet_changes."""
    refuse_unknown(options, LoadOptions)
    listener = _Listener(call, options)
    settings = {
        "graph": call.iri(options.get("graph")),
        "skip_errors": options.get("skip_errors", False),
        "txn": call.txn,
        "interrupt": call.interrupt,
        "on_progress": _on_progress if listener.progress else ffi.NULL,
        "on_skip": _on_skip,
        "context": call.keep(ffi.new_handle(listener)),
    }
    flags = lib.TRIVET_LOAD_REPLACE * options.get("replace", False)
    flags |= lib.TRIVET_LOAD_GRAPH_PER_FILE * options.get("graph_per_file", False)
    shared = {
        "format": format_named(options.get("format")),
        "base": call.string(options.get("base")),
    }
    changes = ffi.new("trivet_changes *")
    with ExitStack() as files:
        inputs = [_input_of(call, source, files) for source in sources]
        if (data := options.get("data")) is not None:
            inputs.append({"path": call.string("the data"), "data": call.text(data)})
        if not inputs:
            raise InvalidError("there is nothing to load: give files, or data")
        try:
            call.on_store(
                lib.trivet_load_with,
                ffi.new("trivet_input[]", [each | shared for each in inputs]),
                len(inputs),
                ffi.new("trivet_load_options *", settings),
                flags,
                ffi.NULL,
                changes,
            )
        except CancelledError:
            if listener.failure:
                raise listener.failure from None
            raise
        finally:
            if listener.bar:
                listener.bar.remove()
    if listener.notes > NOTES_MAX:
        call.notes.append(f"and {listener.notes - NOTES_MAX:,} more like those")
    if listener.failure:
        call.notes.append(
            f"the load is done, but its progress function raised {listener.failure!r}"
        )
    return changes
