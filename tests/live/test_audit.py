import json
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.support.postgres import free_port
from tests.support.processes import ROOT, Http, run, script, toolcast
from tests.support.specs import contract_of, spec_of
from toolcast.testing import Client, check_contract

HERE = Path(__file__).parent
HOSTILE = '</td><script>document.title="x"</script><img src=x onerror=alert(1)>\x1b[2J\u202e[link]'


def audit(*arguments, **options):
    done = toolcast("audit", "--format", "json", *arguments, **options)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def criterion(report, id):
    return next(each["status"] for each in report["criteria"] if each["id"] == id)


def test_probes_find_the_drift_of_an_sdk_server_and_call_only_what_they_may(tmp_path):
    erased = tmp_path / "erased"
    server = ("--", sys.executable, HERE / "drifting.py", erased)
    assert criterion(audit(*server), "D") == "NOT CHECKED"
    found = {(f["status"], f["message"]) for f in audit("--probe", *server)["findings"]}
    assert {
        ("FAIL", "accepted true, against `type` of count"),
        ("FAIL", 'accepted "٠٠٠٠", against `pattern` of code'),
        ("NOTE", 'repaired "1", against `type` of count'),
    } <= found
    assert any("has no code" in message for _, message in found)
    assert not erased.exists()
    audit("--probe", "--allow", "erase", *server)
    assert erased.exists()


@pytest.mark.parametrize("name", ["agentnet", "marketnow"])
def test_probes_find_no_drift_in_the_shipped_servers(name, tmp_path):
    db = tmp_path / "store.db"
    token = json.loads(run(script("agentnet"), "--db", db, "agent", "add", "a").stdout)["token"]
    listing = ROOT / "generated" / f"{name}_contract" / "tools.json"
    tools = json.loads(listing.read_text())["tools"]
    allow = [f"--allow={tool['name']}" for tool in tools]
    # Nothing listens there, so a repaired submission goes nowhere.
    env = {"AGENTNET_TOKEN": token, "MARKETNOW_GITHUB_API": f"http://127.0.0.1:{free_port()}"}
    report = audit("--probe", *allow, "--", script(f"{name}-mcp"), "--db", db, env=env)
    assert [f for f in report["findings"] if f["criterion"] == "D" and f["status"] != "NOTE"] == []
    assert criterion(report, "D") == "PASS"
    assert report["passed"]


def test_a_url_serves_audit_import_and_diff(lab, tmp_path):
    with Http(*lab.command, env={**lab.env, "LAB_AUTH": "1"}) as server:
        refused = toolcast("audit", server.url)
        assert (refused.returncode, "--header" in refused.stderr) == (2, True)
        token = ("--header", "Authorization: Bearer root")
        assert len(audit(server.url, *token)["tools"]) == len(lab.contract.tools)
        toolcast("import", server.url, "--out", tmp_path / "lab.yaml", *token)
        assert "compatible" in toolcast("diff", tmp_path / "lab.yaml", server.url, *token).stdout
    assert "cannot reach the server" in toolcast("audit", server.url).stderr


def test_hostile_text_stays_text_in_every_report(tmp_path):
    schema = {"type": "object", "properties": {HOSTILE: {}}}
    saved = tmp_path / "hostile.json"
    saved.write_text(json.dumps([{"name": HOSTILE, "description": HOSTILE, "inputSchema": schema}]))
    shown = toolcast("audit", saved, "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    for text in (shown.stdout, page, toolcast("audit", saved, "--format", "markdown").stdout):
        assert "onerror" in text
        assert not {"\x1b", "\u202e"} & set(text)
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(page)
    assert not {"script", "img", "link", "src", "href"} & set(tags)


def test_check_contract_fails_a_handler_that_breaks_its_example():
    class Handlers:
        def t(self, args, ctx):
            return {"n": "one"}

    spec = spec_of({"t": {"output": {"n": {"type": "integer"}}, "examples": [{"arguments": {}}]}})
    with (
        Client(contract_of(spec), Handlers()) as client,
        pytest.raises(AssertionError, match="example 1"),
    ):
        check_contract(client)


def test_check_contract_tries_read_tools_without_examples_and_names_the_rest():
    class Handlers:
        def t(self, args, ctx):
            raise RuntimeError

    def check(effect):
        with Client(contract_of(spec_of({"t": {"effect": effect}})), Handlers()) as client:
            check_contract(client)

    with pytest.raises(AssertionError, match="made up"):
        check("read")
    with pytest.warns(UserWarning, match="No call of t came to a result"):
        check("write")
