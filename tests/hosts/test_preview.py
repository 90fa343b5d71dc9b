"""`toolcast preview` says exactly what the real hosts send."""

import json
import sys
from pathlib import Path

import pytest

from tests.hosts.harness import CODEX_PLUGIN, GEMINI, HOSTS
from tests.hosts.session import SERVER
from tests.support import awkward
from tests.support.processes import ROOT, script, toolcast
from tests.support.specs import SERVER as SPEC_SERVER
from tests.support.specs import generate, spec_of
from toolcast import preview

PREVIEWED = [*HOSTS, CODEX_PLUGIN]
pytestmark = pytest.mark.parametrize("host", PREVIEWED, ids=str)

SERVERS = {
    "marketnow": ("spec/marketnow/tools.yaml", [script("marketnow-mcp"), "--mock"]),
    "agentnet": ("spec/agentnet/tools.yaml", [script("agentnet-mcp"), "--mock"]),
    "gitea": (
        "examples/gitea/tools.yaml",
        [sys.executable, "-m", "gitea_contract", "--mock", "--toolsets", "all"],
    ),
}


def stand_in(path):
    return [sys.executable, Path(__file__).with_name("stand_in.py"), path]


def saved(folder, listing):
    (folder / "list.json").write_text(json.dumps(listing))
    return folder / "list.json"


def agreed_tools(host, command, *source, cwd=ROOT / "examples" / "gitea"):
    """Compares the preview of a source with the host's run of a command, and counts the tools."""
    done = toolcast("preview", "--host", host.name, "--name", SERVER, "--format", "json", *source)
    assert done.returncode == 0, done.stderr
    foretold = json.loads(done.stdout)
    with host.run(command, cwd=cwd) as session:
        sent = {tool.name: (tool.description, tool.schema) for tool in session.tools.values()}
        assert foretold["instructions"] == session.instructions
    tools = {t["name"]: (t["description"], t["schema"]) for t in foretold["tools"] if t["name"]}
    assert sorted(tools) == sorted(sent)
    for name, tool in sent.items():
        if host is GEMINI:  # we do not repeat its words for the argument that it adds
            for _, schema in (tools[name], tool):
                del schema["properties"]["wait_for_previous"]["description"]
        assert tools[name] == tool, name
    return len(sent)


def test_the_facts_are_for_the_pinned_version(host):
    pins = json.loads(Path(__file__).with_name("package.json").read_text())["devDependencies"]
    pinned = pins["@google/gemini-cli" if host is GEMINI else "@openai/codex"]
    assert preview.HOSTS[host.name].version.split()[0] == pinned
    assert {each.id for each in preview.HOSTS.values() if each.was_run} == set(map(str, PREVIEWED))


@pytest.mark.parametrize("server", SERVERS)
def test_our_servers(host, server):
    spec, command = SERVERS[server]
    assert agreed_tools(host, command, ROOT / spec) >= 10


def test_a_schema_profile(host):
    spec, command = SERVERS["agentnet"]
    flags = ["--schema-profile", "gemini" if host is GEMINI else "openai"]
    assert agreed_tools(host, [*command, *flags], *flags, ROOT / spec) == 10


@pytest.mark.timeout(900)
def test_other_peoples_lists(host, data, tmp_path):
    counts = {}
    for path in sorted((data / "servers").glob("*.json")):
        counts[path.stem] = agreed_tools(host, stand_in(path), path)
        if not counts[path.stem]:  # Gemini CLI refuses a null, which came of copying the list
            tools = json.loads(path.read_bytes())["tools"]
            tools = [{key: tool[key] for key in tool if tool[key] is not None} for tool in tools]
            mended = saved(tmp_path, {"tools": tools})
            counts[path.stem] = agreed_tools(host, stand_in(mended), mended)
    print(f"{host}: {sum(counts.values())} tools agree, in {len(counts)} lists")
    assert len(counts) >= 20
    refused = [name for name in counts if not counts[name]]
    assert refused == (["spice86-cryogenic"] if host is GEMINI else [])  # it has `true` as a field


