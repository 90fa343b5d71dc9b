"""`toolcast host-config`. tests/hosts gives what it prints to real hosts."""

import json
import re
import sys
import tomllib

import pytest

from tests.support.processes import body, call, run, toolcast
from toolcast.emit.host_entries import HOSTS

SPEC = """
format: 1
server: {name: tracker, version: "1", contract: report, handlers: 'mine:Tools'}
config:
  folder: {type: string}
  proxy: {type: string, optional: true}
  token: {type: string, secret: true, optional: true}
  password: {type: string, secret: true, optional: true}
upstream: {url: 'https://example.com', auth: {caller_header: X-Api-Key}}
tools:
  settings: {effect: read, output: {folder: {type: string}, token: {type: integer}}}
"""
HANDLERS = """
class Tools:
    def settings(self, args, ctx):
        return {"folder": ctx.config.folder, "token": len(ctx.config.token or "")}
"""
SECRET = "s3cret-value"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project's “folder”")
    (folder / "tools.yaml").write_text(SPEC)
    (folder / "mine.py").write_text(HANDLERS)
    (folder / "token").write_text(SECRET)
    assert toolcast("generate", "tools.yaml", "--out", ".", cwd=folder).returncode == 0
    return folder


def printed(project, host, *words, **env):
    done = toolcast("host-config", host, "tools.yaml", *words, cwd=project, env=env)
    assert SECRET not in done.stdout + done.stderr
    return done


def entry_of(project, host, *words, **env):
    done = printed(project, host, *words, **env)
    assert done.returncode == 0, done.stderr
    settings = (tomllib if host == "codex" else json).loads(done.stdout)
    return settings[{"codex": "mcp_servers", "vscode": "servers"}.get(host, "mcpServers")][
        "tracker"
    ]


@pytest.mark.parametrize("host", HOSTS)
def test_the_entry_starts_the_server_from_another_folder(project, host, tmp_path):
    entry = entry_of(project, host, "--", "--folder", "./notes", TRACKER_TOKEN_FILE="token")
    (tmp_path / "json.py").write_text("raise SystemExit('this folder must not be imported from')")
    options = {"env": entry["env"], "cwd": entry.get("cwd", tmp_path)}
    done = run(entry["command"], *entry["args"], input=json.dumps(call("settings")), **options)
    assert body(json.loads(done.stdout)) == {"folder": str(project / "notes"), "token": len(SECRET)}


@pytest.mark.parametrize(
    ("host", "named"),
    [
        ("gemini-cli", {"TRACKER_TOKEN": "${TRACKER_TOKEN:-}"}),
        ("claude-code", {"TRACKER_TOKEN": "${TRACKER_TOKEN:-}"}),
        ("cursor", {"TRACKER_TOKEN": "${env:TRACKER_TOKEN}"}),
        ("vscode", {"TRACKER_TOKEN": "${input:TRACKER_TOKEN}"}),
        ("claude-desktop", {"TRACKER_TOKEN_FILE": ""}),
    ],
)
def test_a_secret_is_only_named(project, host, named):
    env = entry_of(project, host, TRACKER_FOLDER="a", TRACKER_TOKEN=SECRET)["env"]
    env.pop("PYTHONPATH", None)
    assert env == {"TRACKER_FOLDER": "a", **named}


def test_what_is_unset_is_named_if_it_may_be_needed(project):
    names = ["TRACKER_FOLDER", "TRACKER_TOKEN", "TRACKER_PASSWORD"]
    assert entry_of(project, "codex")["env_vars"] == names
    assert ", ".join(names) in printed(project, "codex").stderr
    assert [each["id"] for each in json.loads(printed(project, "vscode").stdout)["inputs"]] == names


@pytest.mark.parametrize(
    "env",
    [
        {"TRACKER_PROXY": f"http://me:{SECRET}@example.com"},
        {"TRACKER_PROXY": f"http://example.com/{SECRET}", "TRACKER_TOKEN": SECRET},
        {"TRACKER_PROXY": f"http://example.com/{SECRET}", "TRACKER_TOKEN_FILE": "token"},
        {"TOOLCAST_DB": f"host=db password={SECRET}"},
        {"TRACKER_PROXY": "a$HOME"},
    ],
)
def test_a_value_with_a_secret_or_a_dollar_in_it_is_only_named(project, env):
    name = next(iter(env))
    assert entry_of(project, "cursor", **env)["env"][name] == f"${{env:{name}}}"


@pytest.mark.parametrize("store", ["a.db", "sqlite:///a.db", "postgresql://db/a", "host=db"])
def test_a_store_is_the_same_from_any_folder(project, store):
    full = store.replace("a.db", str(project / "a.db"))
    assert entry_of(project, "codex", "--", f"--db={store}")["args"][-1] == f"--db={full}"
    assert entry_of(project, "codex", TOOLCAST_DB=store)["env"]["TOOLCAST_DB"] == full


def test_a_command_of_ones_own_and_a_url(project):
    entry = entry_of(project, "cursor", "--", "uvx", "--from", "git+https://example.com/t", "t")
    assert (entry["command"], entry["args"][-1], "PYTHONPATH" in entry["env"]) == (
        "uvx",
        "t",
        False,
    )
    assert entry_of(project, "cursor", "--remote", "https://example.com/mcp") == {
        "type": "http",
        "url": "https://example.com/mcp",
        "headers": {"x-api-key": "${env:TRACKER_API_KEY}"},
    }


@pytest.mark.parametrize(
    ("host", "words", "why"),
    [
        ("zed", [], "choose from codex"),
        ("codex", ["--", "--db", f"postgresql://me:{SECRET}@db/a"], "holds a secret"),
        ("codex", ["--", "--token", SECRET], "holds a secret"),
        ("codex", ["--", "tracker-mcp", "--token", SECRET], "holds a secret"),
        ("cursor", ["--", "--folder", "${HOME}"], "which this host expands"),
        ("codex", ["--", "--foldr", "a"], "unrecognized arguments"),
        ("codex", ["--", "--http", ":80"], "use --remote"),
        ("codex", ["--remote", f"https://example.com/mcp?key={SECRET}"], "no secret"),
        ("codex", ["--remote", "example.com"], "takes a URL"),
        ("codex", ["--remote", "https://example.com", "--", "--mock"], "takes no flags"),
        ("claude-desktop", ["--remote", "https://example.com"], "under Connectors"),
    ],
)
def test_misuse_prints_no_entry(project, host, words, why):
    done = printed(project, host, *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert why in re.sub(r"[\s│]+", " ", done.stderr)


def test_a_package_must_be_there_and_a_projects_script_comes_first(tmp_path):
    (tmp_path / "tools.yaml").write_text(SPEC)
    (tmp_path / "mine.py").write_text(HANDLERS)
    assert "Run `toolcast generate`" in printed(tmp_path, "codex").stderr
    toolcast("generate", "tools.yaml", "--out", "generated", cwd=tmp_path)
    assert "drops PYTHONPATH" in printed(tmp_path, "gemini-cli").stderr
    (program := tmp_path / ".venv/bin/tracker-mcp").parent.mkdir(parents=True)
    program.symlink_to(sys.executable)
    assert entry_of(tmp_path, "gemini-cli")["command"] == str(program)
