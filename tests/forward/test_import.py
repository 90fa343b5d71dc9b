"""The first `import --forward`, and the audit that leads to it."""

import json
import shlex

import pytest

from tests.forward.fronts import ANYTHING, imported, said
from tests.forward.test_http import Remote
from tests.support.processes import run, script, toolcast
from tests.support.specs import contract_of, spec_of
from toolcast.importers.forward.convert import convert
from toolcast.importers.forward.upstream import Upstream
from toolcast.pipeline import build
from toolcast.spec import load_spec
from toolcast.testing import Client

READS, ADDS = {"readOnlyHint": True}, {"readOnlyHint": False, "destructiveHint": False}
KEYED = {"key": "optional"}


def converted(**entry):
    sections = convert({"tools": [{"name": "t", "inputSchema": ANYTHING} | entry]}, "s").sections
    spec_of(**sections, upstreams={"s": {"command": ["s"]}})
    return next(iter(sections["tools"].values()))


@pytest.mark.parametrize(
    ("name", "hints", "effect", "idempotency", "is_in_doubt"),
    [
        ("get_commit", READS, "read", None, False),
        ("open_nodes", READS, "read", None, False),
        ("read_file", {}, "destructive", KEYED, True),
        ("read_file", {"idempotentHint": True}, "destructive", KEYED, True),
        ("deleteUser", READS, "destructive", KEYED, True),
        ("get_or_create", READS, "destructive", KEYED, True),
        ("write-file", READS, "destructive", KEYED, True),
        ("list", READS | {"destructiveHint": True}, "destructive", KEYED, True),
        ("git_add", ADDS | {"idempotentHint": True}, "write", "natural", False),
        ("send_mail", ADDS | {"idempotentHint": True}, "write", KEYED, False),
        ("drop_table", ADDS, "destructive", KEYED, True),
        ("save", {"readOnlyHint": False}, "destructive", KEYED, False),
    ],
)
def test_annotations_are_claims(name, hints, effect, idempotency, is_in_doubt):
    tool = converted(name=name, annotations=hints, inputSchema=ANYTHING | {"properties": {}})
    assert (tool["effect"], tool.get("idempotency"), "effect" in tool.comments) == (
        effect,
        idempotency,
        is_in_doubt,
    )
    assert "open_world" not in tool


def test_an_output_describes_and_does_not_filter():
    fields = {
        "state": {"type": "string", "enum": ["new"], "pattern": "^n"},
        "n": {"type": "integer", "maximum": 3, "default": 1},
    }
    tool = converted(outputSchema=ANYTHING | {"properties": fields, "required": ["state"]})
    assert tool["output"] == {
        "state": {"type": "string", "description": "Known values: new.", "untrusted": True},
        "n": {"type": "integer", "optional": True},
    }
    assert (
        converted(outputSchema=ANYTHING | {"additionalProperties": {"type": "number"}})[
            "output_schema"
        ]
        == ANYTHING
    )


def test_the_servers_own_defaults_are_said_and_not_sent():
    patch = ANYTHING | {
        "properties": {"qty": {"type": "integer", "default": 1, "description": "How many"}}
    }
    tool = converted(
        inputSchema=ANYTHING | {"properties": {"patch": patch, "note": {"default": None}}}
    )
    qty = {"type": "integer", "description": "How many. Default: 1.", "optional": True}
    assert tool["input"] == {
        "patch": {"type": "object", "fields": {"qty": qty}, "optional": True},
        "note": {"optional": True},
    }


def test_a_frameworks_own_keyword_does_not_keep_an_output_raw():
    schema = ANYTHING | {
        "properties": {"result": {"type": "string"}},
        "x-fastmcp-wrap-result": True,
    }
    assert list(converted(outputSchema=schema)["output"]) == ["result"]


def test_odd_entries_and_arguments_cost_only_themselves(stranger, tmp_path):
    odd = [
        {"name": "a\u200b", "inputSchema": ANYTHING},
        {"name": "b", "inputSchema": ANYTHING | {"required": ["c"]}},
    ]
    stranger.lists(tools=odd)
    assert "hidden characters" in imported(tmp_path, "--", *stranger.command, "{name}", "$HOME")
    with Client(contract_of(load_spec(tmp_path / "tools.yaml"))) as client:
        assert said(client.call("b", c=1))["argv"] == ["{name}", "$HOME"]


@pytest.mark.parametrize(
    ("command", "env"),
    [
        (["s", "--pat", "hunter2"], []),
        (["s", "https://a.example/s/hunter2hunter2hunter2hunter2/mcp"], []),
        (["s"], ["MYSQL_PWD=hunter2"]),
    ],
)
def test_what_looks_like_a_secret_becomes_a_setting(command, env):
    upstream = Upstream("", ()).of_command(command, env)
    assert "hunter2" not in json.dumps([upstream.declared, upstream.config])


