"""Reads JSON as APIs really send it, so that a flaw in one value does not cost the others.

A lone surrogate and NaN come through as they are. A byte that cannot be decoded becomes a lone
surrogate too. None of these can be sent on, so a declared field that holds one is noticed.
"""

import codecs
import contextlib
import json
import math
import re
from typing import Any

from ...schema.numbers import read_number
from ...schema.values import loads

_LINES_TYPE = re.compile(r"(nd-?json|jsonl|json-?lines|json-seq|stream\+json)$")
_AROUND_A_LINE = " \t\r\x1e"  # RFC 7464 starts each with a record separator


def parse(content: bytes, media_type: str, charset: str) -> Any:
    """A body's JSON value, or a list of them for JSON Lines. Raises ValueError if it has none."""
    if _LINES_TYPE.search(media_type):
        return [_value_or_text(line) for line in _lines(_decoded(content, charset))]
    try:
        return loads(content.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        fault = str(error)  # safe to show: it gives a position, and none of the body
    if "recursion limit" not in fault:
        with contextlib.suppress(ValueError, RecursionError):
            return _parse_loosely(_decoded(content, charset))
    raise ValueError(fault)


def _parse_loosely(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or not text.lstrip().startswith(("{", "[")):
            raise
    return list(map(_DECODER.decode, _lines(text)))  # JSON Lines under another label


def _lines(text: str) -> list[str]:
    return [line for each in text.split("\n") if (line := each.strip(_AROUND_A_LINE))]


def _value_or_text(line: str) -> Any:
    """A broken line stays in the list as its text, where it is a bad row like any other."""
    try:
        return _DECODER.decode(line)
    except (ValueError, RecursionError):
        return line


def _decoded(content: bytes, charset: str) -> str:
    detected = json.detect_encoding(content)
    if not detected.startswith("utf-8"):
        return content.decode(detected, "surrogatepass")
    with contextlib.suppress(UnicodeError):  # valid UTF-8 is that, whatever its label says
        return content.decode(detected)
    with contextlib.suppress(LookupError, UnicodeError):
        return content.decode(charset, "surrogateescape").removeprefix("\ufeff")
    return content.decode(detected, "surrogateescape")


def _fraction(text: str) -> float:
    try:
        return read_number(text)
    except ValueError:
        return math.nan


def _integer(text: str) -> float:
    try:
        return int(text)
    except ValueError:  # thousands of digits
        return math.nan


_DECODER = json.JSONDecoder(parse_float=_fraction, parse_int=_integer, strict=False)
