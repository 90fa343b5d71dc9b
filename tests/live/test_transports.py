"""Servers of every habit, over each of the SDK's transports."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.postgres import free_port
from tests.support.processes import Process, run, toolcast
from tests.support.specs import eventually
from toolcast.live import channel, web
from toolcast.sources import Source
from toolcast.spec import InputError

HERE = Path(__file__).parent


def scripted(habit, folder):
    return [sys.executable, str(HERE / "scripted.py"), habit, str(folder / "pid")]


def names(where):
    return [tool.name for tool in Source(where, timeout=10).read().tools]


@pytest.fixture(scope="module")
def site():
    port = free_port()
    with Process(sys.executable, HERE / "web_site.py", port) as server:
        eventually(lambda: "running on" in server.stderr)
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize(
    "habit", ["legacy", "modern", "picky", "fragile", "first-empty", "last-empty"]
)
def test_pages_are_followed_in_either_era(habit, tmp_path):
    assert names(scripted(habit, tmp_path)) == ["t0", "t1", "t2"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("habit", "said"),
    [
        ("hangs", "no answer to initialize within 3 seconds"),
        ("dies", "exited with status 1 before it answered; its stderr ends: no licence key"),
        ("babbles", "not JSON-RPC: Starting \\x1b[2J up"),
        ("endless", "the pages of tools/list do not end"),
    ],
)
def test_a_broken_server_gets_a_message_and_leaves_no_process(habit, said, tmp_path):
    pid = tmp_path / "pid"
    done = toolcast("audit", "--timeout", 3, "--", sys.executable, HERE / "scripted.py", habit, pid)
    assert done.returncode == 2
    assert said in done.stderr
    assert "Traceback" not in done.stderr
    state = f"grep State /proc/{pid.read_text()}/status"
    assert eventually(lambda: "sleeping" not in run("sh", "-c", state).stdout)


def test_a_banner_is_read_past_and_is_a_finding(tmp_path):
    done = toolcast("audit", "--format", "json", "--", *scripted("banner", tmp_path))
    report = json.loads(done.stdout)
    assert len(report["tools"]) == 3 and done.stderr.startswith("\nTo hide tools")
    found = [each["message"] for each in report["findings"] if each["rule"] == "quiet-stdout"]
    assert found == ['it wrote "Welcome!" to stdout']


def test_an_sdk_server_whose_list_fits_only_2026_is_read_in_2026():
    spec = Source([sys.executable, str(HERE / "arrays.py")]).read()
    assert spec.tools[0].output.schema == {"type": "array"}


def test_a_missing_program_is_named():
    with pytest.raises(InputError, match="cannot start no-such-program"):
        names(["no-such-program"])


def test_a_saved_page_with_an_empty_cursor_gets_a_warning(tmp_path):
    (saved := tmp_path / "page.json").write_text('{"result": {"tools": [], "nextCursor": ""}}')
    assert "only one page" in Source(str(saved)).read().warnings[0]


@pytest.mark.parametrize("path", ["/mcp", "/old/sse", "/pinging"])
def test_a_redirect_the_older_transport_and_a_ping_are_read(site, path):
    assert names(site + path) == ["echo"]


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/nothing", "HTTP 404"),
        ("/page", "Unexpected content type: text/html"),
        ("/away", "not followed"),
        ("/huge", "a reply of over"),
        ("/silent", "no answer to server/discover within 1 seconds"),
    ],
)
def test_a_url_that_is_no_server_gets_a_message(site, path, said, monkeypatch):
    monkeypatch.setattr(web, "REPLY_BYTES", 1 << 20)
    with pytest.raises(InputError, match=said):
        Source(site + path, timeout=1 if path == "/silent" else 10).read()


def test_a_broken_answer_and_a_slow_goodbye_do_not_cost_the_tools(site, monkeypatch):
    monkeypatch.setattr(channel, "CLOSING_SECONDS", 0.1)
    spec = Source(f"{site}/moody").read()
    assert (len(spec.tools), "left out its prompts" in spec.warnings[-1]) == (2, True)


def test_a_list_that_fails_is_not_taken_for_an_empty_one(site, tmp_path):
    url, out = f"{site}/forgetful", tmp_path / "tools.yaml"
    for command in (("diff", url, url), ("import", url, "--out", out)):
        done = toolcast(*command)
        assert (done.returncode, "its prompts could not be listed" in done.stderr) == (2, True)
    assert not out.exists()
    assert "left out its prompts" in toolcast("audit", url).stderr


@pytest.mark.parametrize("status", ["401", "503"])
def test_a_call_that_is_turned_away_is_not_the_tools_error(site, status):
    done = toolcast("call", status, f"{site}/moody")
    assert (done.returncode, f"HTTP {status}" in done.stderr) == (2, True)


def test_a_message_quotes_neither_the_query_nor_a_header(site):
    with pytest.raises(InputError, match=r"quoting\?REDACTED with REDACTED"):
        Source(f"{site}/quoting?sig=0123456789", {"X-Pass": "abcdefghij"}).read()


def test_a_port_past_the_last_is_refused(site):
    port = int(site.rpartition(":")[2]) + 65536
    with pytest.raises(InputError, match="no such port"):
        names(f"http://127.0.0.1:{port}/mcp")
