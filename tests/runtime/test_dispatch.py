import asyncio
import contextvars
import json
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support.specs import contract_of, dispatch, from_yaml, spec_of
from toolcast import runtime
from toolcast.emit.package import render_package
from toolcast.pipeline import import_package
from toolcast.runtime import Caller
from toolcast.runtime.backends.backend import Backend
from toolcast.runtime.backends.lifespan import Lifespan
from toolcast.runtime.calls.chain import compose
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.runtime.support import limits
from toolcast.runtime.support.errors import SetupError
from toolcast.runtime.support.version import RUNTIME_NEEDED, require_runtime
from toolcast.schema.limits import VIOLATIONS
from toolcast.schema.values import fingerprint
from toolcast.testing import Client


def test_defaults_are_applied_at_every_depth(client):
    assert client.call("echo", box={}) == {"count": 5, "box": {"size": 3}}


def test_a_whole_float_arrives_as_an_int(client):
    result = client.call("echo", count=5.0, ratio=2.0, box={"size": 4.0})
    assert json.dumps(result) == '{"count": 5, "ratio": 2.0, "box": {"size": 4}}'


def test_null_is_told_from_absent(client):
    assert client.call("echo", maybe=None) == {"count": 5, "maybe": None}
    assert client.call("echo") == {"count": 5}


def test_ignored_arguments_are_dropped(client):
    assert client.call("echo", toolCallId="x") == {"count": 5}


@pytest.mark.parametrize(
    ("sent", "received"),
    [
        ({"count": "12"}, {"count": 12}),
        ({"ratio": "0.25"}, {"ratio": 0.25}),
        ({"flag": "false"}, {"flag": False}),
        ({"tags": '["12"]'}, {"tags": ["12"]}),
        ({"box": '{"size": "7"}'}, {"box": {"size": 7}}),
        ({"count": None, "mode": None}, {}),
        ({"mode": "", "text": ""}, {"text": ""}),
        ({"count": "2", "text": "12", "maybe": None}, {"count": 2, "text": "12", "maybe": None}),
    ],
)
def test_a_failed_call_is_repaired(client, sent, received):
    assert client.call("echo", sent) == {"count": 5} | received


@pytest.mark.parametrize(
    "sent",
    [
        *({"count": value} for value in (True, "true", 2.5, "2.5", 51, "51", "012", "١٢", "null")),
        *({"ratio": value} for value in ("NaN", "1e400", "0.12345678901234567890123")),
        *({"flag": value} for value in (1, "1", "True")),
        *({"text": value} for value in (1.5, 12.0, True, 2**53, -(2**53))),
        {"tags": "x"},
        {"unknown": None},
    ],
)
def test_nothing_is_guessed_or_clamped(client, sent):
    assert client.error("echo", sent)["error"] == "INVALID_ARGUMENT"


def test_an_empty_string_means_absent_on_read_tools_only(client):
    assert client.error("echo_write", mode="")["violations"][0]["rule"] == "enum"
    assert client.call("echo_write", mode=None) == {"count": 5, "ignored_arguments": ["mode"]}


@pytest.mark.parametrize(
    ("field", "effect", "sent", "received"),
    [
        ({"enum": ["1", "2"]}, "write", 2, "2"),
        ({"enum": ["1.0", "1.10"]}, "write", 1.1, "1.10"),
        ({"enum": ["+1", "-1"]}, "write", 1, "+1"),
        ({"enum": ["true", "auto"]}, "write", True, "true"),
        ({"anyOf": [{"const": "007"}, {"type": "null"}]}, "write", 7, "007"),
        ({"enum": ["1", 1]}, "write", 1, 1),
        ({"enum": ["1", "01"]}, "read", 1, None),
        ({"enum": ["1", "2"]}, "read", True, None),
        ({"enum": ["1", "2"]}, "read", 3, None),
        ({"type": "string"}, "read", 40417, "40417"),
        ({"type": "array", "items": {"type": "string"}}, "read", [2**53 - 1], [str(2**53 - 1)]),
        ({"type": "string"}, "write", 40417, None),
        ({"type": ["string", "integer"], "maximum": 9}, "read", 10, None),
    ],
)
def test_text_that_a_host_made_a_number_is_restored_where_it_can_be_told(
    field, effect, sent, received
):
    contract = contract_of(spec_of({"t": {"effect": effect, "input": {"a": field}}}))
    reply = dispatch(contract, SimpleNamespace(t=lambda args, ctx: vars(args)), "t", {"a": sent})
    assert (reply.error, reply.body.get("a")) == (
        None if received else "INVALID_ARGUMENT",
        received,
    )


def test_repair_can_be_turned_off():
    spec = spec_of({"t": {"input": {"n": {"type": "integer"}}}}, server={"repair": False})
    assert dispatch(contract_of(spec), None, "t", {"n": "1"}).error == "INVALID_ARGUMENT"


