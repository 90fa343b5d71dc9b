"""What `lint` and `generate` print when there is much to say."""

import json
import re

import pytest

from tests.support.processes import toolcast
from tests.support.specs import from_yaml, spec_of
from toolcast.rules import Subject, run_rules

SOUND = from_yaml("""
{use_when: You need it., avoid_when: You have it., returns: It., effect: read, open_world: false,
 output: {n: {type: integer}}}
""")


@pytest.fixture
def project(tmp_path):
    """Thirty tools with a fault of style each. The last also has a worse one."""
    text = {"type": "string", "description": "Which."}
    tools = {
        f"t{n}": SOUND | {"does": f"Reads shelf s{n}.", "input": {"a": text}} for n in range(30)
    }
    tools["t29"]["input"] = {"a": text, "b": {"type": "boolean"}}
    spec = {"format": 1, "server": {"name": "s", "version": "1", "namespace": "s"}, "tools": tools}
    (tmp_path / "tools.yaml").write_text(json.dumps(spec, indent=1))
    return lambda command, *flags: toolcast(command, "tools.yaml", *flags, cwd=tmp_path)


def places(done):
    return re.findall(r"^tools.yaml:\d+:\d+: ([\w-]+): (\w+)", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("command", ["lint", "generate"])
def test_many_findings_get_an_overview_that_opens_with_the_worst(project, command):
    done = project(command)
    lines = (done.stdout or done.stderr[done.stderr.index("Fix first") :]).splitlines()
    assert (done.returncode, len(lines) < 20) == (1, True)
    assert "described-field" in lines[1]
    assert re.fullmatch(r"  tools.yaml:\d+:\d+: s_t29: b has no description", lines[2])
    assert "style bounded-input. Inputs declare no bound (30 tools)" in lines


def test_every_finding_can_be_seen(project):
    assert len(places(project("lint", "--all"))) == 31
    assert len(json.loads(project("lint", "--format", "json").stdout)["findings"]) == 31
    assert len(places(project("lint", "--rule", "bounded-input"))) == 30
    for name in ("t29", "s_t29"):
        found = places(project("lint", "--tool", name))
        assert found == [("bounded-input", "s_t29"), ("described-field", "s_t29")]
    assert project("lint", "--tool", "t1", "--rule", "described-field").returncode == 0
    misspelt = project("lint", "--rule", "bounded-inputs")
    assert (misspelt.returncode, "Did you mean" in misspelt.stderr) == (2, True)


def test_the_first_annotations_are_the_new_findings_and_then_the_worst(project, tmp_path):
    def annotated(*flags):
        said = project("lint", "--format", "github", *flags).stdout
        return re.findall(r"^::error .*title=([\w-]+)::(\w+)", said, re.MULTILINE)

    assert (annotated()[0], len(annotated())) == (("described-field", "s_t29"), 31)
    report = json.loads(project("lint", "--format", "json").stdout)
    report["findings"] = [each for each in report["findings"] if each["tool"] != "s_t17"]
    (tmp_path / "known.json").write_text(json.dumps(report))
    assert annotated("--baseline", "known.json")[0] == ("bounded-input", "s_t17")


def test_a_shared_types_finding_is_shown_once(tmp_path):
    tools = {
        key: SOUND | {"does": f"Reads shelf s{key}.", "input": {"a": {"type": "row"}}}
        for key in "xyz"
    }
    types = {"row": {"description": "A row.", "fields": {"b": {"type": "boolean"}}}}
    spec = {"format": 1, "server": {"name": "s", "version": "1", "namespace": "s"}, "types": types}
    (tmp_path / "tools.yaml").write_text(json.dumps(spec | {"tools": tools}, indent=1))
    said = toolcast("lint", "tools.yaml", cwd=tmp_path).stdout
    assert re.findall("a.b has .*", said) == ["a.b has no description (and in 2 other tools)"]


def test_a_wrapper_is_not_asked_for_what_only_its_api_knows():
    def rules(tool):
        tools = {"t": SOUND | {"does": "Reads a shelf.", "http": {"request": "GET /a"}} | tool}
        spec = spec_of(tools, upstream={"url": "https://example.com"}, server={"namespace": "s"})
        return [each.rule.id for each in run_rules(Subject(spec)).findings]

    numbers = {"type": "array", "items": {"type": "integer"}}
    record = {"id": {"type": "integer"}, "extra": {"untrusted": True}, "tags": numbers}
    query = {"q": {"type": "string", "optional": True, "description": "Words to find."}}
    assert rules({"input": query, "output": record}) == []
    assert rules({"input": {"q": {"type": "string"}}}) == ["described-field"]
    assert rules({"output": {"ids": numbers}}) == ["bounded-list"]
    counts = {name: {"type": "integer"} for name in ("offset", "limit", "total")}
    assert rules({"output": {"ids": numbers, **counts}}) == ["bounded-list"]


def test_giteas_issue_tools_fit_on_a_screen(data, tmp_path):
    document = data / "openapi" / "gitea.json"
    toolcast("import", document, "--tag", "issue", "--name", "g", "--out", "g.yaml", cwd=tmp_path)
    said = toolcast("lint", "g.yaml", cwd=tmp_path).stdout
    assert said.startswith("Fix first\n") and said.count("\n") < 40
    assert "none of them stops `generate`" in said
