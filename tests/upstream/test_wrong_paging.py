"""Lists whose paging is declared wrongly, or whose API is odd: each row once, or it is said."""

import itertools
import random
from dataclasses import dataclass, field
from functools import cache

import httpx2
import pytest

from tests.support.specs import contract_of, from_yaml, spec_of
from tests.support.stores import new_store
from toolcast.runtime.backends.http.lists import remembered
from toolcast.testing import CallError, Client

RIGHT = {
    "page": "{page: p, size: size}",
    "page from 0": "{page: p, first: 0, size: size}",
    "offset": "{offset: p, size: size}",
    "offset from 1": "{offset: p, size: size}",
    "cursor": "{cursor: p, next: meta.next_cursor, size: size}",
    "inclusive cursor": "{cursor: p, next: meta.next_cursor, size: size}",
    "link": "{link: next, size: size}",
    "url": "{next: meta.next_url, size: size}",
}
WRONG = [
    None,
    "{page: pgae, size: size}",
    "{page: pgae}",
    "{page: p, size: szie}",
    "{page: p}",
    "{page: size, size: p}",
    "{offset: skip, size: size}",
    "{offset: p}",
    "{cursor: after, next: meta.next_cursor, size: size}",
    "{cursor: p, next: meta.nxet, size: size}",
    "{cursor: p, next: meta.previous_cursor, size: size}",
    "{cursor: p, next: 'rows[-1].n', size: size}",
    "{next: meta.next_cursor, size: size}",
    "{next: meta.nxet}",
    "{link: more, size: size}",
]


