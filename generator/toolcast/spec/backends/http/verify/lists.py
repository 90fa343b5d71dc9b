"""Finds the rows of a list that a tool loses or doubles, and the `paging` that would give them."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice

from .....runtime import Tool
from .....runtime.backends.http.operation import http_of
from .....runtime.contract.names import INCOMPLETE_FIELD
from .....schema.values import JsonObject, without
from ....findings import Harm, Trial, some
from .calls import Called, Runner
from .edited import page_size, with_paging
from .inputs import is_bad_request
from .reading import Reading
from .signs import Signs, signs_in, ways_to_page, written
from .values import Values
from .walk import MOST_ROWS, Walk, Walker, labels

_MIXED_LIMITS = (1, 2, 3, 5, 9)
_USUAL_SIZE = 20
_USUAL_CAPS = (10, 15, 20, 25, 30, 50, 100, 200, 250, 500, 1000)
"""A list of exactly this many rows may be the first page of a longer one."""
_GUESSES = 10


@dataclass
class _Survey:
    """A list, read with the default `limit`, and then in large pages and in small ones."""

    walks: list[Walk]
    too_large: Called | None = None
    """The call with the highest `limit`, if the API refused it."""

    @property
    def worst(self) -> Walk:
        """The walk to report on. The default one comes first, as it is what agents get."""
        usual = self.walks[0]
        if usual.has_ended and len(usual.given) < len(self.fullest.given):
            return usual
        return min(self.walks, key=lambda each: (not each.has_ended, each.given.total()))

    @property
    def fullest(self) -> Walk:
        return max(self.walks, key=lambda each: len(each.given))

    @property
    def lost(self) -> set[Hashable]:
        """The rows that the API sent in any walk, and that one of them did not give."""
        lost = {key for walk in self.walks for key in walk.lost}
        if self.worst.has_ended and len(self.worst.given) < len(self.fullest.given):
            lost |= self.fullest.given.keys() - self.worst.given.keys()
        return lost

    @property
    def doubled(self) -> set[Hashable]:
        return {key for walk in self.walks for key in walk.doubled}

    def is_bettered_by(self, walk: Walk) -> bool:
        if walk.failure or walk.is_endless or walk.doubled:
            return False
        worst, gain = self.worst, len(walk.given) - len(self.fullest.given)
        has_fault = self.lost or self.doubled or worst.failure or worst.is_endless
        # With a parameter that the API ignores, each request gets the first page.
        moves = len({frozenset(rows) for _, rows in walk.pages.values()}) > 1
        return gain > 0 or (gain == 0 and moves and bool(has_fault))


class ListCheck:
    """Checks the list of one tool. One without `paginate` is tried as if it had it."""

    def __init__(self, runner: Runner, tool: Tool, items: str, arguments: JsonObject) -> None:
        assert tool.output
        self._runner, self._tool, self._items, self._arguments = runner, tool, items, arguments
        self._paging = http_of(tool).paging
        self._source = http_of(tool).sources.get(tool.output.shape.properties[items].at, items)
        self._size = page_size(tool) if tool.paginate else _USUAL_SIZE
        self._has_bad_values = False
        """Whether those would account for a result that says it is incomplete."""

    async def run(self, values: Values, trial: Trial, called: Called) -> list[Called]:
        """Add to the trial, and return the calls of the first walk."""
        is_usual = self._tool.paginate and self._arguments.keys().isdisjoint(("limit", "cursor"))
        # The values of a tool without `paginate` have been compared already.
        by_row = values if self._tool.paginate else None
        first = await self._survey(by_row, called if is_usual else None)
        self._has_bad_values = bool(values.findings())
        usual = first.walks[0]
        if not (usual.has_ended or usual.failure or usual.is_endless):
            trial.notes.append(
                f"The list was read to its first {MOST_ROWS} rows or so, not its end."
            )
        if refused := first.too_large:
            what = f"With `limit: {refused.arguments['limit']}`, a call ends in {refused.reason}"
            edit = "Set `max` to the largest page that the API takes."
            trial.add(Harm.INPUT, what, edit, ("paginate",))
        if not (usual.failure and len(usual.calls) == 1):
            await self._judge(first, trial)
        return usual.calls

    async def _judge(self, first: _Survey, trial: Trial) -> None:
        has_faults = bool(self._faults(first, first))
        if not (has_faults or self._is_suspect(first.worst) or await self._hides_rows(first)):
            return
        better = await self._find_paging(first)
        if not (has_faults or better):
            return
        again = await self._survey()  # a list that changed meanwhile does not lose the same twice
        faults, had = self._faults(first, again), again.worst.given.total()
        if better and better.given.total() > had and again.worst.has_ended:
            more = "" if better.has_ended else " or more"
            size = page_size(again.worst.tool)
            subject = "The tool" if size == self._size else f"In pages of {size}, the tool"
            gives = f"{subject} gives {had} of the list's {better.given.total()}{more} rows."
            faults = [gives, *faults]
        if not faults:
            trial.notes.append("The list changed while it was read, so its rows were not compared.")
        elif better and self._is_paged_by_hand(better):
            trial.notes.append(f"An agent has to page this by hand. {self._edit(better)}")
        else:
            harm = Harm.FAILS if again.walks[0].failure else Harm.ROWS
            edit = self._edit(better) if better else self._advice(again)
            at = ("http", "paging") if self._paging else ("http",)
            trial.add(harm, " ".join(faults), edit, at)

    async def _survey(self, values: Values | None = None, first: Called | None = None) -> _Survey:
        tool = self._tool
        if not tool.paginate:
            tool = with_paging(tool, self._items, None, self._size)
        walker = Walker(self._runner, tool, values or Values(tool))
        usual = await walker.walk(self._given(tool), [self._size], first)
        rows = usual.given.total()
        survey = _Survey([usual])
        if usual.failure or not (rows and self._tool.paginate):
            return survey
        large = await Walker(self._runner, tool).walk(self._given(tool), [])
        if is_bad_request(large.calls[0]):
            survey.too_large = large.calls[0]
        others = [large]
        if rows > 1:
            size = max(1, min(rows // 4, self._size - 1))  # so that even a short list has pages
            tool = with_paging(tool, self._items, self._paging, size)
            limits = [size, *_MIXED_LIMITS]
            others.append(await Walker(self._runner, tool).walk(self._given(tool), limits))
        for walk in others:
            walk.invalid = usual.invalid
        # An API may refuse a very small page, for which the real tool never asks.
        survey.walks += [walk for walk in others if not walk.failure]
        return survey

    def _faults(self, first: _Survey, again: _Survey) -> list[str]:
        """What went wrong in both surveys, in sentences."""
        faults, usual = [], again.walks[0]
        raw = {key: row for walk in again.walks for key, row in walk.raw.items()}
        if first.walks[0].failure and usual.failure:
            rows_given = usual.given.total()
            faults.append(f"After {rows_given} rows, a call ends in {usual.failure.reason}")
        if first.walks[0].is_endless and usual.is_endless:
            faults.append("The list never ends: the API keeps sending empty pages.")
        for keys, fate in (
            (first.lost & again.lost, "never given"),
            (first.doubled & again.doubled, "given twice"),
        ):
            if rows := [row for key, row in raw.items() if key in keys]:
                faults.append(f"Rows that the API sends are {fate}: {some(labels(rows), 3)}.")
        if self._contradiction(first.worst) and (sign := self._contradiction(again.worst)):
            faults.append(f"The list ends at row {again.worst.listed}, but the answer {sign}.")
        is_steady = first.walks[0].listed == usual.listed and not self._has_bad_values
        if not faults and is_steady and first.walks[0].incomplete and usual.incomplete:
            faults.append(f"The result says that it is incomplete: {usual.incomplete}")
        return faults

    def _signs(self, walk: Walk) -> list[Signs]:
        return [signs_in(answer, self._source) for answer, _ in walk.pages.values()]

    def _contradiction(self, walk: Walk) -> str | None:
        """How the API's own words deny that a list has ended."""
        if not (walk.has_ended and (signs := self._signs(walk))):
            return None
        if not (self._tool.paginate or signs[0].is_a_page):
            return None
        if totals := [each.total for each in signs if each.total]:
            counts = [count for _, count in totals]
            changes = max(counts) - min(counts) if min(counts) else 0
            if walk.listed < max(counts) - 2 * changes:
                return f"says `{totals[0][0]}: {max(counts)}`"
            if walk.listed == max(counts) and "total" in totals[0][0].lower():
                return None
        *_, (_, last_rows) = walk.pages.values()
        # Some APIs give a token with every page, the last one too.
        is_firm = signs[-1].more or signs[-1].has_link or signs[-1].urls or signs[-1].header
        return signs[-1].onward if is_firm and (last_rows or not walk.listed) else None

    def _is_suspect(self, walk: Walk) -> bool:
        """Whether there may be more rows, though nothing says so for certain."""
        if not (walk.has_ended and (signs := self._signs(walk))):
            return False
        if signs[-1].onward or (signs[0].total and signs[0].total[1] > walk.listed):
            return True
        if self._paging and self._paging.page and walk.listed and not signs[0].total:
            name = self._paging.page[-1]  # if the API insists on a number, page 0 may be unread
            if all(name in asked for asked in walk.pages):
                return True
        longest = max(rows.total() for _, rows in walk.pages.values())
        is_one_page = walk.listed == longest and not signs[0].total
        return is_one_page and longest in (*_USUAL_CAPS, page_size(walk.tool)) and longest > 1

    async def _hides_rows(self, survey: _Survey) -> bool:
        """Whether a list is empty only with its paging, as when offset 0 is sent as a page."""
        if survey.worst.listed or not (self._paging and self._paging.offset):
            return False
        tool = with_paging(self._tool, self._items, None, self._size)
        called = await self._runner.call(tool, self._given(tool))
        return bool(called.result and called.result.get(self._items))

    async def _find_paging(self, survey: _Survey) -> Walk | None:
        """Try other ways of paging on the API, and return the walk of the first that is better."""
        worst = survey.worst
        signs = next(iter(self._signs(worst)), Signs())
        has_ids = all(isinstance(row, dict) and "id" in row for row in worst.raw.values())
        last_id = f"{self._source.removeprefix('@')}[-1].id" if has_ids else None
        ways = {written(way, self._tool): way for way in ways_to_page(self._tool, signs, last_id)}
        others = (way for way in ways.values() if way != self._paging)
        partly_better = None
        for way in islice(others, _GUESSES):
            size = self._size if way.filters_within else page_size(worst.tool)
            tool = with_paging(self._tool, self._items, way, size)
            walk = await Walker(self._runner, tool).walk(self._given(tool), [size])
            if survey.is_bettered_by(walk) and not self._contradiction(walk):
                if self._has_bad_values or not walk.incomplete:
                    return walk
                partly_better = partly_better or walk
        return partly_better

    def _edit(self, better: Walk) -> str:
        paging = http_of(better.tool).paging
        assert paging
        edit = f"Write `{written(paging, self._tool)}`"
        edit += "" if self._paging else " under `http`"
        if not self._tool.paginate:
            edit += f", add `paginate: {{items: {self._items}}}`"
        # These are the inputs whose place the paging takes, or whose name `paginate` needs.
        if replaced := without(http_of(self._tool).inputs, *http_of(better.tool).inputs):
            edit += f", and delete from `input`: {', '.join(replaced)}"
        return f"{edit}. Tried: that gives {better.given.total()} rows, each once."

    def _advice(self, survey: _Survey) -> str:
        """What to do where no other paging has helped."""
        if failure := survey.walks[0].failure:
            if not failure.is_refused:
                return "Correct `output` to what the API sends, or raise `max_result_chars`."
            if self._paging and not self._paging.next and 400 <= (failure.status or 0) < 500:
                errors = f"errors: {{{failure.status}: NOT_FOUND}}"
                return f"If that is how the API says that the list is over, write `{errors}`."
        usual = survey.walks[0]
        pages = {frozenset(rows) for walk in survey.walks for _, rows in walk.pages.values()}
        if self._paging and len(pages) == 1 and not self._contradiction(usual):
            return "The API ignores this paging. If that is its whole list, delete `paging`."
        if self._paging and self._paging.offset and (survey.lost or survey.doubled):
            return (
                "If the API's order is not fixed, send its sort parameter under `fixed`. If it "
                "filters after it takes the range, add `filters_within`."
            )
        if any(walk.lost for walk in survey.walks) and not self._contradiction(survey.worst):
            return (
                "Declare a field that tells rows apart, or raise `max_result_chars` for long ones."
            )
        return "None of the usual ways of paging gave more. Take `paging` from the API's own docs."

    def _is_paged_by_hand(self, better: Walk) -> bool:
        """Whether the tool has the API's own parameter, and shows an agent what to send in it."""
        way = http_of(better.tool).paging
        assert way
        sent = [list(to) for to in http_of(self._tool).inputs.values()]
        reading = Reading(self._tool)
        is_shown = not way.next or way.next.split(".")[0] in reading.names_read(reading.root)
        has_input = list(way.page or way.offset or way.cursor or ()) in sent
        return not self._tool.paginate and has_input and is_shown

    def _given(self, tool: Tool) -> JsonObject:
        inputs = http_of(tool).inputs
        return {name: each for name, each in self._arguments.items() if name in inputs}


def list_to_check(tool: Tool, called: Called) -> str | None:
    """In a tool that has no `paginate`, the field of a list that the API may be paging."""
    if not (tool.kind == "tool" and tool.output and isinstance(called.result, dict)):
        return None
    reading = Reading(tool)
    for name, shape in reading.fields(reading.root).items():
        if shape.is_only("array") and (count := len(called.result.get(name) or ())):
            signs = signs_in(called.answers[-1], reading.sources.get(shape.at, name))
            is_short = signs.total[1] > count if signs.total else count in _USUAL_CAPS
            if is_short or signs.onward or INCOMPLETE_FIELD in called.result:
                return name
    return None
