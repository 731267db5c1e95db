"""Python's values, and the literals of XML Schema that stand for them."""

import base64
import math
import re
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import TypeAlias

XSD = "http://www.w3.org/2001/XMLSchema#"

Value: TypeAlias = str | bool | int | float | Decimal | date | time | timedelta | bytes

DAY = r"\d{4}-\d\d-\d\d"
FRACTION = r"(\.\d{1,6}0*)?"
CLOCK = rf"\d\d:\d\d:\d\d{FRACTION}(Z|[+-]\d\d:\d\d)?"
DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)"
DURATION = (
    r"(?P<minus>-?)P(?=.)((?P<days>\d+)D)?"
    rf"(T(?=.)((?P<hours>\d+)H)?((?P<minutes>\d+)M)?((?P<seconds>\d+{FRACTION})S)?)?"
)
INTEGERS = (
    "integer int long short byte nonNegativeInteger positiveInteger nonPositiveInteger "
    "negativeInteger unsignedLong unsignedInt unsignedShort unsignedByte"
)


def _read_duration(match: re.Match[str]) -> timedelta:
    whole = timedelta(**{unit: int(match[unit] or 0) for unit in ("days", "hours", "minutes")})
    whole += timedelta(microseconds=int(Decimal(match["seconds"] or 0).scaleb(6)))
    return -whole if match["minus"] else whole


_Reader: TypeAlias = Callable[[re.Match[str]], Value]
_FORMS: list[tuple[str, str, _Reader]] = [
    # Unlike int, Decimal takes any number of digits.
    (INTEGERS, r"[+-]?\d+", lambda match: int(Decimal(match[0]))),
    ("decimal", DECIMAL, lambda match: Decimal(match[0])),
    ("double float", rf"{DECIMAL}([eE][+-]?\d+)?|[+-]?INF|NaN", lambda match: float(match[0])),
    ("boolean", "(true|1)|false|0", lambda match: bool(match[1])),
    ("date", DAY, lambda match: date.fromisoformat(match[0])),
    ("time", CLOCK, lambda match: time.fromisoformat(match[0])),
    ("dateTime dateTimeStamp", f"{DAY}T{CLOCK}", lambda match: datetime.fromisoformat(match[0])),
    ("duration dayTimeDuration", DURATION, _read_duration),
    ("hexBinary", r"\w*", lambda match: bytes.fromhex(match[0])),
    ("base64Binary", r"[A-Za-z0-9+/=\s]*", lambda match: base64.b64decode(match[0])),
]
_READERS = {
    XSD + name: (re.compile(pattern, re.ASCII), reader)
    for names, pattern, reader in _FORMS
    for name in names.split()
}


def read(text: str, datatype: str) -> Value:
    """The literal's value or, where Python has no type that holds it exactly, its text."""
    if datatype not in _READERS:
        return text
    pattern, reader = _READERS[datatype]
    try:
        return reader(match) if (match := pattern.fullmatch(text)) else text
    except (ValueError, OverflowError):
        return text


def _spell_float(value: float) -> str:
    if math.isfinite(value):
        return repr(value)
    return "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"


def _spell_datetime(value: datetime) -> str:
    zone_has_seconds = (value.utcoffset() or timedelta()) % timedelta(minutes=1)
    return re.sub(
        r"\+00:00$", "Z", (value.astimezone(UTC) if zone_has_seconds else value).isoformat()
    )


def _spell_duration(value: timedelta) -> str:
    size = abs(value)
    nanoseconds = size.microseconds * 1000 + getattr(size, "nanoseconds", 0)  # pandas has those.
    seconds = f"{size.seconds}.{nanoseconds:09}".rstrip("0").rstrip(".")
    return f"{'-' if value < timedelta() else ''}P{size.days}DT{seconds}S"


def spell(value: object) -> tuple[str, str]:
    """The text and the local name of the datatype."""
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        # NumPy would give a time in nanoseconds as a bare number.
        value = numpy.asarray(value) if value.dtype.kind in "mM" else value.item()
    match value:
        case str():
            return value, "string"
        case bool():
            return str(value).lower(), "boolean"
        case int():
            return f"{Decimal(int(value)):f}", "integer"
        case float():
            return _spell_float(float(value)), "double"
        case Decimal() if value.is_finite():
            return f"{value:f}", "decimal"
        case datetime():
            return _spell_datetime(value), "dateTime"
        case date():
            return value.isoformat(), "date"
        case time():
            return value.isoformat(), "time"
        case timedelta():
            return _spell_duration(value), "dayTimeDuration"
        case bytes():
            return base64.b64encode(value).decode(), "base64Binary"
    raise TypeError(f"no RDF term stands for {value!r}")
