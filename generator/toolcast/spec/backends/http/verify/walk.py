"""Reads a paged tool's list, and keeps count of the rows that the API sent and the tool gave."""

import itertools
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .....runtime import Tool
from .....runtime.backends.expressions import list_reader, reader
from .....runtime.backends.http.operation import http_of
from .....schema.values import JsonObject, mapping, without
from .admissions import admissions
from .calls import NOT_JSON, Called, Exchange, Runner
from .names import name_parts, plain, shown
from .reading import GONE, Leaves, Reading, leaves, pair_up, text_of
from .values import Values

MOST_ROWS = 1_000
_REQUESTS_PER_WALK = 150
_EMPTY_PAGES = 30
"""A list that sends this many empty pages in a row is taken to have no end."""
_OWN_IDS = ("id", "uid", "uuid", "sid", "gid")
_ID_WORDS = (*_OWN_IDS, "number", "name", "key", "slug", "sha", "fingerprint")


@dataclass
class Walk:
    """One pass over a list. Rows are counted by `_identity`."""

    tool: Tool
    calls: list[Called] = field(default_factory=list)
    sent: Counter[Hashable] = field(default_factory=Counter)
    """The rows in the raw answers, after the filter in the list's `from`."""
    given: Counter[Hashable] = field(default_factory=Counter)
    invalid: set[Hashable] = field(default_factory=set)
    """The rows that a bad value keeps out, which is reported as that value."""
    raw: dict[Hashable, Any] = field(default_factory=dict)
    pages: dict[str, tuple[Exchange, Counter[Hashable]]] = field(default_factory=dict)
    """For each distinct request, its answer and that answer's rows before any filter."""
    has_ended: bool = False

    @property
    def failure(self) -> Called | None:
        return self.calls[-1] if self.calls[-1].error else None

    @property
    def incomplete(self) -> str | None:
        said = (admissions(each.result).lost for each in self.calls)
        return next(filter(None, said), None)

    @property
    def listed(self) -> int:
        """How many rows the API sent at most, which is what its total counts."""
        return sum(self._most_copies().values())

    @property
    def lost(self) -> set[Hashable]:
        lost = set(self.sent - self.given) - self.invalid
        if not self.has_ended:  # the rest of the last pages may have been about to come
            last = {answer.asked for answer in self.calls[-1].answers} & self.pages.keys()
            lost -= {key for asked in last for key in self.pages[asked][1]}
        return lost

    @property
    def doubled(self) -> set[Hashable]:
        return set(self.given - self._most_copies() - self.sent)

    @property
    def is_endless(self) -> bool:
        last = [rows for _, rows in self.pages.values()][-_EMPTY_PAGES:]
        may_be_empty = (paging := http_of(self.tool).paging) and paging.filters_within
        return len(last) == _EMPTY_PAGES and not (any(last) or may_be_empty or self.has_ended)

    def _most_copies(self) -> Counter[Hashable]:
        """Rows with no ID of their own may be alike, and yet be several."""
        copies: Counter[Hashable] = Counter()
        for page in {frozenset(rows.items()) for _, rows in self.pages.values()}:
            for key, count in page:
                has_id = isinstance(key, tuple) and any(plain(n) in _OWN_IDS for n, _ in key)
                copies[key] = max(copies[key], count) if has_id else copies[key] + count
        return copies