def test_every_violation_is_listed_with_a_way_out(client):
    assert client.error("echo", box={"size": []}, mode="hgh", cuont=1) == {
        "success": False,
        "error": "INVALID_ARGUMENT",
        "tool": "lab_echo",
        "message": "box.size must be of type integer; got an array. See violations for 2 more.",
        "hint": "Correct the arguments as described and call again.",
        "retryable": False,
        "violations": [
            {
                "path": "/box/size",
                "rule": "type",
                "message": "box.size must be of type integer; got an array.",
            },
            {
                "path": "/mode",
                "rule": "enum",
                "message": 'mode must be one of "low", "high"; got "hgh".',
                "did_you_mean": "high",
            },
            {
                "path": "/cuont",
                "rule": "additionalProperties",
                "message": "cuont is not a known field; the fields are text, secret, count, doc, "
                "ratio, flag, mode, maybe, tags, either, box.",
                "did_you_mean": "count",
            },
        ],
    }


def test_a_field_reports_its_own_code_for_its_own_limit(client):
    assert client.error("echo", text="x" * 11)["error"] == "TOO_LONG"
    assert client.error("echo", text=[])["error"] == "INVALID_ARGUMENT"
    assert client.error("echo", text="x" * 11, count=0)["error"] == "INVALID_ARGUMENT"


def test_errors_stay_short_and_never_echo_untrusted_text(client):
    assert len(client.error("echo", tags=[[]] * 500)["violations"]) == VIOLATIONS
    assert len(json.dumps(client.error("echo", {"mode": "x" * 9000, "y" * 9000: 1}))) < 1000
    assert "12345" not in json.dumps(client.error("echo", secret=12345))


@pytest.mark.parametrize(("field", "path"), [("tags", "/tags/0"), ("either", "/either")])
def test_a_huge_argument_has_only_its_first_violation_sought(client, field, path):
    error = client.error("echo", {field: [{}] * 300_000})
    assert [violation["path"] for violation in error["violations"]] == [path]


def test_a_lone_surrogate_is_an_invalid_argument(lab, handlers):
    for arguments in ({"mode": "\ud800"}, {"\ud800": 1}):
        assert dispatch(lab.contract, handlers, "lab_echo", arguments).error == "INVALID_ARGUMENT"


@pytest.mark.parametrize("name", ["lab_ecko", "lab_shout", "shout"])
def test_an_unknown_or_removed_name_points_the_way(client, name):
    error = client.error(name)
    assert (error["error"], error["hint"]) == ("UNKNOWN_TOOL", "Use lab_echo.")


def test_scopes_are_checked_before_arguments(client):
    assert client.call("admin") == {"caller": "local", "scopes": ["admin"]}
    client.caller = Caller("guest")
    assert client.error("admin", nonsense=1)["error"] == "FORBIDDEN"


@pytest.mark.parametrize("tool", ["act", "act_async"])
@pytest.mark.parametrize(
    "fault",
    [
        *("crash", "exit", "interrupt", "cancelled", "timeout", "foreign"),
        *("nan", "surrogate", "cycle", "object", "undeclared", "mistyped", "decimal"),
    ],
)
def test_a_faulty_handler_costs_one_call_and_leaks_nothing(client, capsys, tool, fault):
    error = client.error(tool, do=fault)
    assert error["error"] == "INTERNAL_ERROR"
    assert "hunter2" not in json.dumps(error)
    logged = capsys.readouterr().err
    assert error["incident"] in logged
    assert "Traceback" in logged
    assert client.call(tool) == {"run": 2}


def test_declared_errors_carry_their_hint_and_wait(client):
    assert client.error("act", do="refuse")["hint"] == "Try lab_echo."
    busy = client.error("act", do="busy")
    assert (busy["retryable"], busy["retry_after_ms"]) == (True, 2000)


def test_a_result_over_the_budget_is_not_sent(client):
    assert client.error("act", do="huge")["error"] == "RESULT_TOO_LARGE"


@pytest.mark.parametrize(
    ("tool", "retryable"), [("act", False), ("act_async", False), ("peek", True)]
)
def test_a_timeout_is_retryable_only_where_repeating_is_safe(client, tool, retryable):
    error = client.error(tool, seconds=5)
    assert (error["error"], error["retryable"]) == ("TIMEOUT", retryable)


def test_a_worker_that_outlives_its_call_still_counts(lab, handlers, monkeypatch):
    monkeypatch.setattr(limits, "CALLS_IN_FLIGHT", 1)
    with Client(lab.contract, handlers) as client:
        client.error("act", seconds=30)
        assert client.error("echo")["error"] == "SERVER_UNAVAILABLE"


