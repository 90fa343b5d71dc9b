"""What real hosts give the model of a result."""

import json
import re

import pytest

from tests.hosts.harness import CODEX_CODE, HOSTS
from tests.support.processes import ROOT
from toolcast.schema.hidden import hidden_characters

CUT = re.compile("truncated|omitted", re.IGNORECASE)


@pytest.fixture(scope="module")
def folder(desk):
    """Where the server finds its package and its handlers, since Gemini CLI drops PYTHONPATH."""
    (desk.folder.parent / "tests").symlink_to(ROOT / "tests")
    return desk.folder.parent


@pytest.fixture(scope="module", params=HOSTS, ids=str)
def session(request, desk, folder):
    with request.param.run(desk.command, cwd=folder) as started:
        started.is_code_mode = request.param is CODEX_CODE
        yield started


def result_in(session, text):
    """The JSON that the model reads, which is whole only if the host cut nothing out of it."""
    assert not CUT.search(text)
    result, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    return result["structuredContent"] if session.is_code_mode else result


@pytest.mark.parametrize(
    "rows",
    [
        {},
        {"fill": "语", "width": 100},
        {"fill": '"\\', "width": 50},  # code mode prints each of these six times over
        {"fill": "a\U000e0041", "width": 10},
        {"manner": "ignores_limit", "width": 200},
    ],
    ids=["ascii", "chinese", "escapes", "hidden", "in parts"],
)
def test_a_walk_gives_each_row_once(session, rows):
    ids, cursor = [], ""
    while cursor is not None:
        page = result_in(session, session.call("rows", rows | {"cursor": cursor}))
        ids += [row["id"] for row in page["rows"]]
        cursor = page.get("next_cursor")
    assert ids == list(range(300))


def test_nothing_hidden_arrives_raw_and_what_scripts_need_does(session):
    honest = "می\u200cخواهم 👩\u200d💻"
    text = session.call("post", {"text": f"Hi\u202e\U000e0041 {honest}"})
    text = text.replace("as\u200bit is", "")  # the one field that is not marked untrusted
    assert not any(hidden_characters(text))
    assert re.search(rf"Hi\[hidden: \\+u202e\\+U000e0041\] {honest}", text)
    assert "changed_fields" in text


def assert_whole(session):
    received = json.dumps(session.received)
    for part in ("+ one line", "a,b", "example.com/report", "One attachment is gone."):
        assert part in received
    assert re.search(r'n\\+":7', received)


@pytest.mark.parametrize("tool", ["bundle", "closed"])
def test_every_block_and_note_arrives_beside_the_output(session, tool):
    session.call(tool, {"image": False})
    assert_whole(session)


@pytest.mark.parametrize("host", HOSTS, ids=str)
def test_an_image_arrives_beside_the_output(host, desk, folder):
    with host.run(desk.command, cwd=folder) as session:
        session.call("bundle", {})
        assert_whole(session)
        assert "iVBORw0KGgo" in json.dumps(session.received)


def test_a_note_arrives_beside_a_result_that_is_no_object(session):
    session.call("names", {})
    assert "Ada" in str(session.received) and "One name is gone." in str(session.received)


@pytest.mark.parametrize("line", ["x", "语", '"'])
def test_a_long_error_arrives_whole_with_its_hint(session, line):
    text = session.call("build", {"line": line})
    assert "Mend the first error, and build again." in text
    assert not CUT.search(text)


def test_one_huge_row_does_not_cost_the_cursor(session):
    text = session.call("rows", {"fill": "语", "width": 30_000, "limit": 1})
    assert re.search(r'next_cursor\\*":\\*"[\w-]{20}', text)


@pytest.mark.parametrize("fill", ["word ", "语"])
def test_text_that_the_host_has_cut_cannot_be_written_back(session, fill):
    read = session.call("rows", {"fill": fill, "width": 49_000 // len(fill), "limit": 1})
    notices = re.findall(r".{0,30}(?:truncated…|omitted\]|to conserve).{0,30}", read)
    assert notices
    for notice in notices:
        assert "has cut a result short" in session.call("post", {"text": notice})


def test_an_argument_that_the_host_itself_offers_is_not_refused(session):
    assert "Ada" in session.call("names", {"wait_for_previous": True})
