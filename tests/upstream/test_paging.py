"""Each row once, under every way that an API pages."""

import itertools
import json
import random
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.api import Api, reply
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime.calls.render.showing import shown
from toolcast.runtime.support import limits
from toolcast.testing import Client

STYLES = {
    "page": "{page: page, size: size}",
    "page from 0": "{page: page0, first: 0, size: size}",
    "page of a fixed size": "{page: page}",
    "offset": "{offset: at, size: size}",
    "cursor": "{cursor: at, next: meta.at, size: size}",
    "cursor in a header": "{cursor: header.X-At, next: meta.at, size: size}",
    "link": "{link: next, size: size}",
    "URL in the body": "{next: meta.url, size: size}",
    "none": None,
}
BUDGET = 3_000


def tool(paging, request="GET /rows", rows="", http=""):
    return f"""
        effect: read
        paginate: {{items: rows, default: 5, max: 40}}
        http: {{request: {request}{f", paging: {paging}" if paging else ""}{http}}}
        output:
          total: {{type: integer}}
          rows:
            type: array
            {rows}
            items: {{fields: {{id: {{type: integer}}, text: {{type: string}}}}}}
    """


@cache
def contract(style):
    tools, server = {"it": from_yaml(tool(STYLES[style]))}, {"max_result_chars": BUDGET}
    return contract_of(spec_of(tools, upstream={"url": "http://127.0.0.1:1"}, server=server))


def paged(rows, cap, past_the_end="empty"):
    """An API that understands every style, and never gives more than `cap` rows."""

    def answer(seen):
        asked = seen.json if seen.body else seen.query
        size = min(int(asked.get("size", cap)), cap)
        page = int(asked["page"]) - 1 if "page" in asked else int(asked.get("page0", 0))
        start = page * size + int(seen.headers["x-at"] or asked.get("at", 0))
        if start and start >= len(rows) and past_the_end == "404":
            return reply({}, 404)
        if page and start >= len(rows) and past_the_end == "last":
            start = max(0, len(rows) - 1) // size * size
        end = start + size
        body = {"total": len(rows), "rows": rows[start:end] or None, "next_cursor": "theirs"}
        if end >= len(rows):
            return body
        url = f"/v1/rows?at={end}&size={size}"
        return reply(
            body | {"meta": {"at": end, "url": url}}, link=f'</>; rel=up, <{url}>; rel="next"'
        )

    return answer


def walk(client, asked):
    more = {}
    for limit in itertools.islice(itertools.cycle(asked), 500):
        page = client.call("it", more, limit=limit)
        assert len(page["rows"]) <= limit
        yield from page["rows"]
        if "next_cursor" not in page:
            return
        more = {"cursor": page["next_cursor"]}
    raise AssertionError("the list never ended")


def numbered(count):
    return [{"id": number, "text": ""} for number in range(count)]


@pytest.mark.parametrize("style", STYLES)
def test_every_style_gives_each_row_once_whatever_the_limits_sizes_and_cap(style, api):
    @settings(max_examples=25)
    @given(
        sizes=st.integers(0, 70).flatmap(
            lambda count: st.lists(
                st.sampled_from([0, 40, 900, 2_500]), min_size=count, max_size=count
            )
        ),
        asked=st.lists(st.integers(1, 40), min_size=1, max_size=5),
        cap=st.integers(1, 50),
        past_the_end=st.sampled_from(["empty", "404", "last"]),
    )
    def check(sizes, asked, cap, past_the_end):
        rows = [{"id": number, "text": "x" * size} for number, size in enumerate(sizes)]
        api.answer = paged(rows, cap if STYLES[style] else 100, past_the_end)
        assert list(walk(client, asked)) == rows

    with Client(contract(style), upstream=f"{api.url}/v1") as client:
        check()


def test_a_whole_list_gives_each_row_once_though_the_api_shuffles_it(wrap, api):
    rows, shuffle = numbered(40) + numbered(3), random.Random(1).sample
    api.answer = lambda _: {"total": 0, "rows": shuffle(rows, len(rows))}
    found = list(walk(wrap(tool(None)), [7, 1, 12]))
    assert sorted(row["id"] for row in found) == sorted(row["id"] for row in rows)


@pytest.mark.parametrize("count", [limits.MARKED_ROWS, limits.MARKED_ROWS + 1])
def test_a_whole_list_that_changes_goes_on_by_count(wrap, api, count):
    client = wrap(tool(None))
    api.answer = {"total": 0, "rows": numbered(count)}
    cursor = client.call("it")["next_cursor"]
    api.answer = {"total": 0, "rows": numbered(count - 1)}
    assert client.call("it", cursor=cursor)["rows"] == numbered(10)[5:]


def test_a_search_by_post_is_paged_in_its_body(wrap, api):
    api.answer = paged(numbered(12), cap=4)
    assert list(walk(wrap(tool(STYLES["page"], "POST /rows")), [3, 7])) == numbered(12)
    assert api.last.json == {"page": 4, "size": 5}


def test_one_call_makes_a_bounded_number_of_requests_and_none_twice(wrap, api):
    counter = itertools.count(1)
    api.answer = lambda _: {"total": 0, "rows": [], "meta": {"at": next(counter)}}
    assert "next_cursor" in wrap(tool(STYLES["cursor"])).call("it")
    assert len(api.seen) == limits.REQUESTS_PER_PAGE
    api.answer, api.seen = paged([{"id": n, "text": "x" * 4_000} for n in range(40)], 50), []
    assert len(wrap(tool(STYLES["offset"])).call("it", limit=40)["rows"]) == 2
    assert len(api.seen) == 1


