"""Settings, and handlers that are given them or have a lifespan, in real server processes."""

import asyncio
import contextlib
import dataclasses
import json
import re
import signal
import sys

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from tests.support.processes import Http, Stdio, body, call, run, script
from tests.support.specs import contract_of, eventually, generate
from toolcast.runtime import asgi_app
from toolcast.runtime.app.config import Config
from toolcast.runtime.app.flags import own_flags
from toolcast.runtime.support import limits
from toolcast.runtime.support.errors import SetupError
from toolcast.spec import parse_spec
from toolcast.testing import Client

SPEC = parse_spec("""
format: 1
server: {name: demo, version: '1', contract: report, handlers: 'tools:made', token_env: CALLER}
config:
  url: {type: string, format: uri, description: Where it runs (100% of it).}
  token: {type: string, secret: true, minLength: 4, description: An access token.}
  workers: {type: integer, minimum: 1, default: 4, env: JOBS}
  dry_run: {type: boolean, default: false}
  mode: {type: string, enum: [fast, safe], optional: true}
  ports: {type: array, items: {type: integer}, optional: true}
upstream: {url: '{url}/v1', headers: {Authorization: 'Bearer {token}'}}
tools:
  show:
    effect: read
    input: {seconds: {type: number, default: 0}}
    examples: [{arguments: {}, result: {mock: true}}]
  ping: {effect: read, http: {request: GET /ping}}
""")
HANDLERS = """
import asyncio, contextlib, dataclasses, os, sys
from demo_contract import interface, models
from toolcast.runtime import AsyncContext, Caller, Context, JsonObject

def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)

class Bare(interface.Handlers):
    async def show(self, args: models.ShowArgs, ctx: AsyncContext[models.Config]) -> JsonObject:
        say("called")
        await asyncio.sleep(args.seconds)
        if ctx.config.workers > 99:
            return {"plain": (await ctx.upstream.get("/{a}", a=ctx.config.url)).json()}
        return dataclasses.asdict(ctx.config) | {"token": len(ctx.config.token)}

class Plain(Bare):
    def __init__(self, config: models.Config) -> None:
        assert config.url
    def __enter__(self) -> None:
        say("entered")
    def __exit__(self, *_: object) -> None:
        say("left")

class Guarded(Bare):
    def verify_bearer_token(self, token: str, ctx: Context[models.Config]) -> Caller | None:
        return Caller("me") if token == ctx.config.token else None

@contextlib.asynccontextmanager
async def managed(*, config: models.Config):  # type: ignore[no-untyped-def]
    async with asyncio.TaskGroup():
        say("entered")
        yield Guarded() if config.mode == "safe" else Bare()
    say("left")

async def awaited(config: models.Config) -> Plain:
    await asyncio.sleep(0)
    return Plain(config)

async def failing() -> None:
    raise ValueError("no luck")

def undecorated():  # type: ignore[no-untyped-def]
    yield Bare()

made = globals()[os.environ.get("KIND", "Bare")]
"""
COMMAND = (sys.executable, "-m", "demo_contract")
NEEDED = {"DEMO_URL": "http://127.0.0.1:1", "DEMO_TOKEN": "12345678"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    generate(SPEC, folder)
    (folder / "tools.py").write_text(HANDLERS)
    return folder


@pytest.fixture(scope="module")
def contract():
    return contract_of(SPEC)


def test_a_flag_wins_over_a_variable_and_that_over_the_default(project):
    env = NEEDED | {"JOBS": "8", "DEMO_MODE": "", "DEMO_PORTS": "80, 443", "DEMO_DRY_RUN": "no"}
    with Stdio(
        *COMMAND, "--url", "http://127.0.0.1:2", "--dry-run", cwd=project, env=env
    ) as server:
        assert server.call("show") == {
            "url": "http://127.0.0.1:2",
            "token": 8,
            "workers": 8,
            "dry_run": True,
            "mode": None,
            "ports": [80, 443],
        }


def test_one_message_names_every_missing_or_bad_setting(project):
    env = {"JOBS": "0", "DEMO_PORTS": "80,x", "DEMO_TOKEN": "pw1"}
    done = run(*COMMAND, "--mode", "quick", cwd=project, env=env, input="")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines() == [
        "demo: these settings are missing or wrong:",
        "  url (--url or DEMO_URL) is missing. Where it runs (100% of it).",
        "  token (DEMO_TOKEN or DEMO_TOKEN_FILE) must have at least 4 characters",
        "  workers (--workers or JOBS) must be at least 1",
        '  mode (--mode or DEMO_MODE) must be one of "fast", "safe"',
        "  ports (--ports or DEMO_PORTS) is invalid: [1] must be of type integer.",
    ]


def test_help_lists_the_settings_and_the_mock_needs_none(project):
    text = " ".join(run(*COMMAND, "--help", cwd=project).stdout.split())
    assert "--url URL Where it runs (100% of it). Required. [$DEMO_URL]" in text
    assert "--workers WORKERS Default: 4. [$JOBS]" in text
    assert "DEMO_TOKEN, or a file named by DEMO_TOKEN_FILE: An access token." in text
    assert "--token" not in text
    with Stdio(*COMMAND, "--mock", cwd=project) as server:
        assert server.call("show") == {"mock": True}


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"\xef\xbb\xbfsecret\r\n", None),
        ("secret".encode("utf-16"), "not UTF-8"),
        (b"\n", "empty"),
        ("secret\u200b".encode(), "invisible character"),
        (b"x" * (limits.SECRET_FILE_CHARS + 1), "over 65536"),
        (b"secret\nmore", "line break"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_secret_can_come_from_a_file(contract, tmp_path, content, problem):
    file = tmp_path / "token"
    if content:
        file.write_bytes(content)
    env = NEEDED | {"DEMO_TOKEN": "", "DEMO_TOKEN_FILE": str(file)}
    if problem:
        with pytest.raises(SetupError, match=problem):
            Config.read(contract, env)
    else:
        assert Config.read(contract, env).typed.token == "secret"
        with pytest.raises(SetupError, match="both"):
            Config.read(contract, env | NEEDED)


@pytest.mark.parametrize(
    "url",
    ["ftp://a", "localhost:3000", "http://me:pw@a", "http://a?b", "http://a:x", "http://a\udcff"],
)
def test_a_url_that_cannot_be_a_base_stops_the_start(contract, url):
    with pytest.raises(SetupError, match="DEMO_URL") as raised:
        Config.read(contract, NEEDED | {"DEMO_URL": url})
    assert url not in str(raised.value)


def test_the_config_is_frozen_and_its_repr_has_no_secret(contract):
    config = Config.read(contract, NEEDED).typed
    assert "127.0.0.1" in repr(config) and "12345678" not in repr(config)
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.workers = 1


@pytest.mark.xdist_group("mypy")
def test_settings_and_requests_are_typed(project):
    def complaints(code):
        return run(script("mypy"), "--strict", "-c", code, cwd=project).stdout

    assert run(script("mypy"), "--strict", ".", cwd=project).returncode == 0
    assert run(script("ruff"), "check", "--isolated", "demo_contract", cwd=project).returncode == 0
    wrong = HANDLERS.replace("ctx.config.workers", "ctx.config.threads")
    assert '"Config" has no attribute "threads"' in complaints(wrong)
    forgetful = HANDLERS.replace('return {"plain": (await ', "(").replace(").json()}", ")")
    assert "[unused-coroutine]" in complaints(forgetful)
    as_if_plain = forgetful.replace("ctx: AsyncContext", "ctx: Context")
    assert "[override]" in complaints(as_if_plain)


@pytest.mark.parametrize("kind", ["Plain", "managed", "awaited"])
@pytest.mark.parametrize("transport", [Stdio, Http])
def test_a_lifespan_starts_before_the_first_call_and_ends_after_the_last(project, kind, transport):
    with transport(*COMMAND, cwd=project, env=NEEDED | {"KIND": kind}) as server:
        if transport is Stdio:
            server.send(call("show", {"seconds": 0.3}))
            eventually(lambda: "called" in server.stderr)
        else:
            server.call("show")
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 0
        lines = [
            json.loads(each).get("outcome") if "{" in each else each
            for each in server.stderr.splitlines()
        ]
    assert [line for line in lines if line] == ["entered", "called", "OK", "left"]


def test_a_verifier_that_a_lifespan_yields_guards_both_transports(project):
    env = NEEDED | {"KIND": "managed", "DEMO_MODE": "safe"}
    with Stdio(*COMMAND, cwd=project, env=env | {"CALLER": "wrong"}) as server:
        assert server.call("show")["error"] == "FORBIDDEN"
    with Http(*COMMAND, cwd=project, env=env) as server:
        assert server.post(call("show")).status_code == 401
        assert server.call("show", token="12345678")["mode"] == "safe"


@pytest.mark.parametrize(
    ("kind", "flags", "told"),
    [
        ("failing", [], "cannot load the handlers tools:made: no luck"),
        ("undecorated", [], "yields, so it needs @contextlib.contextmanager"),
        ("managed", ["--http", "0.0.0.0:0"], "entered\nleft\ndemo: 0.0.0.0 is reachable"),
    ],
)
def test_a_start_that_fails_says_why_and_leaves_what_it_entered(project, kind, flags, told):
    done = run(*COMMAND, *flags, cwd=project, env=NEEDED | {"KIND": kind}, input="")
    assert done.returncode == 2
    assert told in done.stderr


@pytest.fixture
def recorded():
    """Handlers with a lifespan, and the loops on which each of their steps ran."""
    loops = []

    class Tools:
        async def show(self, args, ctx):
            loops.append(asyncio.get_running_loop())
            return {"workers": ctx.config.workers}

    @contextlib.asynccontextmanager
    async def managed():
        loops.append(asyncio.get_running_loop())
        yield Tools()
        loops.append(asyncio.get_running_loop())

    return managed(), loops


SETTINGS = {"url": "http://127.0.0.1:1", "token": "12345678", "workers": 2}


@pytest.mark.parametrize("is_mounted", [False, True])
def test_an_asgi_app_enters_the_lifespan_with_or_without_events(contract, recorded, is_mounted):
    app = asgi_app(contract, recorded[0], config=SETTINGS)
    app = Starlette(routes=[Mount("/", app)]) if is_mounted else app
    with TestClient(app, base_url="http://127.0.0.1") as client:
        assert body(client.post("/mcp", json=call("show")).json()) == {"workers": 2}
    assert recorded[1] == recorded[1][:1] * 3


def test_an_asgi_app_that_starts_twice_never_calls_handlers_that_have_left(contract):
    class Tools:
        async def __aenter__(self):
            self.is_open = True

        async def __aexit__(self, *_):
            self.is_open = False

        def show(self, args, ctx):
            return {"open": self.is_open}

    app = asgi_app(contract, Tools(), config=SETTINGS)
    for _ in range(2):
        with TestClient(app, base_url="http://127.0.0.1") as client:
            assert body(client.post("/mcp", json=call("show")).json()) == {"open": True}


def test_handlers_that_prove_incomplete_once_entered_are_left_before_the_error(contract):
    left = []

    @contextlib.asynccontextmanager
    async def managed():
        yield object()
        await asyncio.sleep(0.01)
        left.append(True)

    with Client(contract, managed(), config=SETTINGS) as client:
        with pytest.raises(SetupError, match="show"):
            client.call("show")
        assert left


@pytest.mark.parametrize("is_async", [False, True])
def test_the_test_client_takes_settings_and_runs_the_lifespan(contract, recorded, is_async):
    client = Client(contract, recorded[0], config=SETTINGS)

    async def use():
        async with client:
            return await client.call_async("show")

    with client:
        assert (asyncio.run(use()) if is_async else client.call("show")) == {"workers": 2}
    assert recorded[1] == recorded[1][:1] * 3


def test_the_flags_that_no_setting_can_take_are_those_of_every_server(project):
    shown = set(re.findall(r"--[a-z-]+", run(*COMMAND, "--help", cwd=project).stdout))
    shown |= {"--toolsets", "--skip-confirmation"}  # which show only where they would do something
    assert shown - {"--url", "--workers", "--dry-run", "--mode", "--ports"} == own_flags()


def test_the_test_client_never_reads_the_environment(contract, monkeypatch):
    monkeypatch.setenv("DEMO_TOKEN", "a real one")
    with pytest.raises(SetupError, match=r"token .* is missing(.|\n)*wokers is not a setting"):
        Client(contract, object(), config={"url": "http://127.0.0.1:1", "wokers": 1})