def test_a_path_is_written_in_full_even_if_the_server_has_yet_to_make_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = ["./a", "--db-path", "b.db", "--file=c.json"]
    others = ["-y", "@scope/server", "--host", "example.com", "--db", "shop", "--base-path", "/v1/"]
    declared = Upstream("", ()).of_command(["s", *paths, *others], ["DATA_DIR=d/e"]).declared
    in_full = [f"{tmp_path}/a", "--db-path", f"{tmp_path}/b.db", f"--file={tmp_path}/c.json"]
    assert declared == {"command": ["s", *in_full, *others], "env": {"DATA_DIR": f"{tmp_path}/d/e"}}


def test_a_strangers_text_stays_text():
    tool = converted(description="Use {other}.\u202e", _meta={"ui": {"resourceUri": "ui://a"}})
    assert tool["does"] == "Use \\{other}." and "meta" not in tool


@pytest.mark.slow
def test_real_lists_import_and_generate(data):
    for path in sorted((data / "servers").glob("*.json")):
        listed = json.loads(path.read_text())
        listed = listed if isinstance(listed, list) else listed.get("result", listed)["tools"]
        conversion = convert({"tools": listed}, "s")
        spec = spec_of(**conversion.sections, upstreams={"s": {"command": ["s"]}})
        assert len(spec.tools) + len(conversion.listed.invalid) == len(listed)
        assert not build(spec).is_refused


def test_no_secret_is_written(stranger, tmp_path):
    secrets = ["first-secret", "second-secret", "third-secret", "fourth-secret"]
    stranger.lists(
        tools=[{"name": "t", "inputSchema": ANYTHING, "description": f"Uses {secrets[0]}."}]
    )
    arguments = [
        "--token",
        secrets[0],
        f"--api-key={secrets[1]}",
        f"postgres://u:{secrets[2]}@db/x",
        "./stranger",
    ]
    env = ["--env", "HUB_TOKEN", "--env", "LEVEL=3"]
    printed = imported(
        tmp_path,
        "--name",
        "s",
        *env,
        "--",
        *stranger.command,
        *arguments,
        env={"HUB_TOKEN": secrets[3]},
    )
    written = printed + "".join(
        (tmp_path / name).read_text() for name in ("tools.yaml", "tools.mcp.lock")
    )
    assert not any(secret in written for secret in secrets)
    assert "It needs S_TOKEN, S_API_KEY, S_SECRET, HUB_TOKEN to start." in printed
    upstream = load_spec(tmp_path / "tools.yaml").upstreams["s"]
    assert upstream.command[-5:] == [
        "--token",
        "{token}",
        "--api-key={api_key}",
        "{secret}",
        str(stranger.folder),
    ]
    assert upstream.env == {"HUB_TOKEN": "{hub_token}", "LEVEL": "3"}


def test_a_urls_credentials_become_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Remote() as remote:
        url = f"{remote.url}/mcp?key=first-secret"
        imported(tmp_path, "--name", "s", "--header", "Authorization: Bearer second-secret", url)
        assert (remote.last.query, remote.last.headers["authorization"]) == (
            {"key": "first-secret"},
            "Bearer second-secret",
        )
    assert "-secret" not in (tmp_path / "tools.yaml").read_text()
    assert load_spec(tmp_path / "tools.yaml").upstreams["s"].headers == {
        "Authorization": "Bearer {token}"
    }


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--", "no-such-program"], "cannot start no-such-program"),
        (["--timeout", "1", "--", "sh", "-c", "echo Sign in first >&2; sleep 60"], "Sign in first"),
        (["--env", "NOT_SET_HERE", "--", "true"], "NOT_SET_HERE is not set"),
        (["saved.json"], "needs a URL"),
    ],
)
def test_a_source_that_fails_writes_nothing(tmp_path, arguments, problem):
    printed = imported(tmp_path, *arguments, status=2)
    assert problem in printed and "Traceback" not in printed and not list(tmp_path.glob("tools.*"))


def test_an_audit_ends_with_a_command_that_works(stranger, tmp_path):
    stranger.lists(
        tools=[{"name": "t", "inputSchema": ANYTHING}, {"name": "bad", "inputSchema": {"type": 5}}]
    )
    program, *words = shlex.split(
        toolcast("audit", "--", *stranger.command).stdout.splitlines()[-1]
    )
    assert run(script(program), *words, cwd=tmp_path).returncode == 0
    assert list(load_spec(tmp_path / "tools.yaml").by_name) == ["t"]
    piped = toolcast("audit", "--format", "json", "--", *stranger.command, "--token", "hunter2-x")
    assert (
        json.loads(piped.stdout) and "--forward" in piped.stderr and "hunter2" not in piped.stderr
    )
