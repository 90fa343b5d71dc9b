"""The official servers, imported and not edited, give the SDK's client what they give directly."""

import asyncio
import base64
import json
import os
import re
import shutil
import subprocess

import mcp
import mcp_types
import pytest

from tests.forward.fronts import edit, imported, published, served
from tests.support.processes import script, toolcast
from tests.support.specs import contract_of
from toolcast.spec import load_spec
from toolcast.testing import Client

pytestmark = pytest.mark.slow
_TIME = re.compile(r"\d+:\d\d:\d\d\s[AP]M|\w{3} \w{3} \d\d \d{4} \d\d:\d\d:\d\d")
_FORM = {"name": "Ada", "check": True, "integer": 7}
_GIT = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (
        ("NAME", "Ada"),
        ("EMAIL", "ada@example.com"),
        ("DATE", "2026-01-01T00:00:00+0000"),
    )
}


def plain(value):
    """As JSON, without our marks and without the time of day, which a blob may hold too."""
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, dict):
        blob = (
            {"blob": plain(base64.b64decode(value["blob"]).decode("latin-1"))}
            if "blob" in value
            else {}
        )
        return {
            key: plain(each)
            for key, each in value.items()
            if key not in ("_meta", "untrusted_fields")
        } | blob
    return _TIME.sub("TIME", value) if isinstance(value, str) else value


async def play(command, env, steps, mode):
    """All that a client learns from these steps."""
    events, outcomes = [], []

    async def answer(_, params):
        events.append(params.model_dump(include={"message", "requested_schema"}))
        accepts = len([each for each in events if isinstance(each, dict)]) == 1
        return (
            mcp_types.ElicitResult(action="accept", content=_FORM)
            if accepts
            else mcp_types.ElicitResult(action="decline")
        )

    async def progress(*report):
        events.append(report)

    started = mcp.StdioServerParameters(command=command[0], args=list(command[1:]), env=env)
    async with mcp.Client(started, mode=mode, elicitation_callback=answer) as client:
        await client.list_tools()  # so that it checks each result against its schema
        for name, arguments in steps:
            if "://" in name:
                result = await client.read_resource(name)
            elif name.endswith("-prompt"):
                result = await client.get_prompt(name, arguments)
            else:
                result = await client.call_tool(name, arguments, progress_callback=progress)
            outcomes.append(plain(result.model_dump(mode="json", by_alias=True, exclude_none=True)))
    return outcomes, events


def assert_same(direct, ours):
    if direct.get("isError"):
        error = json.loads(ours["content"][0]["text"])
        assert ours["isError"] and error["upstream_message"] == direct["content"][0]["text"].strip()
    elif "structuredContent" in ours:  # whose text is the same data, in each server's own way
        assert ours["structuredContent"] == direct["structuredContent"]
        assert ours["content"][1:] == []
    else:
        members = ("content", "contents", "messages")
        assert [ours.get(each) for each in members] == [direct.get(each) for each in members]
        assert not ours.get("isError")


