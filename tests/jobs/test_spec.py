"""What `job` and `search` mean to the generator, `lint` and `diff`."""

import json

import jsonschema
import pytest

from tests.support.processes import ROOT, request, toolcast
from tests.support.specs import spec_of
from tests.test_docs import blocks
from toolcast.pipeline import build
from toolcast.spec import InputError, parse_spec

READ = {"does": "Reads.", "effect": "read"}


@pytest.mark.parametrize(
    ("tools", "server", "said"),
    [
        ({"a": READ | {"job": {}, "wait": {}}}, {}, "cannot be a job"),
        ({"a": READ | {"job": {"ttl": "0s"}}}, {}, "more than zero"),
        ({"a": READ | {"job": {}}, "get_job": READ}, {}, "`job` adds a tool"),
        ({"call_read_tool": READ}, {"search": True}, "adds a tool of this name"),
    ],
)
def test_conflicts(tools, server, said):
    with pytest.raises(InputError, match=said):
        spec_of(tools, server=server)


def test_a_job_has_an_hour_unless_it_says_otherwise():
    tools = spec_of({"a": READ | {"job": {}}, "b": READ | {"job": {}, "timeout": "5s"}}).tools
    assert [tool.timeout for tool in tools] == [3600, 5]


def test_references_in_a_raw_output_still_lead_to_their_place():
    tree = {"type": "object", "properties": {"in": {"$ref": "#"}, "n": {"$ref": "#/$defs/N"}}}
    raw = {"job": {}, "output_schema": tree | {"$defs": {"N": {"type": "integer"}}}}
    schema = spec_of({"a": READ | raw}).tools[0].published["outputSchema"]
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    answers = ({"job_id": "j", "status": "done", "result": {"in": {"n": n}}} for n in (1, "x"))
    assert list(map(is_valid, answers)) == [True, False]


def test_the_generated_list_is_the_servers_and_diff_sees_no_change(works, small_plant):
    listed = small_plant.stdio().ask(request("tools/list"))["result"]["tools"]
    assert listed == json.loads((works.folder / "tools.json").read_text())["tools"]
    done = toolcast(
        "diff", works.folder / "tools.json", ROOT / "tests/works/tools.yaml", "--format=json"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "works_" not in done.stdout


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ({}, {"job": {}}, "job-added"),
        ({"job": {}}, {}, "job-withdrawn"),
        ({"job": {}}, {"job": {"ttl": "1m"}}, "job-weakened"),
        ({}, {"search": True}, "search-changed"),
    ],
)
def test_what_breaks_callers(tmp_path, before, after, kind):
    for name, keys in {"old": before, "new": after}.items():
        server = {"name": "demo", "version": "1", "search": keys.pop("search", False)}
        spec = {"format": 1, "server": server, "tools": {"a": READ | keys}}
        (tmp_path / f"{name}.yaml").write_text(json.dumps(spec))
    done = toolcast("diff", "old.yaml", "new.yaml", cwd=tmp_path)
    assert done.returncode == 1 and kind in done.stdout


def test_a_job_passes_the_rules_and_prose_may_name_its_tools():
    readme = blocks("README.md")
    text = next(text for language, _, text in readme if language == "yaml")
    spec = parse_spec(
        text.replace("conversation.", "conversation; see {get_job}.") + "    job: {}\n"
    )
    assert "see notes_get_job." in spec.tools[0].description
    assert {each.status for each in build(spec).audit.criteria} == {"PASS"}


@pytest.mark.parametrize("name", ["forget_job", "get_job"])
def test_toolcast_call_takes_no_other_tool_for_the_one_that_gets_a_job(tmp_path, name):
    def giving(result):
        examples = [{"arguments": {}, "result": result}]
        return {"output_schema": {"type": "object"}, "examples": examples}

    working = {"job_id": "1", "status": "working"}
    tools = {"start": READ | giving(working), name: {"effect": "destructive"} | giving({"a": 1})}
    spec = {"format": 1, "server": {"name": "demo", "version": "1"}, "tools": tools}
    (tmp_path / "tools.yaml").write_text(json.dumps(spec))
    done = toolcast("call", "start", "tools.yaml", "--", "--mock", cwd=tmp_path)
    assert json.loads(done.stdout) == working


def test_the_audit_judges_a_listed_tool_that_only_looks_like_a_job(tmp_path):
    fields = {name: {"type": "string"} for name in ("job_id", "status", "result", "log")}
    tool = {
        "name": "run",
        "inputSchema": {"type": "object"},
        "annotations": {"openWorldHint": True},
    }
    tool["outputSchema"] = {"type": "object", "properties": fields}
    (tmp_path / "list.json").write_text(json.dumps({"tools": [tool]}))
    done = toolcast("audit", "list.json", "--format=json", cwd=tmp_path)
    assert "log is free text from an open world" in done.stdout
