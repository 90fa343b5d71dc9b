"""What an answer says about rows that it does not hold, and the ways of paging that this suggests.

The runtime reads such signs too, in order to say `incomplete`. These are looser, since a guess can
be tried on the API before it is reported.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from .....runtime import Tool
from .....runtime.backends.http.operation import Target, http_of
from .....runtime.upstream import Paging
from .....schema.values import mapping, without_nulls
from ..placement import usual_part
from .calls import Exchange
from .names import expression, in_yaml, name_parts, plain

_TOTAL = re.compile(
    "(odata)?count|(estimated|x)?total(count|size|items|results|records|entries|hits|rows|elements)?"
    "|nbhits|numfound"
)
_MORE = re.compile("has(more|next)(pages?|items|results)?|more(available|results)?|(is)?truncated")
_LAST = re.compile("is(last|lastpage)")
_NEXT = re.compile("(odata)?next.*|.*(cursor|continuation|continuationtoken)|after|marker|continue")
_NOT_NEXT = re.compile("prev|before|start|first|current|self")
_SIZE = re.compile(".*perpage|(page|max)(size|len|results|items)|limit|size|top|take")
_PAGE = re.compile("(current)?page(number|num|no|index)?")
_OFFSET = re.compile("offset|skip|start(at|index)?|from")
_CURSOR = re.compile(".*(cursor|token)|(starting|start)?after|from|marker|continue|since(id)?")
_ENVELOPE = re.compile(
    "_?(meta|metadata|links|paging|pagination|pageinfo|page|cursors?|responsemetadata|next|info)"
)
_TOTAL_HEADER = re.compile(r"(\w+-)*total(-(count|records|items|results))?", re.IGNORECASE)
_NEXT_HEADER = re.compile(r"(\w+-)*(next(-\w+){0,2}|continuation(-?token)?)", re.IGNORECASE)
_URL_STARTS = ("http://", "https://", "/", "?")
_DEPTH = 3
_FILTERED_RANGE = 1_000


@dataclass
class Signs:
    """What one answer says. Each place is a JMESPath, or a header's name."""

    total: tuple[str, int] | None = None
    more: str | None = None
    """Where it says that there are more rows."""
    says_no_more: bool = False
    has_link: bool = False
    header: tuple[str, bool] | None = None
    """Another header that leads to the next page, and whether it holds a URL."""
    urls: list[str] = field(default_factory=list)
    tokens: list[tuple[str, ...]] = field(default_factory=list)
    """The keys of each value that may lead to the next page."""
    names: list[str] = field(default_factory=list)
    """The names of its numbers, which often echo the API's parameters."""

    @property
    def onward(self) -> str | None:
        """In a few words, the sign that another page follows."""
        if self.says_no_more:
            return None
        if self.more or self.has_link:
            return f"says `{self.more}`" if self.more else "has a `Link` to a next page"
        places = [*(self.header or ())[:1], *self.urls, *map(expression, self.tokens)]
        return f"has a `{places[0]}`" if places else None

    @property
    def is_a_page(self) -> bool:
        """Whether it is plainly part of a list, and not a record with a `total` or a `next`."""
        echoes = any(_SIZE.fullmatch(plain(n)) or _OFFSET.fullmatch(plain(n)) for n in self.names)
        is_counted = self.total and plain(self.total[0]) not in ("total", "count")
        leads_on = self.more or self.has_link or self.header or self.urls
        return bool(leads_on or is_counted or (echoes and self.total))


def signs_in(answer: Exchange, rows_at: str) -> Signs:
    """`rows_at` is the expression of the list, beside which the signs are sought."""
    signs = Signs(has_link="next" in answer.links)
    for header, text in answer.headers.items():
        if _TOTAL_HEADER.fullmatch(header) and text.isascii() and text.isdecimal():
            signs.total = signs.total or (header.title(), int(text[:18]))
        elif _NEXT_HEADER.fullmatch(header) and text:
            signs.header = header.title(), text.startswith(_URL_STARTS)
    for path, value in _beside(answer.body, set(re.findall(r"\w+", rows_at))):
        name, place = plain(path[-1]), expression(path)
        if isinstance(value, bool):
            if _MORE.fullmatch(name) or _LAST.fullmatch(name):
                has_more = value is bool(_MORE.fullmatch(name))
                signs.more = f"{place}: {str(value).lower()}" if has_more else signs.more
                signs.says_no_more |= not has_more
            continue
        if isinstance(value, int):
            signs.names.append(path[-1])
            if _TOTAL.fullmatch(name) and value > (signs.total[1] if signs.total else -1):
                signs.total = place, value
        is_next = any(_NEXT.fullmatch(plain(key)) for key in path[-2:])
        if is_next and isinstance(value, str | int) and value != "" and not _NOT_NEXT.search(name):
            if isinstance(value, str) and value.startswith(_URL_STARTS):
                signs.urls.append(place)
            else:
                signs.tokens.append(path)
    signs.tokens.sort(key=lambda path: "next" not in plain(path[-1]))
    return signs


