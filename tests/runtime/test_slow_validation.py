"""Arguments that are large are validated in another process, with the same outcome."""

import math
import sys
from pathlib import Path

import pytest

from tests.support.processes import Stdio, body, call, request, with_limits
from tests.support.specs import eventually
from toolcast.schema import limits
from toolcast.schema.costs import Cost

PADDING = {"long": "a1" * 2000}


def only_violation(error):
    (violation,) = error["violations"]
    return violation["path"], violation["rule"], violation["message"]


def test_sizes_are_checked_before_a_slow_pattern(stdio):
    for length in (90_000, 900_000):
        error = stdio.call("lab_picky", {"short": "a" * length})
        assert only_violation(error)[:2] == ("/short", "maxLength")


@pytest.mark.skipif(sys.platform != "linux", reason="lists child processes")
def test_small_arguments_that_prove_slow_move_to_the_process_too(lab):
    with Stdio(*lab.command, env=lab.env) as server:
        children = Path(f"/proc/{server.process.pid}/task").glob

        def has_helper(arguments):
            assert server.call("lab_picky", arguments)
            return any(file.read_text() for file in children("*/children"))

        assert not any(has_helper({"short": "a1"}) for _ in range(3))
        eventually(lambda: has_helper({"short": "a" * 1800}))


def test_text_that_the_engine_gives_up_on_is_refused_by_a_named_limit(stdio):
    *_, message = only_violation(stdio.call("lab_picky", {"plain": "a" * 1_100_000}))
    assert message.endswith("its pattern within the limit of 1,000,000 steps.")


@pytest.mark.parametrize(
    "arguments",
    [{"long": "a" * 1_000_000}, {"numbers": [10**30 + n for n in range(50_000)]}],
)
def test_slow_arguments_meet_a_limit_and_stall_no_other_call(lab, arguments):
    with Stdio(*with_limits("lab_contract", VALIDATION_SECONDS=2), env=lab.env) as server:
        server.send(call("lab_picky", arguments, "slow"))
        assert server.ask(request("ping", "quick"))["id"] == "quick"
        assert "the limit of 2 s" in only_violation(body(server.receive()))[2]
        assert server.call("lab_picky", PADDING)["length"] == 4000


@pytest.mark.parametrize(
    "arguments",
    [{}, {"numbers": [1.0, 10**30]}, {"numbers": "[1, 2]"}, {"numbers": [1, 1], "shrot": "a1"}],
)
def test_size_makes_no_difference_to_defaults_repairs_or_errors(stdio, arguments):
    small, large = (stdio.call("lab_picky", arguments | more) for more in ({}, PADDING))
    assert small | {"length": 0} == large | {"length": 0}


@pytest.mark.parametrize(
    ("field", "size"),
    [
        ({"type": "string", "pattern": "^[a-z]+$", "maxLength": 9}, math.inf),
        ({"items": {"minimum": 1}}, limits.MANY_VALUES_BYTES),
        ({"items": {"multipleOf": 0.01}}, limits.SLOW_RULE_BYTES),
        ({"anyOf": [{"pattern": r"(a)\1"}]}, limits.SLOW_RULE_BYTES),
        ({"patternProperties": {"(?<!a)b": {}}}, limits.SLOW_RULE_BYTES),
    ],
)
def test_only_a_schema_that_can_be_slow_needs_the_process(field, size):
    assert Cost({"properties": {"a": field}, "additionalProperties": False}).slow_from == size
