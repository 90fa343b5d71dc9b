"""Signs that a list has more rows than an answer holds: a total, a flag, a next link or token.

They are found by their usual names, beside the list and in headers, whatever the spec declares.
Their values are the API's text, so no message quotes them.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from ....schema.values import KeyPath
from ...handlers.answer import Answer

_Role: TypeAlias = Literal[
    "total", "count", "pages", "more", "last", "cut", "next", "offset", "about", "id", "money"
]

# These match a member's name in lower case, without punctuation.
_ROWS = "(count|entries|results?|items?|records?|rows|elements|hits|size|objects|matches|found)"
_NAMES: dict[_Role, str] = {
    "total": f"(estimated)?total{_ROWS}{{0,2}}|odatacount|(nb|num)(hits|found)",
    "count": "(results?|items?|records?)?count",
    "pages": "(total|nb|num)pages|(total)?pages?count",
    "more": r"(has|is)?more(results|items|pages|data|records)?(available)?|hasnext(page)?"
    "|moreitemsincollection",
    "last": "(is)?last(page)?|endofstream",
    "cut": "(is)?truncated|incompleteresults",
    "next": "(odata)?next(page|records|continuation)?(cursor|token|marker|key|offset|ur[li]|link)?"
    "|lastevaluatedkey|continue",
    "offset": "offset",
    "about": r"(response|page|result)?(meta(data)?|info)|pag(e|es|ing|ination)|links?|cursors?",
    "id": "id|uu?id|guid|sid|pk",
    "money": "currency|subtotal|tax",
}
_TOTAL_HEADER = re.compile(r"(\w+-){0,2}total(-(count|records|items|results))?")
_NEXT_HEADER = re.compile(
    r"(\w+-){0,2}(next(-page)?(-(cursor|token|url|link))?|continuation(-?token)?)"
)
_DEPTH = 8
_MOST_LISTS = 20
_USUAL_LISTS = ("results", "items", "data", "value", "values", "rows", "records", "entries")
END_MARKS = (0, "0", -1, "-1")
"""Cursors with which some APIs end a list, and others go on."""


class Evidence(NamedTuple):
    total: int | None = None
    """How many rows the list has in all."""
    is_total_sure: bool = False
    """False for a `count`, which may be that of this page alone."""
    pages: int | None = None
    has_more: bool | None = None
    """What a flag such as `has_more` says, if there is one."""
    has_next: bool = False
    """Whether it gives a next link or token."""

    @property
    def promises_more(self) -> bool:
        """Some APIs give a token on their last page too, so a flag counts for more."""
        return self.has_next if self.has_more is None else self.has_more


@lru_cache(maxsize=4096)
def _role_of(name: str) -> _Role | None:
    """What a member of this name says about a list, or `id` if it identifies a record."""
    bare = re.sub("[^a-z]", "", name.lower())
    return next((role for role, names in _NAMES.items() if re.fullmatch(names, bare)), None)


def lists_in(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, list[Any]]]:
    """The lists near the top of an answer, each with its path."""
    if isinstance(value, list):
        yield path, value
    elif isinstance(value, dict) and len(path) < _DEPTH:
        for name, member in value.items():
            if isinstance(member, (dict, list)):
                yield from lists_in(member, (*path, name))


def evidence_in(answer: Answer, body: Any, path: KeyPath) -> Evidence:
    """What an answer says of the list at `path` in its body."""
    found: dict[_Role, Any] = {}
    for at, role, value in _members_beside(body, path):
        if role == "last" and type(value) is int:  # as in `last_page: 3`
            role = "pages" if str(at[-1]).lower().endswith("page") else role
        if role == "total" and isinstance(value, dict):  # Elasticsearch's {value, relation}
            is_lower_bound, value = value.get("relation") == "gte", value.get("value")
            value = value + 1 if is_lower_bound and type(value) is int else value
        if role in ("more", "last", "cut") and value in ("true", "false"):  # as XML APIs have it
            value = value == "true"
        if role in ("total", "count", "pages") and (number := _as_count(value)) is not None:
            found.setdefault(role, number)
        elif role in ("more", "last") and isinstance(value, bool):
            found["more"] = found.get("more") or value == (role == "more")
        elif role == "cut" and value is True:  # false does not say that this is the last page
            found["more"] = True
        elif role == "next" and value and value not in END_MARKS:
            found["next"] = True
    in_headers = evidence_in_headers(answer)
    total = found.get("total", in_headers.total)
    return Evidence(
        found.get("count") if total is None else total,
        total is not None,
        found.get("pages"),
        found.get("more"),
        found.get("next", in_headers.has_next),
    )


def evidence_for_each_list(
    answer: Answer, body: Any, members: Collection[str] | None
) -> Iterator[tuple[Evidence, int]]:
    """For an answer in which no list is declared as the one: the evidence, and the list's length.

    Only lists within these `members` of the body count, or all if that is None.
    """
    lists = sorted(lists_in(body), key=lambda each: _rank(each[1]), reverse=True)[:_MOST_LISTS]
    holders = set()
    for path, listed in lists:
        is_read = members is None or not path or path[0] in members
        if path[:-1] in holders or not is_read:
            continue
        holders.add(path[:-1])
        evidence = evidence_in(answer, body, path)
        if evidence.total is not None and not _is_counted(body, path, lists, evidence):
            evidence = evidence._replace(total=None)
        yield evidence, len(listed)


def _rank(listed: list[Any]) -> tuple[int, int]:
    """A list of records is the likeliest to be an answer's rows, and an empty one the least."""
    return len(listed) and 1 + isinstance(listed[0], dict), len(listed)


