"""What the names in an API's answer suggest, and which of its values may be shown."""

import difflib
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from .....runtime.support.secrets import mask
from .....schema.values import cut, dumps, type_name
from ....findings import some

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_CREDENTIAL = re.compile("key|token|secret|passw|credential|auth(?!or)|authoriz|signature|session")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SHOWN_CHARS = 40


@lru_cache(maxsize=4096)
def name_parts(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case and separators, so that `dagId` and `dag_id` are one."""
    return "".join(name_parts(name))


def singular(name: str) -> str:
    """Only good for comparing: `indexes` and `index` give the same, as do `issues` and `issue`."""
    return re.sub("(ies|es|s|e|y)$", "", plain(name))


def near(name: str, options: Iterable[str]) -> str | None:
    """The option that is this name in another style, misspelt, or with a word more at its end."""
    digits = re.findall(r"\d+", name)
    known = {plain(each): each for each in options if re.findall(r"\d+", each) == digits}
    close = difflib.get_close_matches(plain(name), known, n=5, cutoff=0.7)
    # Of two names that share some words, the other words must be alike too: not `min` and `max`.
    return next((known[each] for each in close if _differ_in_spelling(name, known[each])), None)


def _differ_in_spelling(first: str, second: str) -> bool:
    if plain(first) == plain(second):
        return True
    only_first = "".join(word for word in name_parts(first) if word not in name_parts(second))
    only_second = "".join(word for word in name_parts(second) if word not in name_parts(first))
    if not (only_first and only_second):
        return only_first + only_second in ("", "at", "on")
    is_alike = difflib.SequenceMatcher(None, only_first, only_second).ratio() >= 0.75
    return is_alike and only_first[0] == only_second[0]


def expression(path: Iterable[str]) -> str:
    """The JMESPath of the member at these keys."""
    steps = [key if _IDENTIFIER.fullmatch(key) else _json(key) for key in path]
    return ".".join(steps) or "@"


def in_yaml(text: str) -> str:
    """Text as one YAML scalar, even within braces."""
    is_plain = re.fullmatch(r"[A-Za-z_$][\w.$-]*", text) and text not in ("true", "false", "null")
    return text if is_plain else "'" + text.replace("'", "''") + "'"


def shown(name: str, value: Any) -> str:
    """A value for a report. One that may be a credential is given only by its type."""
    if isinstance(value, dict | list) or _CREDENTIAL.search(name.lower()):
        return described(value)
    if isinstance(value, str):
        return _json(cut(mask(value), _SHOWN_CHARS))
    return cut(mask(str(value).lower()), _SHOWN_CHARS) if value is not None else "null"


def in_short(arguments: Iterable[tuple[str, Any]]) -> str:
    """The first few arguments of a call, for a report."""
    return some((f"{name}={shown(name, value)}" for name, value in arguments), 4)


def described(value: Any) -> str:
    kind = type_of(value)
    return kind if value is None else f"{'an' if kind[0] in 'aio' else 'a'} {kind}"


def type_of(value: Any) -> str:
    return "number" if hasattr(value, "is_finite") else type_name(value)


def _json(text: str) -> str:
    return dumps(text.encode(errors="backslashreplace").decode()).decode()
