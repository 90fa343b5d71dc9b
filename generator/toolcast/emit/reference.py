"""What those who call a server read: `TOOLS.md`, and the error codes in `tools.json`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from ..runtime.contract.names import KEY_FIELD, KEY_PLACEHOLDER
from ..runtime.contract.own_tools import effect_of
from ..runtime.support.errors import BUILT_IN
from ..schema.collecting import grouped
from ..schema.documents import dotted
from ..schema.hidden import escape_hidden
from ..schema.samples import NOTHING, sample
from ..schema.shape import Shape
from ..schema.values import JsonObject, KeyPath, dumps
from ..spec import Spec, ToolSpec
from ..spec.model import ResourceSpec
from ..spec.sections.describe import possible_errors
from .render import render


@dataclass(frozen=True)
class FieldRow:
    path: str
    type: str
    is_required: bool
    """Whether the object that holds it must have it."""
    description: str
    choices: list[str]


@dataclass(frozen=True)
class Section:
    """One tool, resource or prompt."""

    tool: ToolSpec
    uri: str | None
    effect: str
    retry: str
    arguments: list[FieldRow]
    result: list[FieldRow]
    errors: list[str]
    call: str | None
    """An example's arguments as JSON. None if there is none, and none could be made up."""
    is_made_up: bool
    answer: str | None
    """That example's result as JSON, if it has one."""


def tools_md(spec: Spec, notice: str) -> str:
    kinds = {"Tools": spec.all_tools, "Resources": spec.resources, "Prompts": spec.prompts}
    return render(
        "package/TOOLS.md",
        spec=spec,
        notice=notice,
        kinds={title: list(map(_section, each)) for title, each in kinds.items() if each},
        errors={code: spec.error(code) for code in error_codes(spec)},
        headers=[name for name in spec.caller_headers if name != "authorization"],
    )


def error_codes(spec: Spec) -> list[str]:
    """The codes that a server declares, and then the built-in ones that it may give."""
    possible = {code for each in spec.callables for code in possible_errors(each)}
    built_in = (code for code in BUILT_IN if code in possible or code == "UNKNOWN_TOOL")
    return list(dict.fromkeys([*spec.errors, *built_in]))


def errors_json(spec: Spec) -> JsonObject:
    """Each code's meaning, and under `tools` those that declare it."""
    users = grouped((code, each.label) for each in spec.callables for code in each.errors)
    return {
        code: {"when": info.when, "hint": info.hint, "retryable": info.retryable}
        | ({"tools": users[code]} if code in users else {})
        for code, info in ((code, spec.error(code)) for code in error_codes(spec))
    }


def how_often(tool: ToolSpec) -> str:
    """How often the action of a call with a key happens, even if the server crashes."""
    if tool.action and tool.action.is_one_transaction:
        return "exactly once on PostgreSQL, at most once on SQLite"
    return "exactly once in the store" if tool.is_transactional else "at most once"


def _section(tool: ToolSpec) -> Section:
    # Only tools publish these, and a resource's `output` is what its JSON holds.
    result = tool.published.get("outputSchema") or (tool.output and tool.output.schema)
    example = tool.examples[0] if tool.examples else None
    arguments = example.arguments if example else sample(tool.input.shape)
    if arguments is not NOTHING and tool.idempotency and KEY_FIELD in arguments:
        arguments = arguments | {KEY_FIELD: KEY_PLACEHOLDER}
    return Section(
        tool=tool,
        uri=tool.uri if isinstance(tool, ResourceSpec) else None,
        effect=effect_of(tool),
        retry=_retry(tool),
        arguments=list(_rows(Shape(tool.input.worded))),
        result=list(_rows(Shape(result))) if result else [],
        errors=possible_errors(tool),
        call=None if arguments is NOTHING else _json(arguments),
        is_made_up=example is None,
        answer=_json(example.result) if example and example.result is not None else None,
    )


def _retry(tool: ToolSpec) -> str:
    if tool.idempotency:
        return f"Send the same {KEY_FIELD} and arguments. The action happens {how_often(tool)}."
    if tool.is_idempotent:
        return "Safe to repeat."
    return "A second call may act again, so check first whether the first took effect."


def _rows(root: Shape) -> Iterator[FieldRow]:
    """A row for each field at any depth. The branches of a union are described as one field."""
    first: dict[KeyPath, Shape] = {}
    fields: dict[KeyPath, bool] = {}  # whether each is required
    for path, shape in root.walk():
        fields |= {(*path, name): name in shape.required for name in shape.properties}
        if first.setdefault(path, shape) is not shape:
            continue
        # An array's row says what its items are, and a root object needs none.
        if path in fields or (path[-1] != "*" if path else not shape.is_only("object")):
            values = shape.choices or (shape.items and shape.items.choices) or ()
            yield FieldRow(
                path=dotted(path) or "(the whole)",
                type=_type(shape),
                is_required=fields.get(path, not path),
                description=shape.get("description", ""),
                choices=list(map(shown_choice, values)),
            )


def _type(shape: Shape, depth: int = 2) -> str:
    """Such as `array of string`. The depth ends an array that holds itself."""
    if shape.types is None:
        return "any"
    inner = {"array": shape.items, "object": None if shape.properties else shape.extra}
    names = [
        f"{name} of {_type(each, depth - 1)}" if depth and (each := inner.get(name)) else name
        for name in sorted(shape.types, key=lambda name: (name == "null", name))
    ]
    return " or ".join(names) or "nothing"


def shown_choice(value: object) -> str:
    return value if isinstance(value, str) and value else json.dumps(value)


def _json(value: object) -> str:
    return escape_hidden(dumps(value, indent=2).decode())
