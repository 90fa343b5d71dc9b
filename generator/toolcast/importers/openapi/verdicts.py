"""Finds the fields with which an API refuses under a status of success."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from ...runtime.backends.http.doubts import REFUSAL_FLAGS
from .loose import UnsupportedError
from .operation import Operation
from .outputs import Outputs, jmespath_step
from .schemas import Schema


def verdicts_of(operations: Iterable[Operation], outputs: Outputs) -> list[str]:
    """The flags with which an API refuses under a 200: its successes may only have them true."""
    votes = Counter[str]()
    for operation in operations:
        with suppress(UnsupportedError, RecursionError):
            schema = outputs.json_of(operation.answer()) or Schema()
            for name in schema.properties.keys() & REFUSAL_FLAGS:
                votes[name] += 1 if _is_always_true(schema, name, outputs) else -1
    return [name for name in REFUSAL_FLAGS if votes[name] > 0]


def refusal(verdicts: Iterable[str]) -> str:
    """The `failed` of an upstream that has these verdicts."""
    return " || ".join(f"{jmespath_step(name)} == `false`" for name in verdicts)


def _is_always_true(schema: Schema, name: str, outputs: Outputs) -> bool:
    flag = outputs.read(schema.properties[name])
    return flag.types == ("boolean",) and flag.keywords.get("enum") == [True]


def signs_of_refusal(schema: Schema, outputs: Outputs) -> list[str]:
    """The fields of an answer that the runtime would take for a refusal, were they not declared."""
    members = schema.properties if schema.types == ("object",) else {}
    flags = [
        name
        for name in REFUSAL_FLAGS
        if name in members
        and {"boolean", "string"} & set(outputs.read(members[name]).types or ["boolean"])
    ]
    return flags + (["errors"] if {"data", "errors"} <= members.keys() else [])
