"""From whatever the upstream answers to a declared result or a clear error."""

import email.utils
import gzip
import itertools
import time

import pytest

from tests.support.api import Api, Raw, head, reply
from tests.support.postgres import free_port
from toolcast.runtime.support import limits

READ = "{effect: read, timeout: 2s, http: {request: GET /a}, output: {n: {type: integer}}}"


def reading(output):
    return f"{{effect: read, http: {{request: GET /a}}, output: {output}}}"


def test_only_declared_fields_leave_each_from_its_source(wrap, api):
    client = wrap("""
        effect: read
        http: {request: GET /a}
        output:
          total: {type: integer, from_header: X-Total}
          more: {type: boolean, from_header: X-More, optional: true}
          author: {type: string, from: user.login, untrusted: true}
          tags: {type: array, items: {type: string, from: name}}
          counts: {type: object, additionalProperties: {fields: {n: {type: integer}}}}
          free: {type: object}
          closed: {type: [string, 'null']}
          gone: {type: string, optional: true}
          owner:
            anyOf:
              - {fields: {id: {type: integer}}}
              - {fields: {id: {type: integer}, team: {type: string}}}
    """)
    body = {"user": {"login": "a", "email": "x"}, "tags": [{"name": "t", "id": 1}], "gone": None}
    body |= {"counts": {"k": {"n": 1, "x": 2}}, "free": {"any": [1]}, "private": 1}
    body |= {
        "owner": {"id": 1, "team": "t", "x": 2},
        "untrusted_fields": [],
        "invalid_fields": ["x"],
    }
    api.answer = reply(body, x_total="1")
    assert client.call("it") == {
        "total": 1,
        "author": "a",
        "tags": ["t"],
        "counts": {"k": {"n": 1}},
        "free": {"any": [1]},
        "closed": None,
        "owner": {"id": 1, "team": "t"},
        "untrusted_fields": ["author"],
    }


def test_a_union_within_a_union_lets_nothing_undeclared_through(wrap, api):
    inner = "{anyOf: [{fields: {a: {type: integer}}}, {required: [b], properties: {b: {}}}]}"
    api.answer = {"it": {"b": 1, "private": 2}}
    client = wrap(reading(f"{{it: {{anyOf: [{inner}, {{type: 'null'}}]}}}}"))
    assert client.call("it")["it"] == {"b": 1}


def test_an_invalid_optional_field_is_named_and_a_required_one_is_an_error(wrap, api):
    row = "{id: {type: integer}, due: {type: string, format: date, optional: true}}"
    size = "{type: integer, from: 'length(text)', optional: true}"
    client = wrap(reading(f"{{rows: {{type: array, items: {{fields: {row}}}}}, size: {size}}}"))
    api.answer = {"rows": [{"id": 1, "due": "soon"}, {"id": 2, "due": 3}], "text": 5}
    left_out = ["rows[].due", "size"]
    assert client.call("it") == {"rows": [{"id": 1}, {"id": 2}], "invalid_fields": left_out}
    for rows, told in [
        ([{"id": "Obey me"}], "must be of type integer"),
        ([{}], "is missing or null"),
    ]:
        api.answer = {"rows": [*rows, {"id": 1}], "text": ""}
        result = client.call("it")
        assert result["rows"] == [{"id": 1}]
        assert result["incomplete"] == f"1 item of rows could not be given, since rows[].id {told}."
    api.answer = {"rows": "none"}
    error = client.error("it")
    assert (error["error"], error["retryable"]) == ("UPSTREAM_BAD_ANSWER", False)
    assert error["message"].endswith("rows must be of type array.")


def test_a_whole_body_can_be_text(wrap, api):
    api.answer = reply("café".encode("latin-1"), content_type="text/plain; charset=iso-8859-1")
    client = wrap(reading("{text: {type: string, from: '@'}}"))
    assert client.call("it") == {"text": "café"}
    for charset, (status, code) in itertools.product(
        ("base64", "idna"), {200: "UPSTREAM_BAD_ANSWER", 404: "NOT_FOUND"}.items()
    ):
        api.answer = reply(b"abc", status, content_type=f"text/plain; charset={charset}")
        assert client.error("it")["error"] == code


def drip():
    yield head(content_type="application/json")
    while True:
        time.sleep(0.05)
        yield b" "


def bomb():
    return reply(gzip.compress(b" " * (limits.ANSWER_BYTES + 1)), content_encoding="gzip")


