"""An open C store, guarded against threads, forks, Ctrl-C and objects that outlive it.

Every use of the store is a Call, and every C object that depends on it is a Handle. Closing cancels
the calls, waits for them, and frees the handles, so none can be used after its store.
"""

import os
import signal
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol, Self

from trivet._c_terms import Scopes, new_scope
from trivet._native import Arguments, Pointer, checked, ffi, lib, warn
from trivet.errors import CancelledError, ClosedError, InvalidError

FAILURES_KEPT = 64


class _Process:
    """What a fork leaves behind."""

    def __init__(self, is_unsafe: bool = False) -> None:
        self.is_unsafe = is_unsafe
        self.busy: set[object] = set()
        self.watched: Pointer = ffi.NULL


_process = _Process()


def _follow_fork() -> None:
    # A thread that was inside the library may have held a lock, and is gone.
    global _process
    _process = _Process(is_unsafe=_process.is_unsafe or bool(_process.busy))


os.register_at_fork(after_in_child=_follow_fork)


def new_interrupt() -> Pointer:
    if not (interrupt := lib.trivet_interrupt_new()):
        raise MemoryError
    return ffi.gc(interrupt, lib.trivet_interrupt_free)


def _ctrl_c_stops() -> bool:
    """A program that handles the signal itself may not want anything stopped."""
    handler = signal.getsignal(signal.SIGINT)
    is_asyncios = getattr(getattr(handler, "func", None), "__module__", "") == "asyncio.runners"
    return handler is signal.default_int_handler or is_asyncios


def _current_task() -> object:
    with suppress(KeyError, RuntimeError):
        return sys.modules["asyncio"].current_task()
    return None


@contextmanager
def _raised_by_ctrl_c(interrupt: Pointer) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread() or not _ctrl_c_stops():
        yield
        return
    outer = _process.watched
    try:
        _process.watched = interrupt
        lib.trivet_python_watch_sigint(interrupt)
        yield
    except CancelledError:
        if lib.trivet_python_watch_sigint(interrupt):  # A callback has had the exception.
            raise KeyboardInterrupt from None
        raise
    finally:
        lib.trivet_python_watch_sigint(outer)
        _process.watched = outer