class Walker:
    def __init__(self, runner: Runner, tool: Tool, values: Values | None = None) -> None:
        """With `values`, each row is also compared value by value."""
        assert tool.paginate
        self._runner, self._tool, self._values = runner, tool, values
        self._reading = Reading(tool)
        self._items = tool.paginate.items
        shape = self._reading.root.properties[self._items]
        self._row = shape.items
        source = self._reading.sources.get(shape.at) or json.dumps(self._items)
        self._read_rows = reader(source)
        self._read_listed = list_reader(source, may_be_missing=True)

    async def walk(
        self, arguments: JsonObject, limits: Iterable[int], first: Called | None = None
    ) -> Walk:
        """Read with these limits and then with the largest, to the end or to the bounds.

        `first` is the first call, if that has been made already.
        """
        walk, most = Walk(self._tool), self._tool.input.shape.properties["limit"].get("maximum")
        arguments = without(arguments, "cursor")
        requests = 0
        for limit in itertools.chain(limits, itertools.repeat(most)):
            sent = arguments | {"limit": min(limit, most)}
            called, first = first or await self._runner.call(self._tool, sent), None
            walk.calls.append(called)
            requests += max(len(called.exchanges), 1)
            self._count(walk, called)
            if called.error:
                break
            walk.has_ended = "next_cursor" not in called.result
            is_far = walk.given.total() >= MOST_ROWS or requests >= _REQUESTS_PER_WALK
            if walk.has_ended or is_far or walk.is_endless:
                break
            arguments["cursor"] = called.result["next_cursor"]
        return walk

    def _count(self, walk: Walk, called: Called) -> None:
        answers = [each for each in called.answers if each.body is not NOT_JSON]
        rows: list[tuple[Hashable, Any]] = []
        for answer in answers:
            listed = _as_list(self._read_listed(answer.body))
            walk.pages[answer.asked] = answer, Counter(map(self._identity, listed))
            keyed = [(self._identity(row), row) for row in _as_list(self._read_rows(answer.body))]
            walk.sent |= Counter(key for key, _ in keyed)
            walk.raw.update(keyed)
            rows += keyed
        # Of rows that look alike in the result, it is fair to take those that were not yet given.
        waiting, copies = walk.sent - walk.given, Counter[Hashable]()

        def is_spare(row: tuple[Hashable, Any]) -> bool:
            copies[row[0]] += 1
            return copies[row[0]] > waiting[row[0]]

        rows.sort(key=is_spare)
        given = called.result.get(self._items, []) if called.result else []
        pairs = pair_up([self._declared(row) for _, row in rows], given)
        walk.given.update(rows[index][0] for index in pairs)
        if not self._values:
            return
        if answers and (called.error or len(walk.calls) == 1):
            result = GONE if called.error else called.result
            self._values.compare(self._source_of(called.result, answers), result)
        for index, (key, row) in enumerate(rows):
            if index in pairs:
                self._values.compare_row(row, pairs[index])
            elif key not in walk.given and self._values.compare_row(row, GONE):
                walk.invalid.add(key)

    def _source_of(self, result: Any, answers: list[Exchange]) -> Exchange:
        """Of a call's answers, the one that the fields beside the list were taken from."""
        if len(answers) == 1:
            return answers[0]
        root, declared = self._reading.root, self._reading.declared
        beside = {leaf for leaf in leaves(result) if leaf[0][:1] != (self._items,)}
        return max(answers, key=lambda each: len(beside & leaves(declared(root, each.body))))

    def _declared(self, row: Any) -> Leaves:
        shape, reading = self._row, self._reading
        return leaves(reading.declared(shape, reading.item(shape, row)) if shape else row)

    def _identity(self, row: Any) -> Hashable:
        """A row's IDs and names or, if it has none, all its declared values."""
        ids = tuple(sorted((name, text_of(value)) for name, value in _ids_of(row).items()))
        return ids or self._declared(row)


def labels(rows: Sequence[Any]) -> list[str]:
    """Each row in a few characters, by the ID that best tells them apart, as in `id 7`."""
    ids = list(map(_ids_of, rows))

    def rank(name: str) -> tuple[int, int, int]:
        distinct = {each.get(name) for each in ids}
        return -len(distinct), len(name_parts(name)), _ID_WORDS.index(name_parts(name)[-1])

    name = min(ids[0], key=rank, default="")
    return [
        f"{name} {shown(name, each[name])}" if name in each else shown("", row)
        for row, each in zip(rows, ids, strict=True)
    ]


def _ids_of(row: Any) -> JsonObject:
    return {
        name: value
        for name, value in mapping(row).items()
        if isinstance(value, str | int) and name_parts(name) and name_parts(name)[-1] in _ID_WORDS
    }


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
