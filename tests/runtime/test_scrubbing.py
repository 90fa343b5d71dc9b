"""Secrets and arguments reach no log or report."""

import json
import re
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient

from tests.support.processes import call, toolcast
from tests.support.specs import contract_of, spec_of
from toolcast.runtime import Caller, asgi_app
from toolcast.runtime.support.scrubbing import scrub, scrub_command
from toolcast.testing import Client

TOOL = {"effect": "write", "input": {"text": {"type": "string"}, "more": {"optional": True}}}


def grouped(text):
    raise ExceptionGroup("both", [KeyError(text), ValueError(f"line\n{text}")])


def chained(text):
    try:
        int(text)
    except ValueError as error:
        error.add_note(text)
        raise RuntimeError(text.upper().encode()) from error


@pytest.mark.parametrize("fail", [int, {}.__getitem__, grouped, chained])
@pytest.mark.parametrize("text", ["zebra", "my\nzebra", "é-zebra'\"", "zebra" * 100])
def test_an_exception_does_not_quote_an_argument(capsys, fail, text):
    handlers = SimpleNamespace(it=lambda args, ctx: fail(args.text))
    with Client(contract_of(spec_of({"it": TOOL})), handlers) as client:
        incident = client.error("it", text=text)["incident"]
    log = capsys.readouterr().err
    assert "zebra" not in log.lower()
    assert all(each in log for each in (incident, "Error: ", "REDACTED", "fail(args.text)"))


@pytest.mark.parametrize("text", ["bob@ex.io", "10.20.30.40", "Ann Lee", "p@s$w0r-d!x", "7"])
def test_nor_one_of_short_words(capsys, text):
    handlers = SimpleNamespace(it=lambda args, ctx: {}[args.text])
    with Client(contract_of(spec_of({"it": TOOL})), handlers) as client:
        client.error("it", text=text)
    assert re.search(r"\nKeyError: '(REDACTED\W)+\n", capsys.readouterr().err)


def test_with_large_arguments_only_the_kind_of_exception_is_logged(capsys):
    handlers = SimpleNamespace(it=lambda args, ctx: int(args.text))
    with Client(contract_of(spec_of({"it": TOOL})), handlers) as client:
        client.error("it", text="://:" * 500_000)
    assert capsys.readouterr().err.endswith("\nValueError: REDACTED\n")


def test_nor_a_number_or_a_key_within_one(capsys):
    def it(args, ctx):
        raise ValueError(f"cannot use {args.more} as text")

    with Client(contract_of(spec_of({"it": TOOL})), SimpleNamespace(it=it)) as client:
        client.error("it", text="as you see", more={"zebra": [731]})
    assert "cannot use {'REDACTED': [REDACTED]} as text" in capsys.readouterr().err


def test_a_database_error_names_its_constraint_and_quotes_no_row(cluster, capsys):
    other = "stored"  # a traceback shows the lines of `it`

    def it(args, ctx):
        ctx.db.execute("CREATE TABLE t (a text, b bytea, c int CONSTRAINT positive CHECK (c > 0))")
        ctx.db.execute("INSERT INTO t VALUES (:a, :b, 0)", {"a": other, "b": args.text.encode()})

    contract = contract_of(spec_of({"it": TOOL}))
    with Client(contract, SimpleNamespace(it=it), db=cluster.new_database()) as client:
        client.error("it", text="zebra")
    log = capsys.readouterr().err
    assert 'violates check constraint "positive"' in log
    assert not any(each in log for each in (other, "zebra", b"zebra".hex()))


def test_neither_a_token_nor_a_control_character_reaches_the_log(capsys):
    controls = "\x1b\x7f\x9b\u202e"

    def verify(token, ctx):
        return Caller(f"a{controls}") if token == "good" else {}[token + controls]

    def it(args, ctx):
        raise ValueError(ctx.caller + '\n{"forged": "line"}')

    handlers = SimpleNamespace(it=it, verify_bearer_token=verify)
    web = TestClient(asgi_app(contract_of(spec_of({"it": TOOL})), handlers), "http://localhost")
    for token, name in (("zebra.x9", "it"), ("good", "it"), ("good", controls)):
        headers = {"Authorization": f"Bearer {token}"}
        web.post("/mcp", json=call(name, {"text": "t"}), headers=headers)
    log = capsys.readouterr().err
    assert "KeyError" in log
    assert not any(each in log for each in ("zebra", '\n{"forged"', *controls))
    assert json.loads(log.splitlines()[-1])["caller"] == f"a{controls}"


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://u:{}@db/notes",
        "postgresql://me@corp:{}@db/notes",
        "host=db password=a&{}",
        "server --pass {}",
        "Cookie: a=1; b={}",
        "apikey: {}",
        "redis://:a@b/{}@db",
        "https://{}@git.example/a",
        "https://a.example/?a=1&access_token={}&b=2",
        "host=db password = 'a {}' user=u",
        "Server=db;Pwd={};",
        "env GITHUB_TOKEN={} server",
        "server --api-key {} --port 1",
        "server --client-secret={}",
        "--header 'Authorization: Bearer {}'",
        "--header X-Api-Key:{}",
        '--config {{"apiKey": "{}"}}',
    ],
)
def test_a_credential_is_known_by_its_form(text):
    scrubbed = scrub(text.format("zebra"))
    assert "zebra" not in scrubbed
    assert scrubbed.startswith(text[:5])


@pytest.mark.parametrize(
    "text",
    ["http://127.0.0.1:80/@a/b and a@b.example", "refused a token: it expired", "--auth --port 1"],
)
def test_other_text_is_left_alone(text):
    assert scrub(text) == text


@pytest.mark.parametrize(
    "arguments",
    [["--db", "host=h password='a zebra'"], ["--password", "it's zebra"], ["API_KEY=a zebra"]],
)
def test_a_command_is_scrubbed_before_it_is_quoted(arguments):
    assert re.fullmatch(
        "run .*REDACTED'? --port 1", scrub_command(["run", *arguments, "--port", "1"])
    )


@pytest.mark.parametrize("format", ["html", "json", "markdown", "terminal"])
def test_a_report_does_not_hold_the_servers_password(lab, format):
    command = (*lab.command, "--db", "postgresql://u:zebra@127.0.0.1:1/db")
    report = toolcast("audit", "--format", format, "--", "env", "KEY=zebra", *command, env=lab.env)
    assert "lab" in report.stdout
    assert "zebra" not in report.stdout + report.stderr
    assert "REDACTED" in report.stdout or format in ("markdown", "terminal")


def test_nor_does_the_message_about_a_server_that_fails():
    failed = toolcast("audit", "--", "sh", "-c", 'echo "$0" >&2', "mysql://u:zebra@db")
    assert "stderr ends: mysql://u:REDACTED@db" in failed.stderr
    assert "zebra" not in failed.stderr
