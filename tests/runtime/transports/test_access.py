"""Who may reach a server, however it is started and wherever its options come from."""

import contextlib
import sys

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from tests.support.identity import GUID
from tests.support.processes import Http, body, call, request, run
from toolcast.runtime import Caller, Jwt, asgi_app
from toolcast.runtime.support.errors import SetupError

PUBLIC = "https://notes.example/mcp"
LISTING = request("tools/list")
SERVE = (
    "import sys; from lab_contract.registry import CONTRACT; from toolcast.runtime import serve; "
    "flags = sys.argv[1:]; del sys.argv[1:]; serve(CONTRACT, flags)"
)


@pytest.fixture(params=["command line", "serve", "asgi_app"])
def way(request):
    return request.param


@pytest.fixture(params=["given", "variables"])
def start(request, way, lab, monkeypatch):
    """Starts the lab with these options, and gives a client. Raises SetupError if it refuses."""
    with contextlib.ExitStack() as stack:

        def started(allow_anonymous=False, **options):
            if request.param == "variables":
                for name in list(options):
                    monkeypatch.setenv(f"TOOLCAST_{name.upper()}", str(options.pop(name)))
            if way == "asgi_app":
                if "jwt_issuer" in options:
                    issuer, audience = options.pop("jwt_issuer"), options.pop("jwt_audience")
                    options["jwt"] = Jwt(None, issuer, audience)
                app = asgi_app(lab.contract, allow_anonymous=allow_anonymous, **options)
                return TestClient(app, "http://localhost")
            flags = ["--allow-anonymous"] * allow_anonymous
            for name, value in options.items():
                flags += ["--" + name.replace("_", "-"), *([] if value is True else [value])]
            command = (sys.executable, "-c", SERVE) if way == "serve" else lab.command
            try:
                return stack.enter_context(Http(*command, *flags, env=lab.env)).client
            except AssertionError as ended:  # its message is what the server printed
                assert "Traceback" not in str(ended)
                raise SetupError(str(ended)) from None

        yield started


def test_a_public_url_needs_tokens_or_the_switch(start):
    with pytest.raises(SetupError, match=r"notes\.example is reachable.*--allow-anonymous"):
        start(public_url=PUBLIC)
    web = start(public_url=PUBLIC, allow_anonymous=True)
    through_proxy = {"Host": "notes.example", "X-Forwarded-For": "203.0.113.7"}
    who = web.post("/mcp", json=call("lab_whoami"), headers=through_proxy)
    assert body(who.json())["caller"] == "anonymous"


def test_every_option_is_read(start, provider, tmp_path):
    store = tmp_path / "chosen.db"
    jwt = {"jwt_issuer": provider.issuer, "jwt_audience": GUID}
    web = start(public_url=PUBLIC, read_only=True, db=str(store), **jwt)
    refused = web.post("/mcp", json=LISTING)
    assert refused.status_code == 401
    assert "https://notes.example/" in refused.headers["WWW-Authenticate"]
    web.headers["Authorization"] = f"Bearer {provider.token()}"
    assert body(web.post("/mcp", json=call("lab_once")).json())["error"] == "UNKNOWN_TOOL"
    assert "error" not in body(web.post("/mcp", json=call("lab_marks")).json())
    assert store.exists()


@pytest.mark.parametrize(
    "flags",
    [["--http", "0.0.0.0:0"], ["--http", "127.0.0.1:0", "--mock", "--allow-host", "notes.example"]],
)
def test_a_flag_that_invites_others_stops_the_start(lab, flags):
    refused = run(*lab.command, *flags, env=lab.env, timeout=60)
    assert (refused.returncode, "--allow-anonymous" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    "options",
    [
        {"hosts": ["localhost", "notes.example:8443"]},
        {"hosts": "notes.example"},
        {"hosts": ["*"]},
        {"hosts": ["localhost.example"]},
        {"hosts": ["[2001:db8::1]"]},
        {"origins": ["null"]},
    ],
)
def test_an_argument_that_invites_others_needs_the_switch(lab, options):
    with pytest.raises(SetupError, match="allow_anonymous=True"):
        asgi_app(lab.contract, **options)
    web = TestClient(asgi_app(lab.contract, allow_anonymous=True, **options), "http://localhost")
    assert web.post("/mcp", json=LISTING).status_code == 200


def test_local_names_and_a_named_origin_need_no_switch(lab):
    hosts = ["testserver", "localhost:*", "notes.localhost", "127.0.0.2", "[::1]:8000"]
    app = asgi_app(
        lab.contract, hosts=hosts, origins=["https://app.example"], public_url="http://localhost:1"
    )
    web = TestClient(Starlette(routes=[Mount("/notes", app)]))
    assert web.post("/notes/mcp", json=LISTING).status_code == 200