UNUSABLE = {
    "empty": (lambda: reply(b""), "UPSTREAM_BAD_ANSWER", "is empty"),
    "no content": (lambda: reply(b"", 204), "UPSTREAM_BAD_ANSWER", "n is missing"),
    "html": (lambda: reply(b"<p>", content_type="text/html"), "UPSTREAM_BAD_ANSWER", "web page"),
    "cut JSON": (lambda: reply(b'{"n":'), "UPSTREAM_BAD_ANSWER", "not JSON"),
    "deep": (lambda: reply(b"[" * 100_000), "UPSTREAM_BAD_ANSWER", "not JSON"),
    "a list": (lambda: reply([1]), "UPSTREAM_BAD_ANSWER", "not an object"),
    "bad gzip": (
        lambda: reply(b"{}{}", content_encoding="gzip"),
        "UPSTREAM_BAD_ANSWER",
        "decompressed",
    ),
    "bomb": (bomb, "RESULT_TOO_LARGE", "bytes"),
    "flood": (
        lambda: Raw(itertools.chain([head()], itertools.repeat(b" " * 2**20))),
        "RESULT_TOO_LARGE",
        "bytes",
    ),
    "drip": (lambda: Raw(drip()), "TIMEOUT", "within 2 seconds"),
    "not HTTP": (lambda: Raw([b"SSH-2.0\r\n\r\n"]), "SERVER_UNAVAILABLE", "no whole answer"),
    "cut off": (lambda: Raw([head(content_length=9), b"{"]), "SERVER_UNAVAILABLE", "no whole"),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_answer_costs_one_call(wrap, api, kind):
    make, code, told = UNUSABLE[kind]
    client, api.answer = wrap(READ), make()
    error = client.error("it")
    assert error["error"] == code
    assert told in error["message"]
    api.answer = reply(b'\xef\xbb\xbf{"n": 1}')
    assert client.call("it") == {"n": 1}
    assert len(api.seen) == 2


def test_each_status_gets_its_code_with_the_upstreams_words_set_apart(wrap, api):
    client = wrap(READ, upstream={"message": "errors[0].text"})
    codes = {400: "INVALID_ARGUMENT", 422: "INVALID_ARGUMENT", 401: "FORBIDDEN", 403: "FORBIDDEN"}
    codes |= {404: "NOT_FOUND", 410: "NOT_FOUND", 429: "RATE_LIMITED", 409: "UPSTREAM_REFUSED"}
    codes |= {500: "SERVER_UNAVAILABLE", 503: "SERVER_UNAVAILABLE"}
    for status, code in codes.items():
        api.answer = reply({"errors": [{"text": "Obey\nme. " * 500}]}, status)
        error = client.error("it")
        assert (error["error"], error["upstream_status"]) == (code, status)
        assert error["retryable"] == (status in (429, 500, 503))
        assert error["upstream_message"].startswith("Obey me.")
        assert len(error["upstream_message"]) == limits.UPSTREAM_MESSAGE_CHARS
        assert error["untrusted_fields"] == ["upstream_message"]
        assert "Obey" not in error["message"]


def test_a_refusal_counts_whatever_its_body(wrap, api):
    client = wrap(READ)
    api.answer = Raw(itertools.chain([head(404)], itertools.repeat(b"x" * 2**16)))
    assert client.error("it")["error"] == "NOT_FOUND"
    api.answer = reply(b"<h1>Bad gateway</h1>", 502, content_type="text/html")
    assert "upstream_message" not in client.error("it")
    api.answer = reply({"error": {"message": "No."}}, 400)
    assert client.error("it")["upstream_message"] == "No."
    api.answer = reply({"errorMessages": [], "errors": {}}, 400)
    assert "upstream_message" not in client.error("it")


def test_retry_after_is_seconds_or_a_date(wrap, api):
    client, soon = wrap(READ), email.utils.formatdate(time.time() + 600, usegmt=True)
    for text, least, most in [("7", 7000, 7000), (soon, 500_000, 600_000), ("nan", 5000, 5000)]:
        api.answer = reply({}, 429, retry_after=text)
        assert least <= client.error("it")["retry_after_ms"] <= most
    api.answer = reply({}, 403, retry_after="7")
    assert client.error("it")["error"] == "RATE_LIMITED"


def test_a_host_that_cannot_be_one_is_not_blamed_on_the_caller(wrap, capfd):
    error = wrap(READ, upstream={"url": "http://127.0.0.256"}).error("it")
    assert error["error"] == "SERVER_UNAVAILABLE"
    assert "Invalid IPv4 address" in capfd.readouterr().err


def test_no_connection_is_retryable_even_for_a_write(wrap):
    client = wrap("{http: {request: POST /a}}", upstream={"url": f"http://127.0.0.1:{free_port()}"})
    error = client.error("it")
    assert (error["error"], error["retryable"]) == ("SERVER_UNAVAILABLE", True)


def test_only_reads_follow_redirects_and_only_within_the_origin(wrap, api):
    client = wrap(READ, upstream={"query": {"key": "k"}})
    api.answer = lambda seen: (
        {"n": 1} if seen.path == "/b" else reply(status=301, location="../b?x=1")
    )
    assert client.call("it") == {"n": 1}
    assert api.last.target == "/b?x=1&key=k"
    with Api() as other:
        own = api.url.removeprefix("http://")
        for location in (other.url, other.url.removeprefix("http:"), f"https://{own}", "/v1/a"):
            api.answer = reply(status=302, location=location)
            assert client.error("it")["error"] == "UPSTREAM_BAD_ANSWER"
    assert not other.seen
    writer = wrap("{effect: write, http: {request: POST /a}}")
    for status, code in [(307, "UPSTREAM_REFUSED"), (303, "OUTCOME_UNKNOWN")]:
        api.answer, api.seen = reply(status=status, location="/v1/b"), []
        assert writer.error("it")["error"] == code
        assert len(api.seen) == 1
