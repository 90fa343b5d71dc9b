"""Rules of criterion J on what reaches the model. preview/hosts.toml says what each host shows."""

import re
from collections.abc import Iterator
from typing import Any

from ..preview import HOSTS, Host
from ..preview.losses import dropped, hidden_constraints
from ..preview.steps import LeftOutError, Rewritten, rewrite, unshared
from ..schema.documents import DEFINITIONS, known_formats, subschemas
from ..schema.values import JsonObject, cut
from ..schema.wording import missing_words, unsaid
from ..spec import ToolSpec
from .rule import Check, Criterion, Subject, unreadable

_FIELDS_NAMED = 4
_WORDS_CHARS = 60
# Validation libraries give every integer the bounds of its machine type, which no call comes near.
_MACHINE_BOUND = 2**31 - 1
_ROOMY_LENGTH = 200
_EXAMPLE = re.compile(r"\be\.g\.|\bsuch as\b|\bexamples?\b", re.IGNORECASE)


def _hosts(audited: str) -> list[Host]:
    return [host for host in HOSTS.values() if audited in host.audited]


def _schemas(listed: JsonObject) -> Iterator[tuple[Host, Rewritten]]:
    for host in _hosts("schema"):
        try:
            yield host, rewrite(listed, host.schema)
        except LeftOutError:
            continue  # `host-limit` reports the tuples that cause this


def _some(fields: list[str]) -> str:
    more = f" and {len(fields) - _FIELDS_NAMED} more" if fields[_FIELDS_NAMED:] else ""
    return ", ".join(fields[:_FIELDS_NAMED]) + more


@Criterion.J.tool_rule(
    "tools say their constraints in words",
    "tools have constraints that a host hides",
    severity="warning",
    impact="misleads",
    hint="Say each in the field's description, or declare the input as fields, and toolcast will.",
    list_hint="Say each in the field's description too, as in `1 to 50; default 20.`",
    bad="{input: null, input_schema: {type: object, properties: "
    "{limit: {type: integer, maximum: 50, description: How many.}}}}",
    good="{input: null, input_schema: {type: object, properties: "
    "{limit: {type: integer, maximum: 50, description: At most 50.}}}}",
)
def hidden_constraint(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Codex drops bounds, patterns, formats and defaults from a schema, so a model learns of them
    only from words or from a failed call. A hidden default, a bound that no sensible value
    breaks, or a pattern whose field gives an example, counts as style."""
    listed = tool.published_input
    for host, (shown, _) in _schemas(listed):
        fields = hidden_constraints(_without_idle_defaults(listed), shown, tool.description or "")
        hidden, grave = [], []
        for name, field in fields:
            if words := "; ".join(missing_words(_without_idle_keywords(field))):
                hidden.append(f"{name} ({cut(words, _WORDS_CHARS)})")
                grave += hidden[-1:] if _may_fail_a_call(field) else []
        named = list(dict.fromkeys([*grave, *hidden]))
        yield Check(
            not hidden,
            f"{host.title} hides what only the schema says of {_some(named)}",
            impact="misleads" if grave else "style",
            share=len(grave or hidden) / max(1, len(fields) - 1, len(hidden)),
        )


def _without_idle_defaults(listed: JsonObject) -> JsonObject:
    """A copy in which no required field has a default, since a valid call never gets it."""
    schema = unshared(listed)
    for _, node in subschemas(schema):
        for name in node.get("required", ()):
            if isinstance(field := node.get("properties", {}).get(name), dict):
                field.pop("default", None)
    return schema


def _without_idle_keywords(field: JsonObject) -> JsonObject:
    for _, node in subschemas(field):
        for keyword in [keyword for keyword in node if _is_idle(keyword, node[keyword])]:
            del node[keyword]
    return field


def _is_idle(keyword: str, value: Any) -> bool:
    """Whether a model would lose nothing without this keyword."""
    match keyword:
        case "minimum" | "maximum":
            return bool(abs(value) >= _MACHINE_BOUND)
        case "format":  # nothing enforces an unknown one
            return value not in known_formats()
        case "default" | "not":  # it assumes an empty default, and zod's `not: {}` means optional
            return not value
    return False


def _may_fail_a_call(field: JsonObject) -> bool:
    """Whether a model that does not know a field's constraints is likely to break one."""
    text = field.get("description", "")
    return any(
        not _is_easily_kept(keyword, node[keyword], text)
        for at, node in subschemas(field)
        if {"properties", *DEFINITIONS}.isdisjoint(at)
        for keyword in unsaid(node | {"description": text})
    )


def _is_easily_kept(keyword: str, value: Any, description: str) -> bool:
    match keyword:
        case "minimum" | "exclusiveMinimum" | "minLength" | "minProperties":
            return bool(value <= 1)
        case "maxLength":
            return bool(value >= _ROOMY_LENGTH)
        case "pattern" | "format":
            return bool(_EXAMPLE.search(description))
    return keyword in ("default", "uniqueItems")


@Criterion.J.server_rule(
    "schemas and texts reach the model whole",
    "schemas or texts are cut by a host",
    severity="warning",
    impact="misleads",
    hint="Give every field a type. Split a tool that has a large schema, or shorten its words.",
    bad="{input: null, input_schema: {type: object, properties: {to: {description: Where.}}}}",
    good="{input: null, input_schema: {type: object, properties: "
    "{to: {type: string, description: Where.}}}}",
)
def host_cut(subject: Subject) -> Iterator[Check]:
    """Codex drops every description of a schema that is over 5,000 bytes, and that of a field with
    no type. Some hosts cut the end off a long description, or off a server's instructions, which
    counts as style."""
    shorten = "Shorten it, and put what matters first."
    if instructions := subject.spec.instructions:
        cuts = [
            f"the instructions are {excess} by {host.title}"
            for host in _hosts("instructions")
            if (excess := host.instructions.excess(instructions))
        ]
        yield Check(not cuts, "; ".join(cuts), impact="style", hint=shorten)
    for tool in subject.spec.tools:
        losses, share = _lost_descriptions(tool.published_input)
        cuts = [
            f"the description is {excess} by {host.title}"
            for host in _hosts("description")
            if (excess := host.description.excess(tool.description or ""))
        ]
        if losses:
            yield Check(False, "; ".join([*losses, *cuts]), tool=tool.name, share=share)
        else:
            yield Check(not cuts, "; ".join(cuts), tool=tool.name, impact="style", hint=shorten)
    yield from unreadable(subject.spec)


def _lost_descriptions(listed: JsonObject) -> tuple[list[str], float]:
    """What hosts take from an input schema, and from what share of its descriptions."""
    losses, share = [], 0.0
    for host, (shown, shrinking) in _schemas(listed):
        lost = dropped(listed, shown)
        bare = [name for name in lost if "description" in lost[name]]
        if shrinking:
            losses.append(f"in {host.title}, {shrinking}")
            share = 1
        elif bare:
            losses.append(
                f"{host.title} drops the description of {_some(bare)}, for want of a type"
            )
            described = sum("description" in node for _, node in subschemas(listed))
            share = max(share, len(bare) / described)
    return losses, share