@dataclass
class OddApi:
    """A list of `length` rows, paged in one way, with the habits of real APIs."""

    style: str
    length: int
    cap: int = 50
    past_the_end: str = "empty"
    page_0: str = "as 1"
    says: str = "nothing"
    last_next: str = "none"
    row_kind: str = "plain"
    is_padded: bool = False
    """Whether its links and cursors are too long for a cursor of ours."""
    ticks: itertools.count = field(default_factory=itertools.count, repr=False)

    def row(self, n):
        tick = next(self.ticks)
        more = {
            "plain": {"id": n},
            "no id": {},
            "signed": {"file": f"https://files.example.com/{n}?Signature={tick}"},
            "changing": {"id": n, "file": str(tick)},
            "changing unread": {"id": n, "at": tick},
        }[self.row_kind]
        return dict(sorted(({"n": n} | more).items(), reverse=tick % 2 == 0))

    def __call__(self, request):
        asked = request.url.params
        given = asked.get("p", "").rstrip("_")
        if not (given or "0").isdigit() or request.url.path != "/rows":
            return httpx2.Response(400)
        size = min(max(int(asked.get("size", 10)), 1), self.cap)
        start = int(given or 0)
        if self.style == "page" and given == "0" and self.page_0 != "as 1":
            return self.answer(-size, size) if self.page_0 == "empty" else httpx2.Response(400)
        if self.style in ("page", "offset from 1"):
            start = max(start - 1, 0)
        start *= size if self.style.startswith("page") else 1
        if self.past_the_end == "clamp" and self.style == "offset":
            start = min(start, max(self.length - size, 0))
        if start and start >= self.length and self.style.startswith(("page", "offset")):
            if self.past_the_end in ("404", "400"):
                return httpx2.Response(int(self.past_the_end))
            last = max(self.length - 1, 0) // size * size
            start = {"last": last, "first": 0}.get(self.past_the_end, start)
        return self.answer(start, size)

    def answer(self, start, size):
        end = min(start + size, self.length)
        meta = {
            "total": {"total_count": self.length},
            "flag": {"hasMore": end < self.length},
            "pages": {"total_pages": -(-self.length // size)},
        }.get(self.says, {})
        headers = {"X-Total-Count": str(self.length)} if self.says == "header" else {}
        following = end - 1 if self.style == "inclusive cursor" and size > 1 else start + size
        if end >= self.length:
            ends = {"zero": 0, "always": start + size, "same": start}
            following = ends.get(self.last_next if "cursor" in self.style else "none")
        if following is not None:
            token = str(following) + "_" * 2_000 * (self.is_padded and following > 0)
            url = f"/rows?size={size}&p={token}"
            meta |= {"next_cursor": token} if "cursor" in self.style else {}
            meta |= {"next_url": url} if self.style == "url" else {}
            headers |= {"Link": f"<{url}>; rel=next"} if self.style == "link" else {}
        rows = [self.row(n) for n in range(max(start, 0), end)]
        meta["previous_cursor"] = str(start) if start else None
        return httpx2.Response(200, headers=headers, json={"rows": rows, "meta": meta})


@cache
def contract(paging):
    tool = f"""
        effect: read
        paginate: {{items: rows, default: 5, max: 40}}
        http: {{request: GET /rows{f", paging: {paging}" if paging else ""}}}
        output:
          rows:
            type: array
            items: {{fields: {{n: {{type: integer}}, file: {{type: string, optional: true}}}}}}
    """
    return contract_of(spec_of({"it": from_yaml(tool)}, upstream={"url": "http://127.0.0.1:1"}))


def walk(paging, api, limits=(5,), forgets=False):
    """The numbers of the rows that a caller gets, and what it is told is missing."""
    rows, said, more = [], [], {}
    with new_store() as db, Client(contract(paging), db=db, upstream=api) as client:
        for limit in itertools.islice(itertools.cycle(limits), 400):
            if forgets:  # as if each call reached another replica
                remembered._kept.clear()
            try:
                page = client.call("it", more, limit=limit)
            except CallError as error:
                assert error.code != "INTERNAL_ERROR"
                return rows, [*said, str(error)]
            rows += [row["n"] for row in page["rows"]]
            said += [page["incomplete"]] if "incomplete" in page else []
            if "next_cursor" not in page:
                return rows, said
            more = {"cursor": page["next_cursor"]}
    raise AssertionError("the list never ended")


def odd_case(seed):
    pick = random.Random(seed).choice
    api = OddApi(
        style=pick(list(RIGHT)),
        length=pick([0, 1, 2, 4, 5, 6, 10, 11, 14, 23, 45]),
        cap=pick([2, 3, 7, 50, 50]),
        past_the_end=pick(["empty", "empty", "404", "400", "last", "first", "clamp"]),
        page_0=pick(["as 1", "empty", "refused"]),
        says=pick(["nothing", "nothing", "total", "header", "flag", "pages"]),
        last_next=pick(["none", "none", "zero", "always", "same"]),
        row_kind=pick(["plain", "no id", "signed", "changing unread"]),
        is_padded=pick([False, False, True]),
    )
    limits = [pick([1, 2, 3, 5, 9, 40]) for _ in range(3)]
    return api, limits, pick([False, True]), pick([*RIGHT.values(), *WRONG])


def batches(count):
    """All batches after the first two are only more cases of the same kinds."""
    return [0, 1, *(pytest.param(batch, marks=pytest.mark.slow) for batch in range(2, count))]


def holds_evidence(api, paging):
    """Some wrong requests get answers that a right one could have got from a shorter list."""
    if api.says in ("total", "header"):
        return True
    if "size: p" in (paging or ""):  # the size is taken for the place, so the walk starts late
        return False
    if api.says == "pages" or not api.style.startswith(("page", "offset")):
        return True
    is_by_number = paging and paging.startswith(("{page", "{offset"))
    jumps = (
        api.style.startswith("page") and paging and paging.startswith(("{offset: p", "{cursor: p"))
    )
    return not jumps and (is_by_number or api.says == "flag")


@pytest.mark.parametrize("batch", batches(8))
def test_a_walk_gives_each_row_once_or_says_that_it_has_not(batch):
    for seed in range(batch * 150, (batch + 1) * 150):
        api, limits, forgets, paging = odd_case(seed)
        rows, said = walk(paging, api, limits, forgets)
        case = f"{seed}: {paging} on {api}, {limits}, {forgets}: {rows} {said}"
        assert len(rows) == len(set(rows)), case
        assert said or sorted(rows) == list(range(api.length)) or not holds_evidence(api, paging), (
            case
        )


@pytest.mark.parametrize("batch", batches(4))
def test_a_list_that_is_declared_rightly_comes_whole_and_without_doubt(batch):
    for seed in range(batch * 150, (batch + 1) * 150):
        api, limits, forgets, _ = odd_case(seed)
        if api.past_the_end == "400" or api.style == "offset from 1":
            api.says = "total"  # or else the end looks like a fault
        if api.last_next == "always" and api.says in ("nothing", "pages"):
            api.says = "flag"
        if seed % 3 == 0 and api.style not in ("offset from 1", "inclusive cursor"):
            api.row_kind = "changing"  # one such row that comes again could be another
        paging = RIGHT[api.style]
        if api.style.startswith("page"):  # the API shows where its pages start
            paging = RIGHT["page from 0" if seed % 2 else "page"]
        rows, said = walk(paging, api, limits, forgets)
        assert (rows, said) == (list(range(api.length)), []), f"{seed}: {api}, {limits}, {forgets}"


def by_offset(rows_now):
    """An API that pages by offset through whatever `rows_now` gives at each request."""

    def answer(request):
        start, size = int(request.url.params["p"]), int(request.url.params["size"])
        return httpx2.Response(200, json=rows_now(start, size))

    return answer


def as_rows(numbers):
    return [{"id": n, "n": n} for n in numbers]


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_an_api_that_filters_after_the_range_gives_no_row_twice(seed, forgets):
    kept = sorted({0, 3, *random.Random(seed).sample(range(200), 25)})
    api = by_offset(lambda at, size: {"rows": as_rows(n for n in kept if at <= n < at + size)})
    rows, said = walk(RIGHT["offset"], api, forgets=forgets)
    assert rows == kept[: len(rows)]
    assert said
    assert walk("{offset: p, size: size, filters_within: 240}", api, forgets=forgets) == (kept, [])


@pytest.mark.parametrize("seed", range(10))
def test_an_order_that_changes_between_requests_gives_no_row_twice_and_is_said(seed):
    shuffled = random.Random(seed).sample
    api = by_offset(lambda at, size: {"rows": as_rows(shuffled(range(30), 30)[at : at + size])})
    rows, said = walk(RIGHT["offset"], api, [5, 2])
    assert len(rows) == len(set(rows))
    assert said or len(rows) == 30


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize("change", [1, -1])
def test_rows_that_come_or_go_in_front_are_not_missed_in_silence(change, forgets):
    firsts = itertools.count(0, -change)

    def rows_now(at, size):
        now = range(next(firsts), 30)
        return {"rows": as_rows(now[at : at + size]), "total": len(now)}

    rows, said = walk(RIGHT["offset"], by_offset(rows_now), forgets=forgets)
    assert len(rows) == len(set(rows))
    assert said
    assert change < 0 or rows == list(range(30))


def test_rows_that_are_truly_alike_all_come():
    numbers = [n // 3 % 4 for n in range(40)]
    api = by_offset(lambda at, size: {"rows": [{"n": n} for n in numbers[at : at + size]]})
    assert walk(RIGHT["offset"], api, [7, 2]) == (numbers, [])
    unlike = [{"n": n % 6, "unread": n} for n in range(40)]
    api = by_offset(lambda at, size: {"rows": unlike[at : at + size]})
    assert walk(RIGHT["offset"], api, [9]) == ([row["n"] for row in unlike], [])


def test_a_size_that_caps_the_whole_list_is_noticed():
    def odata(request):
        return httpx2.Response(200, json={"rows": as_rows(range(int(request.url.params["size"])))})

    rows, said = walk(RIGHT["url"], odata)
    assert rows == [0, 1, 2, 3, 4]
    assert "has more rows" in said[0]


def test_a_cursor_of_zero_that_names_a_row_is_followed():
    def newest_first(request):
        start = int(request.url.params.get("p", 5))
        numbers, rest = range(start, -1, -1)[:5], start - 5
        meta = {"next_cursor": rest if rest >= 0 else None}
        return httpx2.Response(200, json={"rows": as_rows(numbers), "meta": meta})

    assert walk(RIGHT["cursor"], newest_first) == ([5, 4, 3, 2, 1, 0], [])


@pytest.mark.parametrize("failure", [KeyError, 500, 422])
def test_an_api_that_needs_its_page_number_is_still_walked(failure):
    odd = OddApi("page", 12)

    def strict(request):
        if "p" not in request.url.params:
            if failure is KeyError:
                raise KeyError("p")
            return httpx2.Response(failure)
        return odd(request)

    assert walk(RIGHT["page"], strict) == (list(range(12)), [])


def test_where_pages_start_is_learnt_once():
    odd, asked = OddApi("page from 0", 12), []

    def counting(request):
        asked.append(request.url.params.get("p"))
        return odd(request)

    with Client(contract(RIGHT["page"]), upstream=counting) as client:
        assert client.call("it")["rows"][0]["n"] == 0
        asked.clear()
        assert client.call("it")["rows"][0]["n"] == 0
    assert asked == ["0"]
