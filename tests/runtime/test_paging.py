import json
import time
from dataclasses import replace

import pytest

from tests.support.specs import dispatch
from toolcast.runtime import Caller
from toolcast.testing import Client


def pages(client, **arguments):
    found = [client.call("rows", arguments)]
    while cursor := found[-1].get("next_cursor"):
        found.append(client.call("rows", arguments, cursor=cursor))
    return [[row["n"] for row in page["rows"]] for page in found]


def test_pages_follow_one_another(client):
    assert pages(client) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    assert pages(client, limit=5) == [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]


@pytest.mark.parametrize("repair", [True, False])
def test_an_empty_cursor_is_the_first_page(lab, repair):
    with Client(replace(lab.contract, repair=repair), lab.handlers()) as client:
        first = client.call("rows", cursor="")
        assert first["rows"] == client.call("rows")["rows"]
        assert client.call("rows", cursor=first["next_cursor"])["rows"][0]["n"] == 4


def test_a_page_over_the_budget_is_shortened_with_nothing_skipped(client):
    assert pages(client, width=4000, limit=8) == [[0, 1], [2, 3], [4, 5], [6, 7], [8, 9]]
    assert client.error("rows", width=30_000)["error"] == "RESULT_TOO_LARGE"


@pytest.mark.parametrize("fill", ["\U000e0041", "\x01"])
def test_a_row_of_invisible_characters_does_not_block_the_rest(client, fill):
    assert pages(client, fill=fill, width=5000) == [[n] for n in range(10)]


def test_a_cursor_is_bound_to_all_but_the_limit(client):
    cursor = client.call("rows")["next_cursor"]
    assert client.call("rows", cursor=cursor, limit=1, fill="x")["rows"][0]["n"] == 4
    assert client.error("rows", cursor=cursor, fill="y")["error"] == "INVALID_CURSOR"
    assert client.error("rows_brief", cursor=cursor)["error"] == "INVALID_CURSOR"
    client.caller = Caller("another")
    assert client.error("rows", cursor=cursor)["error"] == "INVALID_CURSOR"


def test_any_altered_cursor_is_refused(client):
    good = client.call("rows")["next_cursor"]
    altered = [good[:i] + "AB"[good[i] == "A"] + good[i + 1 :] for i in range(len(good))]
    for cursor in [*altered, good + "=", good[:-1], "x", "é", "x" * 5000]:
        assert client.error("rows", cursor=cursor)["error"] == "INVALID_CURSOR"


def test_a_cursor_expires(client):
    cursor = client.call("rows_brief")["next_cursor"]
    time.sleep(0.15)
    assert client.error("rows_brief", cursor=cursor)["message"] == "The cursor has expired."


def test_a_cursor_outlives_its_server(lab, stored, db):
    cursor = stored.call("rows")["next_cursor"]
    with Client(lab.contract, lab.handlers(), db=db) as restarted:
        assert restarted.call("rows", cursor=cursor)["rows"][0]["n"] == 4


def test_the_keys_of_an_untrusted_object_stay_out_of_errors(client):
    assert "OBEY" not in json.dumps(client.error("echo", doc={"OBEY": []}))


@pytest.mark.parametrize("hidden", ["\u200b", "\u202e", "\u2066", "\ufeff", "\U000e0041", "\x7f"])
def test_untrusted_text_is_listed_exact_and_visible(lab, handlers, hidden):
    reply = dispatch(lab.contract, handlers, "lab_rows", {"fill": f"é{hidden}"})
    reply = json.loads(reply.to_mcp())
    text = reply["content"][0]["text"]
    assert reply["structuredContent"]["untrusted_fields"] == ["rows[].text"]
    assert reply["structuredContent"]["rows"][0]["text"] == f"é{hidden}"
    assert hidden not in text
    assert json.loads(text) == reply["structuredContent"]
