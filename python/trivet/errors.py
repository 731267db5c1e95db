"""What can go wrong. Most of these stand for one status of trivet.h."""


class Error(Exception):
    """A failure, with its place in a file or a query where it has one."""

    def __init__(
        self,
        message: str,
        source: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message, source, line, column)
        self.message = message
        self.source = source
        self.line = line
        self.column = column

    def __str__(self) -> str:
        place = [
            self.source,
            self.line and f"line {self.line}",
            self.column and f"column {self.column}",
        ]
        where = ", ".join(part for part in place if part)
        return f"{where}: {self.message}" if where else self.message


class ParseError(Error, ValueError):
    """Malformed RDF or SPARQL."""


class InvalidError(Error, ValueError):
    """A request that is well formed, but cannot be met as it stands."""


class UnsupportedError(Error):
    """An unknown function or format, or a value that has no place where it was sent."""


class NotFoundError(Error):
    """No such store, file, graph or fact."""


class ForbiddenError(Error):
    """A write to a read-only store, or a URL that is not allowed."""


class LimitError(Error):
    """Input past a stated limit."""


class MemoryLimitError(LimitError):
    """The store's memory budget is used up."""


class TimeLimitError(LimitError):
    """The timeout has passed."""


class CancelledError(Error):
    """Another thread has cancelled the work, or closed the store."""


class RemoteError(Error):
    """The target of a SERVICE or a LOAD failed."""


class StorageError(Error):
    """A disk or a bucket failed."""


class CorruptError(StorageError):
    """A damaged file, or one that is no Trivet store."""


class ConflictError(Error):
    """In a bucket, another writer got in first. Nothing was changed."""


class ClosedError(Error):
    """The store has been closed, or belongs to the parent process."""


class TrivetWarning(UserWarning):
    """Something was skipped, dropped or contradicted, and the work went on."""