@pytest.mark.parametrize(
    ("scope", "headers", "is_local"),
    [
        ({}, {"Forwarded": "for=203.0.113.7"}, False),
        ({}, {"X-Forwarded-Proto": "https"}, False),
        ({}, {"X-Real-IP": "203.0.113.7"}, False),
        ({}, {"Via": "1.1 proxy"}, False),
        ({"http_version": "1.0"}, {}, False),
        ({"client": ("203.0.113.7", 1)}, {}, False),
        ({"client": ("::ffff:203.0.113.7", 1)}, {}, False),
        ({"client": None, "server": ("203.0.113.1", 80)}, {}, False),
        ({"client": ("::ffff:127.0.0.1", 1), "server": ("::1", 80)}, {}, True),
        ({"client": None, "server": ("/run/notes.sock", None)}, {}, True),
    ],
)
def test_a_request_from_elsewhere_needs_a_token_or_the_switch(
    lab, monkeypatch, scope, headers, is_local
):
    def statuses(**options):
        app = asgi_app(lab.contract, **options)

        async def made_up(given, receive, send):
            await app(given | scope, receive, send)

        web = TestClient(made_up, "http://localhost", headers=headers)
        web.headers["Authorization"] = "Bearer root"
        assert web.get("/healthz").status_code == 200
        return {web.post("/mcp", json=LISTING).status_code, web.get("/v1/echo/a").status_code}

    assert statuses() == {200 if is_local else 403}
    assert statuses(allow_anonymous=True) == {200}
    monkeypatch.setenv("LAB_AUTH", "1")
    assert statuses() == {200}


@contextlib.asynccontextmanager
async def entered(lab):
    yield lab.handlers()


@pytest.mark.parametrize(
    ("checks_tokens", "jwt", "status", "logged"),
    [
        ("", None, 503, "allow_anonymous=True"),
        ("1", None, 401, "FORBIDDEN"),
        ("1", Jwt(None, "https://id.example", GUID), 503, "verify_bearer_token"),
    ],
)
def test_a_mounted_app_is_checked_once_its_handlers_are_known(
    lab, monkeypatch, capsys, checks_tokens, jwt, status, logged
):
    monkeypatch.setenv("LAB_AUTH", checks_tokens)
    app = asgi_app(lab.contract, entered(lab), hosts=["notes.example"], jwt=jwt)
    with TestClient(Starlette(routes=[Mount("/", app)]), "http://notes.example") as web:
        assert [web.post("/mcp", json=LISTING).status_code for _ in range(2)] == [status] * 2
    assert logged in capsys.readouterr().err


def test_an_app_that_gets_lifespan_events_fails_to_start(lab):
    app = asgi_app(lab.contract, entered(lab), hosts=["notes.example"])
    with pytest.raises(SetupError, match="allow_anonymous=True"), TestClient(app):
        pass


def test_a_verifier_that_handlers_gain_when_entered_is_used(lab):
    class Late(lab.handlers, contextlib.nullcontext):
        async def __aenter__(self):
            self.verify_bearer_token = lambda token, ctx: None

    with TestClient(asgi_app(lab.contract, Late()), "http://localhost") as web:
        assert web.post("/mcp", json=LISTING).status_code == 401


def test_jwts_cannot_take_the_place_of_the_handlers_check(lab, monkeypatch):
    monkeypatch.setenv("LAB_AUTH", "1")
    with pytest.raises(SetupError, match="verify_bearer_token"):
        asgi_app(lab.contract, jwt=Jwt(None, "https://id.example", GUID))


def test_jwts_over_stdio_need_a_variable_for_the_token(studio):
    flags = ("--jwt-issuer", "https://id.example", "--jwt-audience", GUID)
    refused = run(*studio.command, *flags, env=studio.env, input="", timeout=60)
    assert (refused.returncode, "server.token_env" in refused.stderr) == (2, True)


@pytest.mark.parametrize(("scopes", "status"), [("not_admin", "FORBIDDEN"), ("a admin", None)])
def test_scopes_given_as_one_string_are_words(lab, scopes, status):
    handlers = lab.handlers()
    handlers.verify_bearer_token = lambda token, ctx: Caller("ann", scopes)
    web = TestClient(asgi_app(lab.contract, handlers), "http://localhost")
    answer = web.post("/mcp", json=call("lab_admin"), headers={"Authorization": "Bearer any"})
    assert body(answer.json()).get("error") == status