class Handle:
    """A place for a C object. It exists first, so that no exception can lose the object."""

    def __init__(self, connection: "Connection", c_type: str, free: Callable[..., None]) -> None:
        self.connection = connection
        self.out = ffi.new(f"{c_type} **")
        self.free = free
        connection.adopt(self)

    @property
    def pointer(self) -> Pointer:
        return self.out[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.release(self)


class Transaction(Handle):
    def __init__(self, connection: "Connection") -> None:
        super().__init__(connection, "trivet_txn", lib.trivet_txn_free)
        self.name = new_scope()
        self.task = _current_task()


class Buffer(Protocol):
    """Holds writes that are yet to reach a store."""

    def flush(self) -> None: ...


class Call(Arguments):
    """One use of a store by one thread."""

    def __init__(self, connection: "Connection", interrupt: Pointer) -> None:
        super().__init__()
        self.connection = connection
        self.interrupt = interrupt
        self.thread = threading.get_ident()
        self.notes: list[str] = []
        self.scopes = connection.scopes
        transaction = connection.transaction
        self.txn = transaction.pointer if transaction else ffi.NULL

    def on_store(self, function: Callable[..., int], *arguments: object) -> bool:
        return checked(function, self.connection.out[0], *arguments)

    @property
    def store(self) -> Pointer:
        return self.connection.out[0]

    def handle(self, c_type: str, free: Callable[..., None]) -> Handle:
        return Handle(self.connection, c_type, free)

    def refuse_in_transaction(self, action: str) -> None:
        """For work that would wait for the transaction, and so for ever."""
        if self.txn:
            raise InvalidError(f"cannot {action} inside a transaction")


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.transactions: dict[Connection, Transaction] = {}
        self.calling_back: set[Connection] = set()


_thread = _ThreadState()


class Connection:
    def __init__(self, location: str | None, remotes: bool | Sequence[str]) -> None:
        if _process.is_unsafe:
            raise ClosedError(
                "this process was forked while another thread was using Trivet; "
                "start it by multiprocessing's 'spawn' or 'forkserver'"
            )
        self.out = ffi.new("trivet_store **")
        self.remotes = remotes
        self.scope = new_scope()
        self.rolled_back: set[str] = set()
        self.buffers: weakref.WeakSet[Buffer] = weakref.WeakSet()
        self._place = location and os.path.realpath(location)
        self.notes: list[str] = []
        self.failures: deque[tuple[str, BaseException]] = deque(maxlen=FAILURES_KEPT)
        """The exceptions of Python functions, each with how its query's error ends."""
        self._process = _process
        self._lock = threading.Condition()
        self._calls: set[Call] = set()
        self._handles: dict[Handle, None] = {}
        self.is_closed = False

    @property
    def transaction(self) -> Transaction | None:
        """This thread's."""
        return _thread.transactions.get(self)

    @property
    def scopes(self) -> Scopes:
        name = self.transaction.name if self.transaction else None
        return Scopes(self.scope, self.scope, name, self.rolled_back)

    def check_caller(self, writes: bool = False) -> None:
        if self._process is not _process:
            raise ClosedError("the store was opened before a fork; open it again in this process")
        if self in _thread.calling_back:
            raise InvalidError("a function cannot use the store that calls it")
        for holder, transaction in _thread.transactions.items():
            if holder is self and transaction.task is not _current_task():
                raise InvalidError("another task of this thread has a transaction open")
            if writes and holder is not self and self._place and holder._place == self._place:
                raise InvalidError("this thread has a transaction open through another Store")

    def _flush(self) -> None:
        # A transaction must not wait for a buffer, which may be waiting for it.
        if self.buffers and not self.transaction and not self.is_closed:
            for buffer in list(self.buffers):
                buffer.flush()

    @contextmanager
    def within(self, transaction: Transaction) -> Iterator[None]:
        try:
            _thread.transactions[self] = transaction
            yield
        finally:
            _thread.transactions.pop(self, None)

    @contextmanager
    def call(self, interrupt: Pointer = None, writes: bool = False) -> Iterator[Call]:
        self.check_caller(writes)
        self._flush()
        call = Call(self, interrupt or new_interrupt())
        try:
            with self._lock:
                if self.is_closed:
                    raise ClosedError("the store is closed")
                self._calls.add(call)
                _process.busy.add(call)
            with _raised_by_ctrl_c(call.interrupt):
                yield call
        except InvalidError as error:
            cause = self._take_cause(error)
            if cause and not isinstance(cause, Exception):
                raise cause from None
            error.__cause__ = cause or error.__cause__
            raise
        finally:
            if self._process is _process:
                with self._lock:
                    _process.busy.discard(call)
                    self._calls.discard(call)
                    self._lock.notify_all()
        for notes in filter(None, (call.notes, self.notes)):
            warn(notes)

    def _take_cause(self, error: InvalidError) -> BaseException | None:
        with self._lock:
            causes = [pair for pair in self.failures.copy() if error.message.endswith(pair[0])]
            for pair in causes:  # Their tracebacks may keep the store alive.
                self.failures.remove(pair)
        return causes[0][1] if causes else None

    @contextmanager
    def calling_back(self) -> Iterator[None]:
        try:
            _thread.calling_back.add(self)
            yield
        finally:
            _thread.calling_back.discard(self)

    def adopt(self, handle: Handle) -> None:
        with self._lock:
            self._handles[handle] = None

    def _free(self, free: Callable[..., None], out: Pointer) -> None:
        pointer, out[0] = out[0], ffi.NULL
        try:
            _process.busy.add(out)
            free(pointer)
        finally:
            _process.busy.discard(out)

    def release(self, handle: Handle) -> None:
        if self._process is _process:
            with self._lock:
                self._free(handle.free, handle.out)
                self._handles.pop(handle, None)

    def cancel(self) -> None:
        if self._process is _process:
            with self._lock:
                for call in list(self._calls):
                    lib.trivet_interrupt_raise(call.interrupt)

    def close(self) -> None:
        """In the child of a fork this does nothing, as the files and locks are the parent's."""
        if self._process is not _process:
            return
        self.check_caller()
        try:
            self._flush()
        finally:
            self._shut()

    def _shut(self) -> None:
        with self._lock:
            self.is_closed = True
            self.cancel()
            own = threading.get_ident()
            self._lock.wait_for(lambda: all(call.thread == own for call in list(self._calls)))
            for handle in reversed(list(self._handles)):
                self.release(handle)
            self._free(lib.trivet_store_close, self.out)
