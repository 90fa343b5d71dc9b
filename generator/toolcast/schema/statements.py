"""Whether an English description states a constraint already.

In doubt it does not: a repeat costs a few words, but a constraint left out fails a call.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from .values import dumps

UNITS = {
    **dict.fromkeys(("minLength", "maxLength"), "character"),
    **dict.fromkeys(("minItems", "maxItems"), "item"),
    **dict.fromkeys(("minProperties", "maxProperties"), "key"),
}
"""What each bound counts, unless it bounds a number."""

_NUMBER = r"(?<![\w.,])-?\d{1,40}(?:,\d{3}){0,12}(?:\.\d+)?(?:e[+-]?\d+)?(?![\w%]|[.,]\d)"
_IS = r"(?: (?:value|length|size|number))?(?: of| is|:| =)?"
# A range that a sentence goes on from, as in "Pages 1 to 9 are cached", is about something else.
_NO_VERB = r"(?=[.,;:)\n]|$| \(| inclusive| char| item| key| and | or )"
# `min` and `max` are inclusive bounds. Any other group is named after its keyword.
_BOUNDS = [
    rf"between (?P<min>{_NUMBER}) and (?P<max>{_NUMBER}){_NO_VERB}",
    rf"(?<!-)(?P<min>{_NUMBER})(?: to | ?[-–] ?)(?P<max>{_NUMBER}){_NO_VERB}",
    rf"exactly (?=(?P<min>{_NUMBER}))(?P<max>{_NUMBER})",
    rf"(?:at least|no (?:less|fewer) than|\bmin(?:imum)?{_IS}|>=|≥) ?(?P<min>{_NUMBER})",
    rf"(?:at most|\bup to|no more than|not exceed|\bmax(?:imum)?{_IS}|<=|≤) ?(?P<max>{_NUMBER})",
    rf"(?<!no )(?<!not )(?:more than|greater than|>) ?(?P<exclusiveMinimum>{_NUMBER})",
    rf"(?<!no )(?<!not )(?:less than|<) ?(?P<exclusiveMaximum>{_NUMBER})",
]
_UNIT = r"(?: (?P<unit>char|item|key|word|byte|line|[kmg]i?b\b))?"
_NOT_EMPTY = r"(?<!\bif )(?<!\bwhen )non-?empty|not be empty"
_EACH = re.compile(r"\beach\b[^.;]*$", re.IGNORECASE)
_CLAUSE_CHARS = 80
# Other words for one keyword with one value.
_SYNONYMS: dict[tuple[str, object], str] = {
    ("minLength", 1): _NOT_EMPTY,
    ("minItems", 1): _NOT_EMPTY,
    ("minimum", 0): "non-?negative",
    ("minimum", 1): r"\b1-based|(?:starting|starts|counting) (?:at|from) 1(?!\d)",
    ("uniqueItems", True): "no duplicates",
    ("format", "date"): "YYYY-MM-DD(?![T ]?HH)",
    ("format", "date-time"): "RFC ?3339",
    ("format", "email"): "e-?mail address",
    ("format", "uuid"): r"\bUUID\b",
}
_END = r"(?![\w-]|[.,]\d)"


def is_stated(text: str, keyword: str, value: Any, phrase: str) -> bool:
    """Whether `text` states one keyword. `phrase` is how toolcast itself would say it."""
    synonym = _SYNONYMS.get((keyword, value)) if isinstance(value, str | int) else None
    if synonym and re.search(synonym, text, re.IGNORECASE):
        return True
    if keyword in (*UNITS, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"):
        return value in _bounds_in(text, keyword)
    if keyword == "pattern" and re.fullmatch(r"\^.*\$", str(value)):
        return value in text
    if keyword == "default" and _states_default(text, value):
        return True
    if phrase[1:] not in text:  # each phrase makes a new pattern, which is slow to compile
        return False
    return bool(re.search(f"(?i:{re.escape(phrase[0])}){re.escape(phrase[1:])}{_END}", text))


def _bounds_in(text: str, keyword: str) -> Iterator[float]:
    group = keyword if keyword.startswith("exclusive") else keyword[:3]
    for pattern in _patterns(group) if re.search(r"\d", text) else ():
        for found in pattern.finditer(text):
            if (number := found[group]) and _counts(found, UNITS.get(keyword)):
                digits = number.replace(",", "")
                yield int(digits) if digits.removeprefix("-").isdecimal() else float(digits)


@cache
def _patterns(group: str) -> list[re.Pattern[str]]:
    return [re.compile(each + _UNIT, re.IGNORECASE) for each in _BOUNDS if f"<{group}>" in each]


def _counts(bound: re.Match[str], unit: str | None) -> bool:
    """Whether a bound in a text counts this unit. None stands for the value of a number."""
    if bound["unit"] or not unit:
        return (unit or "").startswith((bound["unit"] or "").lower())
    if unit == "character":  # a text's description may count anything, such as results
        return "length" in bound[0].lower()
    before = bound.string[max(bound.start() - _CLAUSE_CHARS, 0) : bound.start()]
    return not _EACH.search(before)


def _states_default(text: str, value: Any) -> bool:
    spelt = value if isinstance(value, str) and value else dumps(value).decode()
    flags = "i" if isinstance(value, bool) else ""
    if spelt not in (text.casefold() if flags else text):
        return False
    quoted = rf"""["'`]?(?<![\w.-])(?{flags}:{re.escape(spelt)})["'`]?"""
    before = r"(?i:\bdefaults?(?: value)?(?: is| to|:| ?=)?|by default,?|if omitted,) ?"
    after = r"(?i: \((?:the )?default\)| by default| is the default| if omitted)"
    return bool(re.search(rf"{before}{quoted}(?=[.,;)](?!\w)| \(|\s*$)|{quoted}{after}", text))
