"""What `diff` prints for a pull request, and for someone who pins a server."""

import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.support.processes import ROOT, run, toolcast

HOSTILE = (
    "<img src=x> ![a](https://a.test/i) [b](https://a.test) www.a.test me@a.test @octocat #1 "
    "| a \\| b \\\\| `c` ``d`` **e** :tada: $x$ <!-- 100%0A\n::error::no ##[error]no\r\u202e\x1b[2J"
)


@pytest.fixture
def diff(tmp_path):
    def compare(old, new, *flags):
        for name, tools in (("old.json", old), ("new.json", new)):
            (tmp_path / name).write_text(json.dumps(tools))
        return toolcast("diff", "old.json", "new.json", *flags, cwd=tmp_path)

    return compare


def tool(name="t", description="Reads.", **fields):
    schema = {"type": "object", "properties": fields}
    return {"name": name, "description": description, "inputSchema": schema}


def test_a_notice_is_shown_and_fails_only_if_asked_to(diff):
    pair = [tool()], [tool(description="Reads.\U000e0041 ")]
    shown = diff(*pair)
    assert (shown.returncode, diff(*pair, "--fail-on", "notice").returncode) == (0, 1)
    assert shown.stdout.splitlines() == [
        "notice: t: its description changed",
        "  old: Reads.",
        '  new: "Reads.\\U000e0041 "',
        "new.json: compatible, 1 notice",
    ]
    report = json.loads(diff(*pair, "--fail-on", "notice", "--format", "json").stdout)
    assert (report["compatible"], report["passed"]) == (True, False)
    assert report["changes"][0]["new"] == "Reads.\U000e0041 "


def test_a_servers_text_stays_text_in_markdown(diff):
    old, new = [tool(HOSTILE, **{HOSTILE: {}})], [tool(HOSTILE, HOSTILE), tool(f"{HOSTILE}2")]
    tokens = MarkdownIt().enable("table").parse(diff(old, new, "--format", "markdown").stdout)
    assert [each.type for each in tokens].count("td_open") == 3 * 3
    inline = [child for each in tokens for child in each.children or ()]
    assert {each.content for each in inline if each.type == "html_inline"} == {"<br>"}
    assert not re.search(
        r"[@#<|`$]|a\.test", "".join(c.content for c in inline if c.type == "text")
    )
    assert {each.type for each in inline}.isdisjoint({"link_open", "image"})
    assert HOSTILE.partition("\n")[0] in [c.content.partition("\\n")[0] for c in inline]


def test_markdown_fits_in_a_comment_and_keeps_what_breaks(diff):
    old = [tool(f"t{n}") for n in range(301)]
    new = [tool(f"t{n}", "語" * 5000) for n in range(300)]
    said = diff(old, new, "--format", "markdown").stdout
    assert 50_000 < len(said.encode()) < 65_536
    assert said.index("**breaking** | `t300`") < said.index("| notice")
    assert f"{300 - said.count('| notice')} more changes did not fit" in said


def test_a_servers_text_stays_text_in_annotations(diff):
    said = diff([tool()], [tool(description=HOSTILE)], "--format", "github").stdout
    annotation, total = said.splitlines()
    assert total == "new.json: compatible, 1 notice"
    properties, message = re.fullmatch("::notice (.*?)::(.*)", annotation).groups()
    assert properties == "title=notice%3A description-changed"
    assert unquote(message).split("\n")[:2] == ["t: its description changed", "old: [-Reads.-]"]
    assert "100%0A\\n::error::no" in unquote(message) and message.isascii()


def test_a_servers_text_is_no_command_in_a_log(diff):
    said = diff([tool()], [tool(description=HOSTILE)]).stdout
    assert not re.search(r"^\s*::|##\[|[\r\x1b]", said, re.MULTILINE)


def test_a_pinned_server_is_clean_until_it_changes(tmp_path):
    server = ("--", sys.executable, "-m", "agentnet_contract", "--mock")
    pin = tmp_path / "pin.yaml"
    assert toolcast("import", "--out", pin, *server).returncode == 0
    for spec in (pin, ROOT / "spec" / "agentnet" / "tools.yaml"):
        done = toolcast("diff", spec, "--fail-on", "notice", *server)
        assert (done.returncode, done.stdout.count("\n")) == (0, 1), done.stdout
    pinned = yaml.safe_load(pin.read_text())
    pinned["server"]["instructions"] = "Other words."
    pin.write_text(yaml.safe_dump(pinned))
    done = toolcast("diff", pin, "--fail-on", "notice", "--format", "github", *server, cwd=tmp_path)
    assert done.returncode == 1
    assert re.match(r"::error file=pin.yaml,line=\d+,.*instructions changed", done.stdout)


def test_the_workflow_of_a_new_project_annotates_and_sums_up_a_break(tmp_path):
    project, summary = tmp_path / "notes", tmp_path / "summary.md"
    toolcast("init", project)
    (project / ".venv").mkdir()
    (project / ".venv" / "bin").symlink_to(Path(sys.executable).parent)
    git = ("git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for command in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "Start")):
        run(*git, *command)
    spec = (project / "tools.yaml").read_text().replace("maxLength: 2000", "maxLength: 200")
    (project / "tools.yaml").write_text(spec)
    line = spec[: spec.index("maxLength: 200")].count("\n") + 1

    workflow = yaml.safe_load((project / ".github" / "workflows" / "ci.yml").read_text())
    (step,) = [s for s in workflow["jobs"]["check"]["steps"] if " diff " in s.get("run", "")]
    env = {"BASE": "main", "GITHUB_STEP_SUMMARY": str(summary), "GITHUB_WORKSPACE": str(tmp_path)}
    done = run("bash", "-e", "-c", step["run"], cwd=project, env=os.environ | env)
    assert done.returncode == 1
    assert done.stdout.startswith(f"::error file=notes/tools.yaml,line={line},col=7,title=breaking")
    assert "maxLength went from 2000 to 200" in summary.read_text()
    assert "**1 breaking**" in summary.read_text()
