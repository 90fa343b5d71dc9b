"""Validating the arguments, repairing them where that is safe, and saying what is wrong."""

import time
from collections.abc import Awaitable
from dataclasses import replace
from functools import cache
from typing import Any

from .....schema.documents import dotted
from .....schema.numbers import holds_long_number
from .....schema.validation import RepairPolicy, SchemaError
from .....schema.values import JsonObject, KeyPath
from .....schema.violations import (
    UnreadableError,
    Violation,
    declared_at,
    overlong_fractions,
    rounded_numbers,
)
from ....contract.tool import Tool
from ....support.errors import Refusal
from ....support.workers import in_thread
from ...call import Call
from .dropped import note_dropped

_policy = cache(RepairPolicy)  # there are only four, and making one for each call is slow


def check(call: Call) -> Awaitable[None] | None:
    tool, contract = call.tool, call.contract
    call.arguments = contract.without_ignored(tool, call.arguments)
    policy = _policy(contract.repair, tool.read_only)
    cost = tool.input.cost
    if cost.is_slow(call.request_info.size):
        return _check_elsewhere(call, policy)
    sent = call.arguments
    if tool.form:
        call.arguments = _read(tool, sent)
    began = time.thread_time() if cost.has_slow_rule else None
    try:
        parsed = tool.input.repair_and_parse(call.arguments, tool.parse, policy)
    except SchemaError as error:
        raise _refusal(tool, error.violations) from None
    finally:
        if began is not None:
            cost.record_time(time.thread_time() - began)
    _keep(call, sent, *parsed)
    return None


async def _check_elsewhere(call: Call, policy: RepairPolicy) -> None:
    """Validate in another process, so that slow arguments do not hold up other calls."""
    from .elsewhere import validate

    sent = call.arguments
    if call.tool.form:
        call.arguments = await in_thread(_read, call.tool, sent)
    verdict = await validate(call.tool.input, call.arguments, policy, call.owner)
    if isinstance(verdict, list):
        raise _refusal(call.tool, verdict)
    _keep(call, sent, verdict, call.tool.parse(verdict))


def _read(tool: Tool, sent: JsonObject) -> Any:
    """The arguments that those of a schema profile stand for."""
    assert tool.form
    try:
        return tool.form.read(sent)
    except UnreadableError as error:
        raise _refusal(tool, [error.violation]) from None


def _keep(call: Call, sent: JsonObject, arguments: JsonObject, typed: object) -> None:
    unrepaired = call.arguments
    call.set_valid_arguments(arguments, typed)
    try:
        if holds_long_number(arguments):
            _check_numbers(call, sent)
        if arguments is not unrepaired and not call.tool.read_only:
            note_dropped(call, unrepaired)
    except Refusal as refusal:
        if not call.is_keyed:
            raise
        call.refusal_if_new = refusal


def _check_numbers(call: Call, sent: JsonObject) -> None:
    """Only `sent` shows which numbers came as strings, which no host rounds."""
    tool, as_text = call.tool, call.request_info.given_as_text
    as_json = {name: value for name, value in sent.items() if name not in as_text}
    inexact = rounded_numbers(as_json) if tool.kind == "tool" else []  # the others get only text
    if not (tool.action and tool.action.keeps_long_fractions):  # a handler would get floats
        inexact += overlong_fractions(call.arguments)
    if inexact:
        raise _refusal(tool, inexact)


def _refusal(tool: Tool, violations: list[Violation]) -> Refusal:
    """The error for invalid arguments. A field's own code is used if all violations have it."""
    codes = {_code(tool, violation) for violation in violations}
    listed = [_without_untrusted_text(tool, violation).to_json() for violation in violations]
    message = listed[0]["message"]
    if len(listed) > 1:
        message += f" See violations for {len(listed) - 1} more."
    code = codes.pop() if len(codes) == 1 else "INVALID_ARGUMENT"
    return Refusal(code, message, violations=listed)


def _without_untrusted_text(tool: Tool, violation: Violation) -> Violation:
    """The violation without an untrusted field's value, and without its undeclared keys."""
    path = violation.path
    if not tool.untrusted_inputs or set(tool.untrusted_inputs).isdisjoint(_fields(path)):
        return violation
    steps = [
        step if isinstance(step, int) or step in declared_at(tool.input.shape, path[:n]) else "?"
        for n, step in enumerate(path)
    ]
    return replace(violation, path=tuple(steps), got="")


def _fields(path: KeyPath) -> list[str]:
    """The field at a path and those that hold it, innermost first."""
    general = ["*" if isinstance(step, int) else step for step in path]
    return [dotted(general[:length]) for length in range(len(path), 0, -1)]


def _code(tool: Tool, violation: Violation) -> str:
    for field in _fields(violation.path) if tool.field_errors else ():
        codes = tool.field_errors.get(field, {})
        if violation.rule in codes:
            return codes[violation.rule]
        # `*` stands for the field's limits, and not for its being absent, mistyped or rounded.
        if "*" in codes and violation.rule not in ("required", "type", "exact"):
            return codes["*"]
    return "INVALID_ARGUMENT"
