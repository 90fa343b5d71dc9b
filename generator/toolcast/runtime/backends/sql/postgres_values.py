"""Values on their way to and from PostgreSQL, in its text form.

psycopg's own conversions go through Python's types, which cannot hold a month, the year 10000 or
`infinity`, and would round the numbers within JSON.
"""

import base64
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeAlias

from psycopg.adapt import Transformer
from psycopg.postgres import types
from psycopg.pq import Format

from ....schema.values import as_text, dumps, listed, loads
from .arguments import Argument

Reader: TypeAlias = Callable[[str], Any]

_UNKNOWN = 0
"""PostgreSQL gives such a parameter the type of what it meets, as it does with a quoted literal."""
_TYPE_OF_KIND = {
    "text": "text",
    "number": "numeric",
    "boolean": "bool",
    "json": "jsonb",
    "bytes": "bytea",
    "date": "date",
    "time": "timetz",
    "date-time": "timestamptz",
    "duration": "interval",
}
_WHOLE_HOURS = re.compile(r"[+-]\d\d$")


def type_of(argument: Argument) -> int:
    """An argument has the type that it would have as a literal, so that text fits an enum too."""
    kind, use = argument.kind, argument.use
    is_open = use == "in" if argument.is_list else use != "typed"
    if kind == "kept" or (kind == "text" and is_open):
        return _UNKNOWN
    found = types[_integer_type(argument.value) if kind == "integer" else _TYPE_OF_KIND[kind]]
    return found.array_oid if argument.is_list else found.oid


def _integer_type(value: Any) -> str:
    numbers = [each for each in listed(value) if each is not None]
    if not all(isinstance(each, int) for each in numbers):
        return "numeric"
    bits = max((each.bit_length() for each in numbers), default=0)
    return "int4" if bits < 32 else "int8" if bits < 64 else "numeric"


def text_of(argument: Argument) -> bytes | None:
    value = argument.value
    if value is None:
        return None
    if argument.kind == "json":
        return dumps(value)
    if not argument.is_list:
        return _scalar(value).encode()
    return ("{" + ",".join(map(_item, value)) + "}").encode()


def _item(value: Any) -> str:
    return "NULL" if value is None else '"' + re.sub(r'["\\]', r"\\\g<0>", _scalar(value)) + '"'


def _scalar(value: Any) -> str:
    return rf"\x{value.hex()}" if isinstance(value, bytes) else as_text(value)


def _float(text: str) -> float | str:
    return number if math.isfinite(number := float(text)) else text


def _json(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:  # such as a number beyond any double
        return math.nan  # which a result leaves out, and says so


def _timestamp(text: str) -> str:
    return text.replace(" ", "T", 1)


def _with_offset(text: str) -> str:
    return text + ":00" if _WHOLE_HOURS.search(text) else text


def _instant(text: str) -> str:
    """In UTC, so that it does not depend on the database's time zone."""
    try:
        utc = datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):  # infinity, or a year before 1 or after 9999
        return _with_offset(_timestamp(text))
    return (utc.isoformat().rstrip("0") if utc.microsecond else utc.isoformat()) + "Z"


_BY_NAME: dict[str, Reader] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), int),
    **dict.fromkeys(("float4", "float8"), _float),
    **dict.fromkeys(("json", "jsonb"), _json),
    **dict.fromkeys(("text", "varchar", "bpchar", "numeric", "uuid", "date", "interval"), str),
    "bool": "t".__eq__,
    "bytea": lambda text: base64.b64encode(bytes.fromhex(text[2:])).decode(),
    "timestamp": _timestamp,
    "timestamptz": _instant,
    "timetz": _with_offset,
}
READERS = {types[name].oid: reader for name, reader in _BY_NAME.items()}
"""By the type's OID. Any other type that is no array or domain stays text."""


def array_reader(item: Reader) -> Reader:
    texts = Transformer().get_loader(types["text"].array_oid, Format.TEXT)

    def read(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(read, value))
        return None if value is None else item(value)

    return lambda text: read(texts.load(text.encode()))
