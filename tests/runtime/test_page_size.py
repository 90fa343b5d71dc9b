"""A page fits what hosts show, and a walk gives each row once."""

import json
import sys
from datetime import date

import pytest

from tests.support.processes import Http, Stdio, call
from tests.support.specs import contract_of, dispatch, generate, spec_of
from toolcast.compat import compare
from toolcast.runtime.support.limits import PAGE_BYTES
from toolcast.testing import Client

FILLS = {
    "ascii": {},
    "chinese": {"fill": "语", "width": 150},
    "quotes": {"fill": '"\n', "width": 100},
    "hidden": {"fill": "a\U000e0041", "width": 20},
    "long numbers": {"first_id": str(2**60), "width": 60},
}


@pytest.fixture(scope="module")
def server(desk):
    with Stdio(*desk.command, env=desk.env) as started:
        yield started


def walk(server, tool, arguments):
    """The IDs on each page, and the bytes of its larger half."""
    pages, sizes, cursor = [], [], ""
    while cursor is not None:
        result = server.ask(call(tool, arguments | {"cursor": cursor}))["result"]
        page = result["structuredContent"]
        compact = json.dumps(page, ensure_ascii=False, separators=(",", ":"))
        text = "".join(block["text"] for block in result["content"])
        sizes.append(max(len(compact.encode()), len(text.encode())))
        pages.append([row["id"] for row in page["rows"]])
        cursor = page.get("next_cursor")
    return pages, sizes


@pytest.mark.parametrize("manner", ["right", "ignores_limit", "never_pages", "by_number"])
@pytest.mark.parametrize("fill", FILLS)
def test_pages_fit_and_are_well_filled(server, fill, manner):
    pages, sizes = walk(server, "rows", FILLS[fill] | {"manner": manner})
    first = int(FILLS[fill].get("first_id", 0))
    count = 100 if manner == "never_pages" else 300
    assert [n - first for page in pages for n in page] == list(range(count))
    assert max(sizes) <= PAGE_BYTES
    assert min(sizes[:-1] if manner == "right" else sizes[:1]) > 0.9 * PAGE_BYTES


@pytest.mark.parametrize("manner", ["right", "by_number", "by_named_number"])
@pytest.mark.parametrize(("count", "width"), [(40, 400), (140, 400), (4, 6_000)])
def test_a_large_last_page_loses_no_row(desk, manner, count, width):
    with Client(desk.contract, handlers := desk.handlers()) as client:
        handlers.numbers, ids, page = list(range(count)), [], {"next_cursor": ""}
        while "next_cursor" in page:
            page = client.call("rows", manner=manner, width=width, cursor=page["next_cursor"])
            ids += [row["id"] for row in page["rows"]]
    assert ids == handlers.numbers


def test_a_lower_limit_holds_in_the_middle_of_a_page(desk):
    with Client(desk.contract) as client:
        page = client.call("rows", manner="by_number")
        ids = [row["id"] for row in page["rows"]]
        for limit in (2, 1, 3):
            page = client.call("rows", manner="by_number", cursor=page["next_cursor"], limit=limit)
            assert [row["id"] for row in page["rows"]] == list(range(len(ids), len(ids) + limit))
            ids += page["rows"]


def test_one_row_may_be_larger(server):
    page = server.call("rows", {"width": 20_000})
    assert [len(row["note"]) for row in page["rows"]] == [20_000] and page["next_cursor"]


@pytest.mark.parametrize("fill", FILLS)
def test_a_large_page_takes_two_runs_and_a_small_one_takes_one(desk, fill):
    with Client(desk.contract, handlers := desk.handlers()) as client:
        client.call("rows", FILLS[fill])
        assert handlers.runs == 2
        assert len(client.call("rows", FILLS[fill], limit=5)["rows"]) == 5
        assert handlers.runs == 3


def test_the_parts_of_a_page_follow_a_list_that_changes(desk):
    with Client(desk.contract, handlers := desk.handlers()) as client:
        first = client.call("rows", manner="ignores_limit")
        given = len(first["rows"])
        again = {"manner": "ignores_limit", "cursor": first["next_cursor"]}
        for numbers in (range(-5, 300), range(3, 300), range(given, 300)):
            handlers.numbers = list(numbers)
            page = client.call("rows", again)
            assert page["rows"][0]["id"] == given and "incomplete" not in page
        last_moves_down = [*range(given - 1), *range(given, 60), given - 1, *range(60, 300)]
        for numbers in (range(given + 1, 300), last_moves_down):
            handlers.numbers = list(numbers)
            assert "The list changed" in client.call("rows", again)["incomplete"]


@pytest.mark.parametrize("manner", ["right", "ignores_limit"])
def test_rest_gets_all_that_it_asks_for_and_shares_cursors(desk, manner):
    with Http(*desk.command, env=desk.env) as server:
        short = server.call("rows", {"manner": manner})
        query = {"manner": manner, "cursor": short["next_cursor"]}
        long = server.client.get("/rows", params=query).json()
        after = server.call("rows", query | {"cursor": long["next_cursor"]})
        assert len(server.client.get("/rows").json()["rows"]) == 100
    ids = [row["id"] for page in (short, long, after) for row in page["rows"]]
    assert ids == list(range(len(ids))) and len(long["rows"]) > 2 * len(short["rows"])


def paged(more=None, **paginate):
    rows = [{"id": n, "note": "x" * 400} for n in range(100)]
    row = {"fields": {"id": {"type": "integer"}, "note": {"type": "string"}}}
    tool = {"effect": "read", "paginate": {"items": "rows", **paginate}}
    tool["output"] = {"rows": {"type": "array", "items": row}}
    result = {"rows": rows} | (more or {})
    return spec_of({"it": tool | {"examples": [{"arguments": {}, "result": result}]}})


@pytest.mark.parametrize("more", [None, {"next_cursor": "from an example"}])
def test_a_mock_gives_its_example_in_pages(tmp_path, more):
    package = generate(paged(more), tmp_path).name
    with Stdio(sys.executable, "-m", package, "--mock", cwd=tmp_path) as mock:
        pages, sizes = walk(mock, "it", {})
        assert mock.call("it", {"cursor": "from an example"})["rows"][0]["id"] == 0
    assert [n for page in pages for n in page] == list(range(100))
    assert max(sizes) <= PAGE_BYTES


def test_page_bytes_changes_the_size_and_diff_says_so():
    spec = paged(page_bytes=2_000)
    assert len(dispatch(contract_of(spec), None, "it", {}).body["rows"]) == 4
    (change,) = compare(paged(), spec, date.today())
    assert change.message == "a page had up to 11,000 bytes, and now 2,000"
