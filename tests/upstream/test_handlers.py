"""`ctx.upstream`, and handlers' results under `undeclared_output: drop`."""

import asyncio
import datetime
from types import SimpleNamespace

import pytest

from tests.support.api import Raw, reply
from toolcast.runtime import NotFoundError, OutcomeUnknownError, Page, ToolError, UpstreamError

KEYED = "{effect: write, idempotency: {key: required}, errors: [BUSY, BAD_TOKEN]}"
ERRORS = {
    "BUSY": {"when": "w", "hint": "h", "retryable": True},
    "BAD_TOKEN": {"when": "w", "hint": "h", "no_effect": True},
}


class BusyError(ToolError):
    code = "BUSY"


class BadTokenError(ToolError):
    code = "BAD_TOKEN"


def handled(function):
    return SimpleNamespace(it=function)


def plain(args, ctx):
    return ctx.upstream.get("/a/{name}", name="x/y", query={"n": [1, 2], "no": None}).json()


async def awaited(args, ctx):
    return (await ctx.upstream.get("/a/{name}", name="x/y", query={"n": [1, 2]})).json()


async def on_a_thread(args, ctx):
    return await asyncio.to_thread(plain, args, ctx)


def on_a_loop_of_its_own(args, ctx):
    return asyncio.run(awaited(args, ctx))


@pytest.mark.parametrize("handler", [plain, awaited, on_a_thread, on_a_loop_of_its_own])
def test_it_works_in_plain_and_async_handlers(wrap, api, handler):
    client, api.answer = wrap("{effect: read}", handled(handler)), {"n": 1}
    assert client.call("it") == {"n": 1}
    assert api.last.target == "/v1/a/x%2Fy?n=1&n=2"
    api.answer = reply({"message": "Gone."}, 404)
    error = client.error("it")
    assert (error["error"], error["upstream_message"]) == ("NOT_FOUND", "Gone.")


def test_a_handler_can_catch_a_refusal_and_go_on(wrap, api):
    def find_or_make(args, ctx):
        try:
            return ctx.upstream.get("/a").json()
        except NotFoundError as error:
            assert isinstance(error, UpstreamError) and error.status == 404
            return ctx.upstream.post("/a", json={"on": datetime.date(2026, 1, 2)}).json()

    api.answer = lambda seen: seen.json if seen.body else reply({}, 404)
    client = wrap(KEYED, handled(find_or_make), errors=ERRORS)
    assert client.call("it", idempotency_key="k") == {"on": "2026-01-02"}


def posts_twice(args, ctx):
    ctx.upstream.post("/first")
    return ctx.upstream.post("/second").json()


def calls_a_loss(error):
    def handler(args, ctx):
        try:
            ctx.upstream.post("/lost")
        except UpstreamError:
            raise error from None

    return handler


@pytest.mark.parametrize(
    ("handler", "second"),
    [
        (posts_twice, 429),
        (posts_twice, 400),
        (calls_a_loss(BusyError), None),
        (calls_a_loss(BadTokenError), None),
    ],
)
def test_after_a_write_no_error_invites_a_repeat_or_denies_it(wrap, api, handler, second):
    api.answer = lambda seen: {"/v1/first": {}, "/v1/lost": Raw()}.get(seen.path, reply({}, second))
    client = wrap(KEYED, handled(handler), errors=ERRORS)
    assert {client.error("it", idempotency_key="k")["error"] for _ in range(2)} == {
        "OUTCOME_UNKNOWN"
    }
    assert len({seen.path for seen in api.seen}) == len(api.seen)


def test_a_failed_read_before_any_write_leaves_the_key_free(wrap, api):
    client, api.answer = wrap(KEYED, handled(plain), errors=ERRORS), reply({}, 500)
    assert client.error("it", idempotency_key="k")["error"] == "SERVER_UNAVAILABLE"
    api.answer = {"n": 1}
    assert client.call("it", idempotency_key="k") == {"n": 1}


@pytest.mark.parametrize(("error", "runs"), [(BadTokenError, 2), (OutcomeUnknownError, 1)])
def test_a_declared_error_decides_whether_its_key_runs_again(wrap, db, error, runs):
    ran = []

    def handler(args, ctx):
        ran.append(1)
        raise error

    client = wrap(KEYED, handled(handler), errors=ERRORS, db=db)
    assert {client.error("it", idempotency_key="k")["error"] for _ in range(2)} == {error.code}
    assert len(ran) == runs