def test_plain_handlers_leave_the_event_loop_free(lab, handlers):
    async def race():
        dispatcher = Dispatcher(lab.contract, handlers)
        slow = asyncio.create_task(dispatcher.call("lab_wait_plain", {"seconds": 5}, Caller("a")))
        await asyncio.sleep(0.05)
        await dispatcher.call("lab_echo", None, Caller("a"))
        return slow.done()

    assert asyncio.run(race()) is False


def test_a_context_variable_reaches_a_plain_handler_and_stays_with_its_call():
    variable = contextvars.ContextVar("variable")

    def t(args, ctx):
        seen = variable.get()
        variable.set("changed by the handler")
        return {"seen": seen}

    with Client(contract_of(spec_of({"t": {}})), SimpleNamespace(t=t)) as client:
        for value in ("first", "second"):
            variable.set(value)
            assert client.call("t") == client.call("t") == {"seen": value}


def test_the_test_client_works_inside_a_running_loop(lab, handlers):
    async def where(args, ctx):
        return {"loop": id(asyncio.get_running_loop())}

    async def async_test():
        handlers.whoami, own = where, {"loop": id(asyncio.get_running_loop())}
        with Client(lab.contract, handlers) as client:
            assert client.call("act") == {"run": 1}
            assert client.error("act_async", seconds=5)["error"] == "TIMEOUT"
            assert client.call("whoami") != own == await client.call_async("whoami")

    asyncio.run(async_test())


def test_each_deadline_is_kept_whatever_the_order_of_the_calls(lab, handlers):
    async def together():
        dispatcher, caller = Dispatcher(lab.contract, handlers), Caller("a")
        patient = asyncio.create_task(dispatcher.call("lab_wait", {"seconds": 2}, caller))
        hasty = []
        for _ in range(3):
            await asyncio.sleep(0.1)
            hasty += [asyncio.create_task(dispatcher.call("lab_act_async", {"seconds": 9}, caller))]
        return [reply.error for reply in await asyncio.gather(patient, *hasty)]

    assert asyncio.run(together()) == [None, "TIMEOUT", "TIMEOUT", "TIMEOUT"]


def test_a_tool_pays_only_for_its_own_traits(lab, handlers):
    def steps(name):
        chain = compose(lab.contract.by_name[f"lab_{name}"], Dispatcher(lab.contract, handlers).app)
        found, run = [*chain.checks], chain.run
        while isinstance(run, partial):
            found, run = [*found, run.func], run.keywords["proceed"]
        return [step.__module__.rpartition(".")[2] for step in found]

    assert steps("echo") == ["arguments", "write_back", "execute"]
    assert steps("admin") == ["scopes", "arguments", "write_back", "execute"]
    assert steps("rows") == ["arguments", "paging", "write_back", "execute"]
    assert steps("limited") == ["arguments", "replay", "write_back", "rate_limit", "execute"]


def test_a_built_in_error_is_one_class_in_the_package_and_the_runtime():
    codes = ["NOT_FOUND", "FORBIDDEN", "INVALID_ARGUMENT", "NOT_IMPLEMENTED"]
    with import_package(render_package(spec_of({"t": {"errors": codes}}))) as contract:
        models = contract.tools[0].parse.__globals__["models"]
    for name in ("NotFoundError", "ForbiddenError", "InvalidArgumentError"):
        assert getattr(models, name) is getattr(runtime, name)
    assert models.NotImplementedError is runtime.UnimplementedError


def test_a_tool_with_no_output_schema_may_return_content(client):
    assert [block["type"] for block in client.call("blocks")] == ["text", "image"]


def test_a_mock_gives_the_first_example_result():
    examples = [{"arguments": {}}, {"arguments": {}, "result": {"n": 1}}]
    contract = contract_of(spec_of({"a": {"examples": examples}, "b": {}}))
    assert dispatch(contract, None, "a", None).body == {"n": 1}
    assert dispatch(contract, None, "b", None).error == "NOT_IMPLEMENTED"


def test_a_missing_or_wrongly_async_handler_stops_the_start(lab, handlers):
    handlers.echo, handlers.atomic = None, handlers.act_async
    with pytest.raises(SetupError, match=r"(?s)lab_echo has no handler.*atomic cannot be async"):
        Dispatcher(lab.contract, handlers)


def test_a_default_is_withheld_where_it_would_break_the_call():
    class Handlers:
        def t(self, args, ctx):
            return vars(args)

    schema = {
        "type": "object",
        "properties": {"a": {"default": 1, "type": "integer"}, "b": {"type": "integer"}},
        "not": {"required": ["a", "b"]},
    }
    schema["properties"]["bad"] = {"type": "integer", "default": "x"}
    contract = contract_of(spec_of({"t": {"input_schema": schema}}))
    alone = dispatch(contract, Handlers(), "t", {"z": 0}).body
    assert alone == {"a": 1, "b": None, "bad": None, "extra": {"z": 0}}
    assert dispatch(contract, Handlers(), "t", {"b": 2}).body["a"] is None


