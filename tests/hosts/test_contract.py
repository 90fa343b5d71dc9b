"""What the model receives of both servers and the Gitea example, through each real host."""

import json
import re
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agentnet import agents
from agentnet.tools import Tools
from agentnet_contract.registry import CONTRACT
from marketnow.cli import app as marketnow_cli
from tests.hosts.harness import CODEX_CODE, GEMINI, HOSTS
from tests.marketnow.listings import entry
from tests.support.processes import ROOT, script
from tests.support.specs import generate, spec_of
from toolcast.runtime import Caller
from toolcast.runtime.store import Store
from toolcast.testing import Client

pytestmark = pytest.mark.parametrize("host", HOSTS, ids=str)

ROWS = 300
TAGS = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
HIDDEN = f"\u202e{TAGS}\u200b\u2066"
VISIBLE = "👩\u200d🔬 می\u200cخواهم 日本語"


def row_text(number):
    """Other people's text, long enough that a hundred rows are more than any host shows."""
    return f"Row {number:03} {HIDDEN} {VISIBLE} " + 'é "quoted" \\ ' * 8


@dataclass
class Server:
    command: list
    env: dict
    package: Path
    """The folder of its generated package."""
    walk: tuple[str, dict]
    """A call that lists all the rows."""
    missing: tuple[str, dict]
    """A call that is valid, but names something that does not exist."""
    wrong: tuple[str, dict, dict]
    """A call that breaks a bound, and the arguments that correct it."""

    def through(self, host):
        return host.run(self.command, self.env, cwd=self.package.parent)

    @property
    def tools(self):
        return json.loads((self.package / "tools.json").read_text("utf-8"))["tools"]


@pytest.fixture(scope="module")
def marketnow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marketnow")
    listed = [entry(f"zebra-{n}", row_text(n), namespace=f"io.github.o{n}") for n in range(ROWS)]
    (folder / "list.json").write_text(json.dumps({"servers": listed}))
    options = ["--db", str(folder / "db")]
    done = CliRunner().invoke(
        marketnow_cli, [*options, "catalog", "import", str(folder / "list.json")]
    )
    assert done.exit_code == 0, done.output
    return Server(
        [script("marketnow-mcp"), *options],
        {},
        ROOT / "generated" / "marketnow_contract",
        ("marketnow_search_skills", {"query": "zebra", "limit": 50}),
        ("marketnow_get_skill", {"skill_id": "no-such-skill"}),
        ("marketnow_search_skills", {"limit": 51}, {"limit": 50}),
    )


@pytest.fixture(scope="module")
def agentnet(tmp_path_factory):
    db = str(tmp_path_factory.mktemp("agentnet") / "db")
    store = Store(db, "agentnet", Tools.store_migrations)
    with store.transaction() as transaction:
        ids = [agents.add(transaction, name) for name in ("reader", "sender")]
        tokens = [agents.issue_token(transaction, each, None) for each in ids]
    store.close()
    with Client(CONTRACT, db=db, caller=Caller(ids[1])) as sender:
        for n in range(ROWS):
            message = {"to": ids[0], "body": row_text(n), "idempotency_key": str(n)}
            sender.call("send_message", message)
    send = {"to": ids[1], "body": "x" * 8193, "idempotency_key": str(uuid.uuid4())}
    return Server(
        [script("agentnet-mcp"), "--db", db],
        {"AGENTNET_TOKEN": tokens[0]},
        ROOT / "generated" / "agentnet_contract",
        ("agentnet_list_messages", {"limit": 100}),
        ("agentnet_list_messages", {"thread_id": "thr_0000"}),
        ("agentnet_send_message", send, {"body": "x" * 8192}),
    )


@pytest.fixture(scope="module")
def gitea_example(gitea):
    repo, example = gitea.new_repo("rows"), ROOT / "examples" / "gitea"
    for n in range(ROWS):
        gitea.post("/repos/acme/rows/issues", title=row_text(n))
    issue = gitea.new_repo("writes") | {"title": "x" * 256, "idempotency_key": str(uuid.uuid4())}
    return Server(
        [sys.executable, "-m", "gitea_contract", "--toolsets", "all"],
        {"GITEA_URL": gitea.url, "GITEA_TOKEN": gitea.token},
        example / "gitea_contract",
        ("gitea_list_issues", repo | {"limit": 100}),
        ("gitea_get_issue", repo | {"number": 9999}),
        ("gitea_create_issue", issue, {"title": "x" * 255}),
    )


@pytest.fixture(params=["marketnow", "agentnet", "gitea_example"])
def server(request):
    return request.getfixturevalue(request.param)


def result_in(host, text):
    """The JSON in what the model received. A result that the host has cut does not parse."""
    value, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    if host is CODEX_CODE:  # the script printed the whole result
        return value.get("structuredContent") or json.loads(value["content"][0]["text"])
    return value


