"""JSON values: reading and writing them strictly, comparing them, and quoting them safely."""

import dataclasses
import enum
import json
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Final, TypeAlias

import pydantic_core

from . import limits
from .numbers import DIGITS_MARK, FIRST_LONG, Digits, as_decimal, plain_text, read_number

JsonObject: TypeAlias = dict[str, Any]
KeyPath: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead from the root of a JSON value to a part of it."""


class Absent(enum.Enum):
    """The value of an optional argument that was left out, where null would mean something."""

    ABSENT = "absent"

    def __bool__(self) -> bool:
        return False


ABSENT: Final = Absent.ABSENT

_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789.+E", b"00000000000e")
_LONG_EXPONENT = re.compile(rb"e-?000+(?:[\s,\]}]|$)")  # and not just a piece of a UUID
_INTEGER_OUTLINE = bytes.maketrans(b"123456789,[-+", b"000000000::::")
_MARKED_DIGITS = rf'"{DIGITS_MARK}([^"]*)"'.encode()
_MARK_BYTE, _EXPONENT_BYTE = ord(DIGITS_MARK[0]), ord("E")  # one byte is the quickest to seek


def loads(data: bytes | str, *, exact: bool = True) -> Any:
    """Parse JSON strictly. Without `exact`, a fraction becomes the nearest double.

    Raises ValueError for bad UTF-8, a lone surrogate, a non-finite number or nesting past 200.
    """
    value = pydantic_core.from_json(data, allow_inf_nan=False)
    # That parser rounds, and reads 1e400 as infinity. It takes many digits or a long exponent.
    outline = (data if isinstance(data, bytes) else data.encode()).translate(_DIGITS_AS_ZEROS)
    if outline.find(b"0000000000000000") >= 0 or _LONG_EXPONENT.search(outline):
        return json.loads(data, parse_float=read_number if exact else _nearest_double)
    return value


def _nearest_double(text: str) -> float:
    return float(read_number(text))


def dumps(value: object, indent: int | None = None) -> bytes:
    data = pydantic_core.to_json(value, by_alias=True, indent=indent, context=DIGITS_MARK)
    return re.sub(_MARKED_DIGITS, rb"\1", data) if _MARK_BYTE in data else data


def dumps_if_plain(value: object) -> bytes | None:
    """Like `dumps`, but None if the value may hold a long number or a Decimal with an exponent."""
    data = pydantic_core.to_json(value, by_alias=True, context=DIGITS_MARK)
    outline = data.translate(_INTEGER_OUTLINE)
    has_long_integer = outline.find(b":0000000000000000") >= 0 or type(value) is int
    has_exponent = _EXPONENT_BYTE in outline and outline.find(b"E:") >= 0
    return None if has_long_integer or has_exponent or _MARK_BYTE in data else data


def as_text(value: object) -> str:
    """A value as text for a variable, a URL or a header: its JSON, but a string has no quotes."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return plain_text(value)
    data = dumps(value)
    return str(loads(data)) if data.startswith(b'"') else data.decode()


def strict_dumps(value: object) -> bytes:
    """Like `dumps`, but raises ValueError for NaN and infinity, which JSON does not have."""
    data = dumps(value)
    loads(data)
    return data


def find_unwritable(value: object, depth: int = 20) -> KeyPath:
    """The path to the part of a value that made `strict_dumps` fail."""
    if depth == 0:
        return ()
    for key, member in _members(value).items():
        try:
            strict_dumps({key: member})
        except ValueError:
            step = key if isinstance(key, int) else str(key)
            return (step, *find_unwritable(member, depth - 1))
    return ()


def _members(value: object) -> Mapping[Any, Any]:
    """The items of a collection by key or index, or the attributes of any other object."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    return getattr(value, "__dict__", {field.name: getattr(value, field.name) for field in fields})


def same(first: Any, second: Any) -> bool:
    """Whether two values are equal as JSON. Python's own == takes True for 1."""
    return canonical(first) == canonical(second)


def canonical(value: Any) -> str:
    """Text that two values share only if they are equal as JSON, for use as a key."""
    import jsonschema_rs

    return jsonschema_rs.canonical.json.to_string(value)


def cut(text: str, most: int = limits.ECHO_CHARS) -> str:
    """Text shortened to `most` characters, with any lone surrogate escaped so that it encodes."""
    short = text if len(text) <= most else text[: most - 1] + "…"
    return short.encode(errors="backslashreplace").decode()


def without_nulls(members: JsonObject) -> JsonObject:
    return {key: value for key, value in members.items() if value is not None}


def without_empty(members: JsonObject) -> JsonObject:
    return {key: value for key, value in members.items() if value}


def without(members: Mapping[str, Any], *keys: str) -> JsonObject:
    unwanted = set(keys)
    return {key: value for key, value in members.items() if key not in unwanted}


def mapping(value: Any) -> JsonObject:
    """The value if it is an object. Any other counts as an empty one."""
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    """A single value counts as a list of one, and null as an empty list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def one_or_list(items: Sequence[Any]) -> Any:
    """The only item, or else a list of them, as `type` is written."""
    return list(items) if len(items) > 1 else items[0]


def members_of(value: Any) -> dict[Any, Any]:
    """An object's members by key, or a list's by index. A scalar has none."""
    return dict(enumerate(value)) if isinstance(value, list) else mapping(value)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a value, with each string but the keys changed."""
    if isinstance(value, dict):
        return {key: map_strings(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [map_strings(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def short_json(value: object, most: int = 100) -> str:
    """A value as short JSON text, for a message to quote."""
    return cut(dumps(value).decode(), most)


def type_name(value: object) -> str:
    """The JSON Schema type of a value."""
    match value:
        case None:
            return "null"
        case bool():
            return "boolean"
        case int():
            return "integer"
        case float():
            return "integer" if value.is_integer() else "number"
        case str():
            return "string"
        case dict():
            return "object"
        case _:
            return "array"


def fingerprint(value: Any) -> str:
    """The SHA-256 hash of a value's canonical JSON, as RFC 8785 defines it."""
    import hashlib

    import rfc8785

    tagged = _tag_long_numbers(value)
    # For the usual list of names, the fast writer gives the same bytes.
    is_names = type(tagged) is list and all(type(item) is str for item in tagged)
    return hashlib.sha256(dumps(tagged) if is_names else rfc8785.dumps(tagged)).hexdigest()


def _tag_long_numbers(value: Any) -> Any:
    # RFC 8785 cannot write long numbers, so they become strings that start with a NUL.
    # A real string that starts with a NUL gets a second one, so that the two cannot be confused.
    if isinstance(value, dict):
        return {key: _tag_long_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_tag_long_numbers(item) for item in value]
    if type(value) is Digits:
        exact = as_decimal(value)
        digits = "".join(map(str, exact.as_tuple().digits)).rstrip("0")
        return f"\0fraction:{exact.is_signed()}:{digits}:{exact.adjusted()}"
    if isinstance(value, int | float) and abs(value) >= FIRST_LONG:
        return f"\0int:{int(value)}"
    if isinstance(value, str) and value.startswith("\0"):
        return "\0" + value
    return value


def text(value: Any) -> str:
    """A string, number or boolean as text. Anything else is empty."""
    return as_text(value) if isinstance(value, str | int | float) else ""