def test_a_failure_after_some_rows_loses_none(wrap, api):
    client, works = wrap(tool(STYLES["offset"])), paged(numbered(6), cap=3)
    api.answer = lambda seen: works(seen) if seen.query["at"] == "0" else reply({}, 503)
    first = client.call("it")
    assert client.error("it", cursor=first["next_cursor"])["error"] == "SERVER_UNAVAILABLE"
    api.answer = works
    assert first["rows"] + client.call("it", cursor=first["next_cursor"])["rows"] == numbered(6)


def test_a_next_page_that_cannot_be_followed_is_an_error_and_not_the_end(wrap, api):
    with Api() as other:
        api.answer = reply({"total": 9, "rows": numbered(1)}, link=f"<{other.url}>; rel=next")
        assert "another origin" in wrap(tool(STYLES["link"])).error("it")["message"]
    assert not other.seen


def test_a_cursor_is_good_for_one_upstream(wrap, api, tmp_path):
    api.answer, db = paged(numbered(20), 50), str(tmp_path / "store.db")
    cursor = wrap(tool(STYLES["page"]), db=db).call("it")["next_cursor"]
    assert wrap(tool(STYLES["page"]), db=db).call("it", cursor=cursor)["rows"][0]["id"] == 5
    staging = wrap(tool(STYLES["page"]), db=db, upstream={"url": f"{api.url}/staging"})
    assert staging.error("it", cursor=cursor)["error"] == "INVALID_CURSOR"


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "source",
    ["rows[?text]", "rows[*] | [?text]", "sort_by(rows[?text], &id)", "rows[0:][] | [?text]"],
)
def test_a_filter_in_from_loses_and_repeats_nothing(wrap, api, style, source):
    rows = [{"id": n, "text": "" if n % 3 or 9 < n < 22 else "kept"} for n in range(30)]
    api.answer = paged(rows, cap=4 if STYLES[style] else 100)
    client = wrap(tool(STYLES[style], rows=f"from: '{source}'"))
    assert list(walk(client, [1, 4])) == [row for row in rows if row["text"]]


def test_pages_that_look_alike_do_not_end_the_list(wrap, api):
    same = {"id": 0, "text": ""}
    api.answer = paged([same] * 12, cap=3)
    assert len(list(walk(wrap(tool(STYLES["cursor"])), [5]))) == 12
    api.answer = paged(numbered(12), cap=3)
    client = wrap(tool(STYLES["page"], rows="from: 'rows[].{id: `0`, text: text}'"))
    assert list(walk(client, [5])) == [same] * 12


def test_a_missing_list_is_an_error_unless_its_field_is_optional(wrap, api):
    api.answer = {"total": 1, "items": numbered(1)}
    for rows in ("", "from: itemz", "from: 'data.items[?id]'"):
        assert "has no list" in wrap(tool(None, rows=rows)).error("it")["message"]
    client = wrap(tool(None, rows="optional: true"))
    for body in ({"items": numbered(1)}, numbered(1), {"total": 0, "error": "Try later."}):
        api.answer = body
        assert "has no list" in client.error("it")["message"]
    api.answer = {"total": 0}
    assert client.call("it") == {"total": 0, "rows": []}


def test_a_parameter_that_the_api_ignores_does_not_pass_unnoticed(wrap, api):
    api.answer = paged(numbered(20), cap=5)
    for paging in ("{cursor: after, next: meta.at}", "{page: pgae}"):
        page = wrap(tool(paging)).call("it", limit=9)
        assert page["rows"] == numbered(5)
        assert page["incomplete"] == "The API counts 20 rows, and only 5 could be read."


def test_a_cursor_of_zero_may_be_the_end_and_true_is_no_cursor(wrap, api):
    client = wrap(tool(STYLES["cursor"]))
    api.answer = {"total": 1, "rows": numbered(1), "meta": {"at": 0}}
    assert "next_cursor" not in client.call("it")
    api.answer["meta"]["at"] = True
    assert "no usable value at meta.at" in client.error("it")["message"]


def test_any_status_can_be_made_the_end_of_the_list(wrap, api):
    works = paged(numbered(6), cap=3)
    api.answer = lambda seen: works(seen) if seen.query.get("page", "1") < "3" else reply({}, 400)
    client = wrap(tool(STYLES["page"], http=", errors: {400: NOT_FOUND}"))
    assert list(walk(client, [4])) == numbered(6)


@pytest.mark.parametrize("style", ["page", "cursor", "link", "none"])
@pytest.mark.parametrize(
    "text", ["x" * 400, "语" * 150, "a\u202e" * 20], ids=["en", "zh", "hidden"]
)
def test_a_page_fits_what_hosts_show_with_no_request_sent_again(wrap, api, style, text):
    api.answer = paged([{"id": n, "text": text} for n in range(100)], 100)
    client = wrap(tool(STYLES[style]).replace("string", "string, untrusted: true"))
    served, ids, sizes, cursor = client.dispatcher.contract, [], [], ""
    while cursor is not None:
        api.seen = []
        exact = client._run(client._reply("it", {"limit": 40, "cursor": cursor}))
        sizes.append(len(shown(served, served.tools[0], exact).encoded_body))
        assert len({json.dumps(seen.query) for seen in api.seen}) == len(api.seen)
        ids += [row["id"] for row in exact.body["rows"]]
        cursor = exact.body.get("next_cursor")
    assert ids == list(range(100))
    assert max(sizes) <= limits.PAGE_BYTES and min(sizes[:-1]) > 0.88 * limits.PAGE_BYTES
