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
  hook: {type: string, secret: true, optional: true}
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
    entry = entry_of(project, host, "--", "--folder", "/a b", TRACKER_TOKEN_FILE="token")
    (tmp_path / "json.py").write_text("raise SystemExit('this folder must not be imported from')")
    options = {"env": entry["env"], "cwd": entry.get("cwd", tmp_path)}
    done = run(entry["command"], *entry["args"], input=json.dumps(call("settings")), **options)
    assert body(json.loads(done.stdout)) == {"folder": "/a b", "token": len(SECRET)}


@pytest.mark.parametrize(
    ("host", "reference"),
    [("gemini-cli", "${NAME:-}"), ("claude-code", "${NAME:-}"), ("cursor", "${env:NAME}")],
)
def test_secrets_and_unset_settings_are_named(project, host, reference):
    env = entry_of(project, host, TRACKER_FOLDER="a", TRACKER_TOKEN=SECRET)["env"]
    env = {name: value for name, value in env.items() if name.startswith("TRACKER_")}
    assert env.pop("TRACKER_FOLDER") == "a"
    names = ["TRACKER_PROXY", "TRACKER_TOKEN", "TRACKER_HOOK"]
    assert env == {name: reference.replace("NAME", name) for name in names}


def test_a_host_without_variables_asks_only_for_what_may_be_needed(project):
    def asked(**env):
        return [
            each["id"] for each in json.loads(printed(project, "vscode", **env).stdout)["inputs"]
        ]

    assert asked() == ["TRACKER_FOLDER", "TRACKER_TOKEN", "TRACKER_HOOK"]
    assert asked(TRACKER_TOKEN=SECRET, TRACKER_FOLDER="a") == ["TRACKER_TOKEN"]
    assert (
        entry_of(project, "claude-desktop", TRACKER_TOKEN=SECRET)["env"]["TRACKER_TOKEN_FILE"] == ""
    )


def test_it_says_what_must_be_set_and_which_paths_are_relative(project):
    said = printed(project, "codex", "--", "--proxy", "mine.py", TRACKER_TOKEN="tools.yaml").stderr
    assert "must be set where the host starts: TRACKER_FOLDER, TRACKER_TOKEN." in said
    assert re.findall(r"(\S+) is a relative path", said) == ["TRACKER_TOKEN", "mine.py"]


@pytest.mark.parametrize(
    "env",
    [
        {"TRACKER_PROXY": f"http://me:{SECRET}@example.com"},
        {"TRACKER_PROXY": f"http://example.com/{SECRET}", "TRACKER_TOKEN": SECRET},
        {"TRACKER_PROXY": f"http://example.com/{SECRET}", "TRACKER_TOKEN_FILE": "token"},
        {"TOOLCAST_DB": f"host=db password={SECRET}"},
        {"TOOLCAST_DB": f"postgresql://me:a {SECRET}@db/a"},
        {"TRACKER_TOKEN_FILE": SECRET},
        {"TRACKER_PROXY": "a$HOME"},
    ],
)
def test_a_value_that_cannot_be_written_is_refused(project, env):
    """If it were only named, a host that lacks it would start the server with a default."""
    done = printed(project, "cursor", **env)
    assert (done.returncode, done.stdout, done.stderr.split(":")[0]) == (2, "", next(iter(env)))


@pytest.mark.parametrize(
    "store", ["a.db", "a.db/env=x", "sqlite:///a.db", "postgresql://db/a", "host=db"]
)
def test_a_store_is_the_same_from_any_folder(project, store):
    full = store.replace("a.db", str(project / "a.db"))
    assert entry_of(project, "codex", "--", f"--db={store}")["args"][-1] == f"--db={full}"
    assert entry_of(project, "codex", TOOLCAST_DB=store)["env"]["TOOLCAST_DB"] == full


def test_the_folder_of_the_usual_store_goes_along(project):
    assert entry_of(project, "codex", XDG_DATA_HOME="/data")["env"]["XDG_DATA_HOME"] == "/data"


def test_a_command_of_ones_own_and_a_url(project):
    entry = entry_of(project, "codex", "--", "bin/t", "--db", "a.db")
    assert [entry["command"], entry["args"][1]] == [str(project / n) for n in ("bin/t", "a.db")]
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
        ("codex", ["--", "--db", f"postgresql://me:{SECRET}@db/a"], "hold a secret"),
        ("codex", ["--", "--token", SECRET], "set TRACKER_TOKEN instead"),
        ("codex", ["--", "run", "-e", f"TRACKER_HOOK={SECRET}"], "hold a secret"),
        ("codex", ["--", "tracker-mcp", "--hook", SECRET], "hold a secret"),
        ("codex", ["--", "tracker-mcp", "--token", SECRET], "hold a secret"),
        ("cursor", ["--", "--folder", "${HOME}"], "which this host would expand"),
        ("codex", ["--", "--foldr", "a"], "unrecognized arguments"),
        ("codex", ["--", "--http", ":80"], "use --remote"),
        ("codex", ["--remote", f"https://example.com/mcp?key={SECRET}"], "hold a secret"),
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