def test_fingerprints_follow_json_and_tell_large_integers_apart():
    assert fingerprint({"a": 1.0, "b": [2]}) == fingerprint({"b": [2.0], "a": 1})
    large = [2**53, 2**53 + 1, str(2**53), f"\0int:{2**53}"]
    assert len(set(map(fingerprint, large))) == len(large)


def test_the_runtime_is_as_new_as_its_generated_packages_need():
    require_runtime(RUNTIME_NEEDED, "x_contract")


def test_a_package_from_a_newer_toolcast_says_what_to_do():
    with pytest.raises(ImportError, match=r"x_contract needs toolcast 99.0 .* Upgrade toolcast"):
        require_runtime("99.0", "x_contract")


@pytest.mark.parametrize(
    "installed", ["0.2.0rc1", "0.2", "0.2.0.dev3+g1a2b", "0.2.0.post1", "0.10"]
)
def test_any_form_of_version_is_compared(monkeypatch, installed):
    monkeypatch.setattr("toolcast.runtime.support.version.VERSION", installed)
    for needed in ("0.1", "0.2", "0.2.0", "0.2.0a1"):
        require_runtime(needed, "x_contract")
    with pytest.raises(ImportError, match=r"needs toolcast 0\.11rc1"):
        require_runtime("0.11rc1", "x_contract")


def refusal_of(tool, arguments, handler=lambda args, ctx: {}, **more):
    contract = contract_of(spec_of({"it": from_yaml(tool), "find": {}}, **more))
    return dispatch(contract, SimpleNamespace(it=handler, find=handler), "it", arguments).body


@pytest.mark.parametrize(
    ("field", "value", "ending"),
    [
        ("{type: string, pattern: '^a_', examples: [a_1]}", "x", '^a_, like "a_1"; got "x".'),
        ("{type: string, pattern: '^a_'}", "x", '^a_; got "x".'),
        ("{type: string, format: date, examples: ['2026-01-31']}", "", '"2026-01-31"; got "".'),
        ("{type: array, items: {pattern: '^a_', examples: [a_1]}}", ["x"], '"a_1"; got "x".'),
        ("{type: string, pattern: '^a_', examples: [a_1], untrusted: true}", "x", 'like "a_1".'),
        ("{type: object, fields: {b: {default: 1}, c: {default: 1}}}", {"d": 1}, "are b, c."),
    ],
)
def test_an_error_shows_what_would_be_valid(field, value, ending):
    assert refusal_of(f"{{input: {{a: {field}}}}}", {"a": value})["message"].endswith(ending)


def test_the_valid_fields_are_listed_once():
    error = refusal_of("{input: {a: {default: 1}}}", {"x": 1, "y": 1})
    assert [each["message"] for each in error["violations"]] == [
        "x is not a known field; the fields are a.",
        "y is not a known field.",
    ]


def test_a_tool_may_have_a_hint_of_its_own():
    def handler(args, ctx):
        raise runtime.NotFoundError

    errors = {"NOT_FOUND": {"hint": "Look."}}
    assert refusal_of("{}", {}, handler, errors=errors)["hint"] == "Look."
    tool = "{hints: {NOT_FOUND: 'Use {find}.'}}"
    assert refusal_of(tool, {}, handler, errors=errors)["hint"] == "Use find."


def test_arguments_are_validated_once_for_each_request():
    tool = {"effect": "write", "confirm": "Sure?", "idempotency": {"key": "required"}}
    contract = contract_of(
        spec_of({"t": tool | {"input": {"n": {"type": "integer", "default": 1}}}})
    )
    checked, validated = contract.tools[0].input, []
    checked.accept({"idempotency_key": "a"})  # so that it is compiled
    accept = checked.accept
    checked.accept = lambda arguments: validated.append(arguments) or accept(arguments)

    async def around_call(call, proceed):
        return await proceed()

    handlers = SimpleNamespace(t=lambda args, ctx: {"n": args.n}, around_call=around_call)
    with Client(contract, handlers, answers={"confirm": True}) as client:
        assert client.call("t", idempotency_key="k") == {"n": 1}
    assert len(validated) == 2  # the request that asks, and the one that brings the answer


@pytest.mark.parametrize("failure", [ValueError, asyncio.CancelledError])
def test_a_back_end_that_fails_to_start_is_stopped_and_holds_nobody_up(failure):
    stopped = []

    class Failing(Backend):
        async def start(self):
            raise failure

        async def stop(self):
            stopped.append(True)

    with pytest.raises(failure):
        asyncio.run(asyncio.wait_for(Lifespan([Failing(None)]).enter(), 5))
    assert stopped == [True]