def compare(folder, command, steps, reset=lambda: None, env=None):
    assert len(steps) >= 20
    reset()
    imported(
        folder, *(f"--env={name}={value}" for name, value in (env or {}).items()), "--", *command
    )
    expected, events = asyncio.run(play(command, env, steps, "legacy"))
    for mode in ("legacy", "auto"):
        reset()
        ours, variables = served(folder / "tools.yaml", folder)
        variables["TOOLCAST_DB"] = str(folder / "store.db")
        outcomes, our_events = asyncio.run(play(ours, variables, steps, mode))
        for direct, outcome in zip(expected, outcomes, strict=True):
            assert_same(direct, outcome)
        assert our_events == events
    assert sum(bool(each.get("isError")) for each in expected) <= 4
    return expected, events


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def test_filesystem(tmp_path):
    root = tmp_path / "root"

    def reset():
        emptied(root)
        for name in ("dot.png", "beep.wav", "data.bin"):
            (root / name).write_bytes(bytes(range(256)) * 400)

    change = {"path": "a/b.md", "edits": [{"oldText": "two", "newText": "2"}]}
    steps = [
        ("list_allowed_directories", {}),
        ("create_directory", {"path": "a"}),
        ("write_file", {"path": "a/b.md", "content": "one\ntwo\r\nthrée 語\n"}),
        ("write_file", {"path": "empty", "content": ""}),
        ("read_text_file", {"path": "empty"}),
        ("read_file", {"path": "a/b.md"}),
        ("read_text_file", {"path": "a/b.md", "head": 1}),
        ("read_text_file", {"path": "a/b.md", "tail": 2}),
        ("edit_file", change | {"dryRun": True}),
        ("read_text_file", {"path": "a/b.md"}),
        ("edit_file", change),
        ("edit_file", change),
        ("read_multiple_files", {"paths": ["a/b.md", "missing"]}),
        *(("read_media_file", {"path": name}) for name in ("dot.png", "beep.wav", "data.bin")),
        ("move_file", {"source": "a/b.md", "destination": "c.md"}),
        ("list_directory", {"path": "."}),
        ("list_directory_with_sizes", {"path": ".", "sortBy": "size"}),
        ("directory_tree", {"path": "."}),
        ("search_files", {"path": ".", "pattern": "*.md"}),
        ("get_file_info", {"path": "c.md"}),
        ("read_text_file", {"path": "a/b.md"}),
        ("read_text_file", {"path": str(tmp_path / "tools.yaml")}),
    ]
    results, _ = compare(tmp_path, [*published("filesystem"), str(root)], steps, reset)
    assert "two" in results[9]["content"][0]["text"]  # so the dry run changed nothing
    assert [each["content"][0]["type"] for each in results[13:16]] == ["image", "audio", "resource"]


def test_memory(tmp_path):
    def entity(name):
        return {"name": name, "entityType": "person", "observations": [f"{name} writes"]}

    knows = [{"from": "Ada", "to": name, "relationType": "knows"} for name in ("Bo", "Çem")]
    changes = [
        ("create_entities", {"entities": [entity("Ada"), entity("Bo"), entity("Çem")]}),
        ("create_entities", {"entities": [entity("Ada")]}),
        ("create_relations", {"relations": knows}),
        ("add_observations", {"observations": [{"entityName": "Bo", "contents": ["Bo sails"]}]}),
        ("add_observations", {"observations": [{"entityName": "Di", "contents": ["?"]}]}),
        ("search_nodes", {"query": "sails"}),
        ("open_nodes", {"names": ["Ada", "Bo"]}),
        (
            "delete_observations",
            {"deletions": [{"entityName": "Bo", "observations": ["Bo sails"]}]},
        ),
        ("delete_relations", {"relations": knows[:1]}),
        ("delete_entities", {"entityNames": ["Çem"]}),
    ]
    steps = [step for each in changes for step in (each, ("read_graph", {}))]
    steps.append(("memory://knowledge-graph", None))
    file = tmp_path / "graph.jsonl"
    reset, env = lambda: file.unlink(missing_ok=True), {"MEMORY_FILE_PATH": str(file)}
    results, _ = compare(tmp_path, published("memory"), steps, reset, env)
    assert [each["name"] for each in results[-2]["structuredContent"]["entities"]] == ["Ada", "Bo"]


def test_git(tmp_path):
    repo = tmp_path / "repo"

    def reset():
        emptied(repo)
        orders = (
            "git init -qb main; echo 1 >a; git add a; git commit -qm One; echo 2 >>a; echo 3 >b"
        )
        subprocess.run(["sh", "-ec", orders], cwd=repo, env=os.environ | _GIT, check=True)

    steps = [
        ("git_status", {}),
        ("git_diff_unstaged", {"context_lines": 0}),
        ("git_add", {"files": ["a", "b"]}),
        ("git_diff_staged", {}),
        ("git_reset", {}),
        ("git_status", {}),
        ("git_create_branch", {"branch_name": "side"}),
        ("git_checkout", {"branch_name": "side"}),
        ("git_add", {"files": ["a"]}),
        ("git_commit", {"message": "Twø"}),
        ("git_log", {}),
        ("git_log", {"max_count": 1, "start_timestamp": None}),
        ("git_show", {"revision": "HEAD"}),
        ("git_diff", {"target": "main"}),
        ("git_branch", {"branch_type": "local"}),
        ("git_branch", {"branch_type": "all", "contains": "side"}),
        ("git_checkout", {"branch_name": "main"}),
        ("git_checkout", {"branch_name": "missing"}),
        ("git_show", {"revision": "missing"}),
        ("git_status", {}),
    ]
    steps = [(name, {"repo_path": str(repo), **given}) for name, given in steps]
    results, _ = compare(tmp_path, [script("mcp-server-git")], steps, reset, _GIT)
    assert "Twø" in results[10]["content"][0]["text"]