def constraints(schema):
    """Each constraint of a field and of its items, as the words that must be found for it."""
    for keyword, value in schema.items():
        if keyword == "items":
            yield from constraints(value)
        elif keyword in ("pattern", "format"):
            yield re.escape(value)
        elif keyword == "default":
            yield f"(?i:default) {re.escape(json.dumps(value))}"
        elif keyword == "uniqueItems":
            yield "no repeats"
        elif keyword.startswith(("min", "max")):
            yield rf"(?<![\d.]){value}(?!\d)"
        else:  # a keyword that is new to these servers needs a branch above
            assert keyword in ("type", "description", "examples", "enum"), keyword


def field_as_shown(tool, name):
    """The words and the choices that the model has for one argument."""
    if tool.schema is None:  # a TypeScript declaration, with comments above each member
        found = re.search(rf"((?:^ *//.*\n)*)^ *{name}\??: (.*);", tool.description, re.MULTILINE)
        return found[1], re.findall(r'"([^"]*)"', found[2])
    field = tool.schema["properties"][name]
    return field.get("description", ""), field.get("enum", [])


def test_every_constraint_of_every_input_reaches_the_model(host, server):
    found = 0
    with server.through(host) as session:
        for tool in server.tools:
            shown = session.tools[tool["name"]]
            for name, field in tool["inputSchema"]["properties"].items():
                words, choices = field_as_shown(shown, name)
                assert sorted(choices) == sorted(field.get("enum", []))
                for pattern in constraints(field):
                    assert re.search(pattern, words), (tool["name"], name, pattern, words)
                    found += 1
    assert found > 40


def test_a_walk_gives_each_row_once_and_no_hidden_character(host, server):
    tool, arguments = server.walk
    rows = []
    with server.through(host) as session:
        while True:
            text = session.call(tool, arguments)
            page = result_in(host, text)
            read = json.dumps(page, ensure_ascii=False)
            assert not set(HIDDEN) & set(text + read)
            numbers = re.findall(r"Row (\d{3})", read)
            assert read.count(VISIBLE) == len(numbers)
            rows += map(int, numbers)
            if "next_cursor" not in page:
                break
            arguments = arguments | {"cursor": page["next_cursor"]}
    assert sorted(rows) == list(range(ROWS))


def test_an_error_arrives_with_its_hint(host, server):
    tool, arguments = server.missing
    with server.through(host) as session:
        text = session.call(tool, arguments).replace("\\", "")  # some hosts quote it once more
    assert '"error":"NOT_FOUND"' in text
    assert re.search(r'"hint":"[A-Z][^"]{20,}\."', text)


def test_a_refused_call_says_its_bound_and_the_corrected_one_succeeds(host, server):
    tool, wrong, corrected = server.wrong
    ((name, value),) = corrected.items()
    with server.through(host) as session:
        refusal = session.call(tool, wrong)
        result = result_in(host, session.call(tool, wrong | corrected))
    bound = len(value) if isinstance(value, str) else value
    # Gemini CLI checks the arguments itself, and refuses in its own words.
    said = "(<=|more than)" if host is GEMINI else "at most"
    assert re.search(rf"{name} .*{said} {bound}\b", refusal), refusal[:500]
    assert result.get("success", True) and "error" not in result


def test_limits_reach_the_model_however_deep_they_are_and_however_large_the_schema(host, tmp_path):
    def number(most):
        return {"type": "integer", "maximum": most}

    types = {"tree": {"type": "array", "maxItems": 7001, "items": {"type": "tree"}}}
    awkward = {
        "tree": {"type": "tree"},
        "rows": {"type": "array", "items": {"fields": {"n": number(7002)}}},
        "map": {"type": "object", "additionalProperties": number(7003)},
        "either": {"anyOf": [number(7004), {"type": "string", "maxLength": 7005}]},
        "maybe": number(7006) | {"type": ["integer", "null"]},
        "untyped": {"maxLength": 7007},
    }
    tools = {"awkward": {"does": "Takes much.", "input": awkward}}
    sizes = range(4860, 4930, 10)  # the words, and then the prose, take the schema past 5,000 bytes
    for size in sizes:
        field = number(7000) | {"description": "x" * size}
        tools[f"large_{size}"] = {"does": "Takes one.", "input": {"n": field}}
    package = generate(spec_of(tools, types=types), tmp_path)
    with host.run([sys.executable, "-m", package.name, "--mock"], cwd=tmp_path) as run:
        shown = {name: tool.text for name, tool in run.tools.items()}
    assert [n for n in range(7001, 7008) if f"t most {n}" not in shown["awkward"]] == []
    assert [size for size in sizes if "t most 7000" not in shown[f"large_{size}"]] == []
    # The words never cost a description that would have been shown without them.
    assert "xxx" in shown["large_4880"]