def test_awkward_tools(host, tmp_path):
    command = stand_in(saved(tmp_path, awkward.LISTING))
    assert agreed_tools(host, command, "--", *command) >= len(awkward.TOOLS) - 4


def test_tools_at_the_edge_of_a_plugins_room(host, tmp_path):
    def of_length(length):
        return awkward.tool(f"t{length}", awkward.fields(a={"enum": ["x" * length]}))

    path = saved(tmp_path, {"tools": [of_length(length) for length in range(7736, 7744)]})
    count = agreed_tools(host, stand_in(path), path)
    assert 0 < count < 8 if host is CODEX_PLUGIN else count == 8


def test_tools_named_like_the_hosts_own(host, tmp_path):
    hidden = "activate_skill ask_user exit_plan_mode replace run_shell_command web_fetch write_file"
    names = [*hidden.split(), "write_todos", "read_file", "glob", "exec_command", "apply_patch"]
    path = saved(tmp_path, {"tools": list(map(awkward.tool, names))})
    assert agreed_tools(host, stand_in(path), path) == (4 if host is GEMINI else len(names))


def test_a_boolean_as_a_field(host, tmp_path):
    tools = [awkward.tool("sound"), awkward.tool("open", awkward.fields(anything=True))]
    path = saved(tmp_path, {"tools": tools})
    assert agreed_tools(host, stand_in(path), path) == (0 if host is GEMINI else 2)


def test_a_spec_is_listed_in_the_hosts_own_protocol(host, tmp_path):
    """Gemini CLI is sent no `true` as a field, and only Codex a result that is an array."""
    tools = {
        "open": {"description": "Opens.", "input_schema": awkward.fields(a=True, b=False)},
        "bare": {"description": "Lists.", "input_schema": awkward.fields()}
        | {"output_schema": {"type": "array", "items": awkward.TEXT}},
    }
    spec = saved(tmp_path, {"format": 1, "server": SPEC_SERVER, "tools": tools})
    package = generate(spec_of(tools), tmp_path)
    command = [sys.executable, "-m", package.name, "--mock"]
    assert agreed_tools(host, command, spec, cwd=tmp_path) == 2


def test_only_gemini_replaces_an_error_that_starts_with_json(host, tmp_path):
    error = {"type": "text", "text": '{"error": "NO_SUCH_ROW"}'}
    lead = {"type": "text", "text": "The call failed:"}
    output = awkward.fields(row=awkward.TEXT) | {"required": ["row"]}
    path = saved(tmp_path, {"tools": [awkward.tool("echo", outputSchema=output)]})
    with host.run(stand_in(path)) as session:
        alone, led = (
            session.call("echo", {"result": {"isError": True, "content": content}})
            for content in ([error], [lead, error])
        )
    assert ("output schema" in alone) == (host is GEMINI)
    assert "NO_SUCH_ROW" in led
    assert "output schema" not in led


def test_results(host, tmp_path):
    facts = preview.HOSTS[host.name].results

    def received(text, **members):
        content = [{"type": "text", "text": text}]
        return session.call("echo", {"result": {"content": content, **members}})

    path = saved(tmp_path, {"tools": [awkward.tool("echo")]})
    with host.run(stand_in(path)) as session:
        both = received("the text", structuredContent={"a": "the fields"})
        assert ("the text" in both) != facts.success.startswith("structuredContent alone")
        assert ("the fields" in both) != facts.success.startswith("content alone")
        # The host's own few words around a result count towards its limit.
        letter, size = ("é", 2) if facts.unit == "bytes" else ("q", 1)
        fits, too_long = letter * ((facts.limit - 100) // size), letter * (facts.limit // size + 1)
        assert fits in received(fits)
        assert too_long not in received(too_long)