def test_everything(tmp_path):
    small = {"name": "a.gz", "data": "data:text/plain;base64,SGk=", "outputType": "resource"}
    steps = [
        ("echo", {"message": "Hi 👩‍💻"}),
        ("get-sum", {"a": 0.1, "b": 0.2}),
        *(
            ("get-annotated-message", {"messageType": kind, "includeImage": True})
            for kind in ("error", "debug")
        ),
        ("get-tiny-image", {}),
        ("get-resource-links", {"count": 4}),
        *(("get-resource-reference", {"resourceType": kind}) for kind in ("Text", "Blob")),
        ("get-resource-reference", {"resourceId": -1}),
        ("get-structured-content", {"location": "Chicago"}),
        ("gzip-file-as-resource", small),
        ("trigger-long-running-operation", {"duration": 0.3, "steps": 3}),
        *[("trigger-elicitation-request", {})] * 2,
        ("demo://resource/static/document/features.md", None),
        ("demo://resource/dynamic/text/2", None),
        ("demo://resource/dynamic/blob/3", None),
        ("simple-prompt", {}),
        ("args-prompt", {"city": "Oslo"}),
        ("completable-prompt", {"department": "Sales", "name": "Ada"}),
        ("resource-prompt", {"resourceType": "Text", "resourceId": "1"}),
    ]
    results, events = compare(tmp_path, published("everything"), steps)
    assert events[:3] == [(1, 3, None), (2, 3, None), (3, 3, None)] and len(events) == 5
    assert "Ada" in json.dumps(results[12]) and "declined" in json.dumps(results[13])


def test_two_versions_of_one_server_are_swapped_under_a_pin(tmp_path):
    old, new = ([*published(name), str(tmp_path)] for name in ("filesystem-2025", "filesystem"))
    spec, note = tmp_path / "tools.yaml", {"path": str(tmp_path / "note")}
    (tmp_path / "note").write_text("Hi")
    imported(tmp_path, "--name", "files", "--", *old)
    edit(
        spec,
        "      path: {type: string}\n",
        "      file: {type: string, pattern: note$, to: path}  # mine\n",
    )
    spec.write_text(re.sub(r"(?s)  move_file:.*?\n\n", "", spec.read_text()))
    edit(spec, old[1], new[1])

    report = json.loads(toolcast("verify", spec, "--format", "json").stdout)
    changes = {(each["subject"], each["what"]): each for each in report["changes"]}
    described = changes["files: tool read_file", "changed description"]
    assert "DEPRECATED" in described["new"] and "DEPRECATED" not in described["old"]
    assert ("files: tool read_file", "gained inputSchema.properties.head") in changes
    added = {subject.split()[-1] for subject, what in changes if what == "is new"}
    assert added == {"read_text_file", "read_media_file", "list_directory_with_sizes"}
    failing = {each["tool"]: each["findings"] for each in report["tools"] if each["findings"]}
    assert list(failing) == ["read_multiple_files"]
    assert "paths is []" in failing["read_multiple_files"][0]["what"]
    with Client(contract_of(load_spec(spec))) as client:
        assert client.call("read_file", file=note["path"])[0]["text"] == "Hi"
        assert client.error("read_multiple_files", paths=[])["error"] == "UPSTREAM_CHANGED"

    assert "0 conflicts, 0 breaks" in imported(tmp_path, "--update")
    assert "file: {type: string, pattern: note$, to: path}  # mine" in spec.read_text()
    updated = load_spec(spec).by_name
    assert "move_file" not in updated and updated["read_text_file"].read_only
    assert list(updated["read_file"].input.shape.properties) == ["file", "tail", "head"]
    assert "changed:" not in toolcast("verify", spec).stdout

    edit(spec, new[1], old[1])  # the older one does not say which tools only read
    assert "The server does not list read_text_file." in toolcast("verify", spec).stdout
    with Client(contract_of(load_spec(spec))) as client:
        for name in ("read_text_file", "get_file_info"):
            assert client.error(name, note)["error"] == "UPSTREAM_CHANGED"