def is_envelope(name: str) -> bool:
    """Whether a member of this name is usually about paging."""
    return bool(_ENVELOPE.fullmatch(plain(name)))


def _beside(value: Any, way: set[str], path: tuple[str, ...] = ()) -> Iterator[tuple[Any, Any]]:
    """The scalars on the way to a list, and in the objects there that are about paging."""
    for name, member in mapping(value).items():
        if not isinstance(member, dict | list):
            yield (*path, name), member
        elif len(path) < _DEPTH and (name in way or is_envelope(name)):
            yield from _beside(member, way, (*path, name))


def ways_to_page(tool: Tool, signs: Signs, last_id: str | None) -> Iterator[Paging]:
    """Guesses at the API's paging, the likeliest first. `last_id` is that of a page's last row."""
    old, usual = http_of(tool).paging or Paging(), usual_part(http_of(tool).method)
    known = [to for to in http_of(tool).inputs.values() if to[0] != "path" and len(to) > 1]
    known += [to for to in (old.page, old.offset, old.cursor) if to]
    known += [[usual, name] for name in signs.names]

    def targets(pattern: re.Pattern[str], *guesses: str) -> list[Target]:
        named = [to for to in known if pattern.fullmatch(plain(to[-1]))]
        return [*named, *([usual, name] for name in guesses)]

    size = old.size or next(iter(targets(_SIZE)), None)
    if signs.has_link:
        yield Paging(link="next", size=size)
    for place in signs.urls:
        yield Paging(next=place, size=size)
    if signs.header:
        name, is_url = signs.header
        places = [None] if is_url else targets(_CURSOR, plain(name).rpartition("next")[2], "cursor")
        yield from (Paging(cursor=to, next_header=name, size=size) for to in places)
    for path in signs.tokens[:2]:
        named = [old.cursor] if old.cursor else []
        named += targets(_CURSOR, *_without_next(path[-1]), "cursor", "after")
        yield from (Paging(cursor=to, next=expression(path), size=size) for to in named)
    if old.page:
        yield Paging(page=old.page, first=0, size=size)
    pages, offsets = targets(_PAGE, "page"), targets(_OFFSET, "offset")
    by_page = [Paging(page=to, size=size) for to in pages]
    by_offset = [Paging(offset=to, size=size) for to in offsets]
    prefers_offsets = len(offsets) > len(pages) or old.offset
    yield from by_offset + by_page if prefers_offsets else by_page + by_offset
    if old.size and old.offset:
        yield Paging(offset=old.offset, filters_within=_FILTERED_RANGE, size=size)
    if old.size:  # some sizes cap the whole list, as OData's does
        yield replace(old, size=None)
    if signs.more and last_id:
        for to in targets(_CURSOR, "starting_after", "after"):
            yield Paging(cursor=to, next=last_id, size=size)
    yield from (Paging(offset=[usual, name], size=size) for name in ("start", "skip"))


def _without_next(name: str) -> list[str]:
    """The parameter for a token is often its name without `next`, as `pageToken` is."""
    rest = re.sub("^next[_-]?", "", name, flags=re.IGNORECASE)
    if not rest or name_parts(rest) == name_parts(name):
        return [name] if rest else []
    return [rest if name[0].isupper() else rest[0].lower() + rest[1:]]


def written(paging: Paging, tool: Tool) -> str:
    """A way of paging, as the spec has it."""
    usual = usual_part(http_of(tool).method)
    parts = []
    for key, value in without_nulls(vars(paging)).items():
        if isinstance(value, list | tuple):
            is_bare = len(value) == 2 and value[0] == usual and "." not in value[1]
            value = value[1] if is_bare else ".".join(value)
        parts.append(f"{key}: {in_yaml(value) if isinstance(value, str) else value}")
    return f"paging: {{{', '.join(parts)}}}"
