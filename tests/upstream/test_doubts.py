"""A 2xx answer whose body speaks against success is never a plain success."""

from types import SimpleNamespace

import pytest

from tests.support.api import reply
from toolcast.runtime import NotFoundError

ID = "{id: {type: integer, optional: true}}"
RECIPE = {"failed": "errors && !data"}
SLACK = {"failed": "ok == `false`"}
NO = [{"message": "No access"}]
REFUSALS = [
    {"ok": False, "error": "No access"},
    {"success": False, "message": "No access", "ssn": ["123"]},
    {"data": {"pay": None}, "errors": NO},
    {"data": {"account": {"pay": None}}, "errors": NO},
]


def reader(output=ID, more=""):
    return f"{{effect: read, http: {{request: POST /a}}, output: {output}{more}}}"


def writer(output=ID, http="http: {request: POST /a},"):
    return f"{{effect: write, idempotency: {{key: required}}, {http} output: {output}}}"


@pytest.mark.parametrize("upstream", [{}, RECIPE])
def test_a_read_fails_and_a_write_is_unknown_and_keeps_its_key(wrap, api, upstream):
    reading, writing = wrap(reader(), upstream=upstream), wrap(writer(), upstream=upstream)
    for key, api.answer in enumerate(REFUSALS):
        error = reading.error("it")
        assert (error["error"], error["upstream_message"]) == ("UPSTREAM_REFUSED", "No access")
        first, again = (writing.error("it", idempotency_key=str(key)) for _ in "ab")
        assert (first["error"], first["upstream_message"]) == ("OUTCOME_UNKNOWN", "No access")
        assert (again, len(api.seen)) == (first, 2 * key + 2)


def test_an_observer_is_shown_a_refusal_as_one(wrap, api):
    api.answer, seen = REFUSALS[0], []
    for client in (wrap(reader()), wrap(reader(), upstream=SLACK)):
        client._accounts["default"].pool.observer = lambda _, answer: seen.append(answer.is_success)
        client.error("it")
    assert seen == [False, False]


def test_errors_without_any_data_count_too(wrap, api):
    api.answer = {"errors": NO}
    assert wrap(reader()).error("it")["error"] == "UPSTREAM_REFUSED"


def test_a_read_with_some_data_is_incomplete_and_the_words_are_untrusted(wrap, api):
    api.answer = {"data": {"name": "Ann", "pay": None}, "errors": NO}
    result = wrap(reader("{name: {type: string, from: data.name, untrusted: true}}")).call("it")
    assert "errors" in result.pop("incomplete")
    untrusted = ["name", "upstream_message"]
    assert result == {"name": "Ann", "upstream_message": "No access", "untrusted_fields": untrusted}
    assert wrap(writer()).error("it", idempotency_key="k")["error"] == "OUTCOME_UNKNOWN"


def test_only_a_field_that_is_declared_by_name_shows_it(wrap, api):
    api.answer = {"ok": False, "id": 1}
    assert wrap(reader("{ok: {type: boolean}}")).call("it") == {"ok": False}
    assert wrap(reader("{up: {type: boolean, from: ok}}")).call("it") == {"up": False}
    assert wrap(reader(), upstream={"failed": False}).call("it") == {"id": 1}
    for output in ("{all: {from: '@'}}", "{ok: {type: integer, from: id}}"):
        assert wrap(reader(output)).error("it")["error"] == "UPSTREAM_REFUSED"


@pytest.mark.parametrize(
    "body", [{"errors": [], "data": 1}, {"errors": ["a"], "id": 1}, {"ok": 0}, {"a": {"ok": False}}]
)
def test_what_only_looks_like_evidence_is_none(wrap, api, body):
    api.answer = body | {"id": 1}
    assert wrap(reader()).call("it") == {"id": 1}


def test_a_body_that_failed_cannot_read_is_no_success(wrap, api):
    client = wrap("{effect: write, http: {request: POST /a}}", upstream=SLACK)
    for api.answer in (
        reply(b"No access"),
        reply(b'{"ok": fal'),
        reply(b"x", content_encoding="br"),
    ):
        assert client.error("it")["error"] == "OUTCOME_UNKNOWN"
    api.answer = reply(b'{"ok": false, "error": "No", "echo": "\\ud83d"}')
    assert client.error("it")["error"] == "UPSTREAM_REFUSED"
    for api.answer in (reply(b"", 204), reply(b"", 201)):
        assert client.call("it") == {"success": True}


def test_a_function_in_failed_may_miss_its_field_but_not_misread_it(wrap, api):
    client, api.answer = wrap(reader(), upstream={"failed": "length(faults) > `0`"}), {"id": 1}
    assert client.call("it") == {"id": 1}
    api.answer = {"id": 1, "faults": 3}
    assert client.error("it")["error"] == "UPSTREAM_BAD_ANSWER"


@pytest.mark.parametrize("upstream", [{}, SLACK])
def test_a_downloaded_file_is_no_evidence(wrap, api, upstream):
    client = wrap("{effect: read, http: {request: GET /a}, content: {text: {}}}", upstream=upstream)
    report = b'{"success": false}'
    attached = {"content_type": "application/json", "content_disposition": "attachment"}
    for body, headers in [(report, attached), (report, {}), (b"a,b", {"content_type": "text/csv"})]:
        api.answer = reply(body, **headers)
        assert client.call("it") == [{"type": "text", "text": body.decode()}]
    api.answer = REFUSALS[0]
    assert client.error("it")["error"] == "UPSTREAM_REFUSED"


def handled(wrap, function, output=ID):
    return wrap(writer(output, http=""), SimpleNamespace(it=function))


@pytest.mark.parametrize("read", [lambda body: {}, lambda body: {"id": body["id"]}])
def test_a_handler_that_takes_a_refused_write_for_done_gives_no_success(wrap, api, read):
    api.answer = REFUSALS[0]
    client = handled(wrap, lambda args, ctx: read(ctx.upstream.post("/a").json()))
    for _ in "ab":
        error = client.error("it", idempotency_key="k")
        assert (error["error"], error["upstream_message"]) == ("OUTCOME_UNKNOWN", "No access")
    assert len(api.seen) == 1


def test_a_handler_may_raise_its_own_error_or_pass_the_flag_on(wrap, api):
    def looks(args, ctx):
        if not ctx.upstream.post("/a").json()["success"]:
            raise NotFoundError

    def says(success):
        return lambda args, ctx: ctx.upstream.post("/a") and {"success": success}

    api.answer, flag, key = REFUSALS[1], "{success: {type: boolean}}", {"idempotency_key": "k"}
    assert handled(wrap, looks).error("it", key)["error"] == "NOT_FOUND"
    assert handled(wrap, says(False), flag).call("it", key) == {"success": False}
    assert handled(wrap, says(True), flag).error("it", key)["error"] == "OUTCOME_UNKNOWN"


@pytest.mark.parametrize("label", ["application/json", "text/html"])
def test_a_handlers_refused_read_adds_to_its_own_reasons(wrap, api, label):
    def handler(args, ctx):
        ctx.incomplete("The archive is off.")
        return {"id": ctx.upstream.get("/a").json().get("id", 0)}

    api.answer = reply(REFUSALS[0], content_type=label)
    result = handled(wrap, handler).call("it", idempotency_key="k")
    assert result["incomplete"].startswith("The archive is off. The API answered with `ok: false`")
    assert result["upstream_message"] == "No access"