@pytest.mark.parametrize(
    ("tool", "send", "logged"),
    [
        ("{effect: read}", lambda up: up.delete("/a"), "cannot send a DELETE"),
        (
            "{effect: write, idempotency: {key: optional, transactional: true}}",
            lambda up: up.post("/a"),
            "no rollback undoes a POST",
        ),
        ("{effect: read}", lambda up: up.get("/a/../b"), "takes a path"),
        ("{effect: read}", lambda up: up.get("/a?b=1"), "takes a path"),
        ("{effect: read}", lambda up: up.get("/a", params={}), "nor one of query, headers"),
    ],
)
def test_a_request_that_would_break_the_contract_is_not_sent(wrap, api, capfd, tool, send, logged):
    client = wrap(tool, handled(lambda args, ctx: send(ctx.upstream)))
    assert client.error("it")["error"] == "INTERNAL_ERROR"
    assert logged in capfd.readouterr().err
    assert not api.seen


def test_a_handlers_result_can_be_cut_down_to_what_is_declared(wrap, api):
    row = "{id: {type: integer}, note: {type: string, optional: true, untrusted: true}}"
    tool = f"{{effect: read, output: {{rows: {{type: array, items: {{fields: {row}}}}}}}}}"
    api.answer = {"rows": [{"id": 1, "note": None, "x": 1}, {"id": 2, "note": [5]}], "y": 1}
    assert wrap(tool, handled(plain)).error("it")["error"] == "INTERNAL_ERROR"
    client = wrap(tool, handled(plain), server={"undeclared_output": "drop"})
    marks = {"untrusted_fields": ["rows[].note"], "invalid_fields": ["rows[].note"]}
    assert client.call("it") == {"rows": [{"id": 1}, {"id": 2}], **marks}
    api.answer = {"rows": [{"id": 1, "x": float("nan")}], "y": "\ud83d"}
    assert client.call("it")["rows"] == [{"id": 1}]
    api.answer = {}
    assert "rows is missing" in client.error("it")["message"]


def test_a_write_that_starts_after_the_handler_has_failed_is_not_sent(wrap, api):
    late = []

    async def post_later(ctx):
        await asyncio.sleep(0.05)
        await ctx.upstream.post("/late")

    async def handler(args, ctx):
        if late:
            return {"refused": repr((await asyncio.gather(*late, return_exceptions=True))[0])}
        late.append(asyncio.create_task(post_later(ctx)))
        await ctx.upstream.get("/missing")

    client, api.answer = wrap(KEYED, handled(handler), errors=ERRORS), reply({}, 404)
    assert client.error("it", idempotency_key="k")["error"] == "NOT_FOUND"
    assert "after its handler had ended" in client.call("it", idempotency_key="k")["refused"]
    assert [seen.path for seen in api.seen] == ["/v1/missing"]


@pytest.mark.parametrize(
    ("asks", "code"), [(False, "INTERNAL_ERROR"), (True, "UPSTREAM_BAD_ANSWER")]
)
def test_a_result_that_cannot_be_cut_down_does_not_free_the_key(wrap, asks, code):
    ran = []

    def handler(args, ctx):
        ran.append(asks and ctx.upstream.get("/a"))
        return {}

    tool = "{effect: write, idempotency: {key: required}, output: {n: {type: integer}}}"
    client = wrap(tool, handled(handler), server={"undeclared_output": "drop"})
    assert client.error("it", idempotency_key="k")["error"] == code
    client.error("it", idempotency_key="k")
    assert len(ran) == 1


async def forgets(args, ctx):
    ctx.upstream.post("/a")
    return {}


async def leaves_a_task(args, ctx):
    task = asyncio.create_task(ctx.upstream.post("/a"))
    await asyncio.sleep(0)
    return {"done": task.done()}


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("handler", [forgets, leaves_a_task])
def test_a_write_that_is_not_awaited_is_no_success(wrap, api, handler):
    client = wrap(KEYED, handled(handler), errors=ERRORS)
    errors = [client.error("it", idempotency_key="k")["error"] for _ in range(2)]
    assert errors == ["INTERNAL_ERROR", "OUTCOME_UNKNOWN"]


def test_a_handler_can_say_that_its_result_is_incomplete(wrap):
    def handler(args, ctx):
        if args.limit == 40:  # this run is over the budget, and what it says must not stay
            ctx.incomplete("Too early.")
        elif not ctx.position:
            ctx.incomplete("The archive did not answer.")
        return Page({"rows": ["x" * 10] * args.limit}, (ctx.position or 0) + args.limit)

    tool = "{effect: read, max_result_chars: 300, paginate: {items: rows}, output: %s}"
    client = wrap(tool % "{rows: {type: array}}", handled(handler))
    first = client.call("it", limit=40)
    assert first["incomplete"] == "The archive did not answer."
    assert "incomplete" not in client.call("it", limit=40, cursor=first["next_cursor"])