def _is_counted(
    body: Any, path: KeyPath, lists: list[tuple[KeyPath, list[Any]]], evidence: Evidence
) -> bool:
    """Whether the total is that of the list at `path`, and not of something else."""
    kind, is_record = _rank(lists[0][1])[0], bool(path) and "id" in map(_role_of, body)
    has_rival = len(lists) > 1 and _rank(lists[1][1])[0] == kind
    if path != lists[0][0] or not kind or (is_record and kind == 1):  # such as a record's tags
        return False
    is_usual = bool(path) and path[-1] in _USUAL_LISTS and not is_record
    return is_usual or (evidence.is_total_sure and not has_rival)


def evidence_in_headers(answer: Answer) -> Evidence:
    total, has_next = None, "next" in answer.links
    for name, text in answer.headers.items():
        if name == "content-range" and not text.startswith("bytes"):
            total = _as_count(text.partition("/")[2]) if total is None else total
        elif "total" in name and _TOTAL_HEADER.fullmatch(name) and "limit" not in name:
            total = _as_count(text)
        elif text and ("next" in name or "contin" in name) and _NEXT_HEADER.fullmatch(name):
            has_next |= text not in END_MARKS
    return Evidence(total, total is not None, has_next=has_next)


def _members_beside(body: Any, path: KeyPath) -> Iterator[tuple[KeyPath, _Role, Any]]:
    """The members of the objects that hold a list, the nearest first."""
    holders = [body]
    for step in path[:-1]:
        holders.append(holders[-1][step])
    for depth, holder in reversed(list(enumerate(holders))):
        if isinstance(holder, dict):
            yield from _members(holder, path[:depth])


def _members(holder: Mapping[str, Any], at: KeyPath) -> Iterator[tuple[KeyPath, _Role, Any]]:
    roles = {name: role for name in holder if len(name) < 40 and (role := _role_of(name))}
    # In an order or a post, `total`, `next` and `totalSize` are about that record, not its list.
    is_record = not {"id", "money"}.isdisjoint(roles.values())
    for name, role in roles.items():
        value = holder[name]
        if role == "offset":  # a number is where this page starts, and a token where the next does
            role, value = "next", isinstance(value, str) and not value.isdigit() and value
        if role == "about" and isinstance(value, dict) and len(at) < _DEPTH:
            yield from _members(value, (*at, name))
        elif not (is_record and ((name.isalpha() and name.islower()) or "size" in name.lower())):
            is_empty_link = role == "next" and isinstance(value, dict) and not any(value.values())
            yield (*at, name), role, None if is_empty_link else value


def _as_count(value: Any) -> int | None:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 16:
        return int(value)
    return value if type(value) is int and 0 <= value < 10**15 else None
