"""Resolving one tool, resource or prompt."""

from dataclasses import replace
from typing import TypeVar

from ..runtime.contract import KEY_FIELD, UNTRUSTED_FIELD, Example
from ..runtime.parts import from_example
from ..schema.documents import pointer, subschemas
from ..schema.faults import find_fault
from ..schema.shape import Shape
from ..schema.values import JsonObject, KeyPath
from ..schema.violations import find_violations
from .built import Built
from .describe import describe
from .document import Document
from .fields import Fields
from .model import SECTIONS, Intent, SchemaSpec, ToolSpec
from .references import References
from .traits import Draft, traits_of

_INTENT = ("does", "use_when", "avoid_when", "returns")
_COMPOSED_FORMS = {
    "description": _INTENT,
    "input_schema": ("input",),
    "output_schema": ("output",),
    "annotations": ("effect", "open_world", "idempotency"),
}

T = TypeVar("T", bound=ToolSpec)


def resolve_tool(
    of: type[T], key: str, name: str, declared: JsonObject, fields: Fields, references: References
) -> T:
    at, document = (SECTIONS[of.kind], key), references.document
    _check_forms(document, declared, at)
    arguments = result = None
    if "input_schema" not in declared:
        arguments = fields.build(declared.get("input", {}), (*at, "input"), is_input=True)
    if "output" in declared and "output_schema" not in declared:
        result = fields.build(declared["output"], (*at, "output"), is_input=False)
    draft = Draft(of.kind, declared, at, references, fields, arguments, result)
    for trait in traits_of(of.kind):
        trait.read(draft)
    # An `http` that is written but was not read has had its own problem reported.
    if "http" in draft.members or "http" not in document.node(at).members:
        for built in filter(None, (arguments, result)):
            fields.report_untaken(built)
    examples = [Example(**{"arguments": {}} | each) for each in declared.get("examples", [])]
    if arguments and examples:
        arguments.schema["examples"] = [example.arguments for example in examples]
    intent = {
        part: references.expand(declared[part].strip(), (*at, part))
        for part in _INTENT
        if part in declared
    }
    has_output = result or "output_schema" in declared
    tool = of(
        key=key,
        name=name,
        title=declared.get("title"),
        description=declared.get("description"),
        intent=Intent(**intent) if intent else None,
        input=_schema(declared, at, "input_schema", arguments),
        output=_schema(declared, at, "output_schema", result) if has_output else None,
        icons=declared.get("icons"),
        meta=declared.get("meta"),
        examples=tuple(examples),
        waive=declared.get("waive", {}),
        **draft.members,
    )
    # These add to the result, or fill it field by field.
    may_be_bare = tool.kind == "tool" and not (tool.content or tool.paginate or tool.http)
    sound = [
        is_sound(document, side, of_any_type=may_be_bare and side is tool.output)
        for side in (*tool.sides.values(), *tool.forms.values())
    ]
    if all(sound):
        _check_examples(document, tool)
    return replace(tool, description=describe(tool))


def _check_forms(document: Document, declared: JsonObject, at: KeyPath) -> None:
    for raw, composed in _COMPOSED_FORMS.items():
        if raw in declared and (both := [part for part in composed if part in declared]):
            message = f"{raw} is the raw form of {', '.join(both)}"
            document.report((*at, raw), "conflict", message, "Keep one of the two.", key=True)


def _schema(declared: JsonObject, at: KeyPath, raw: str, built: Built | None) -> SchemaSpec:
    if built:
        return built.freeze()
    places = {pointer(path): (*at, raw, *path) for path, _ in subschemas(declared[raw])}
    return SchemaSpec(schema=declared[raw], is_raw=True, written_at=places)


def is_sound(document: Document, side: SchemaSpec, *, of_any_type: bool = False) -> bool:
    fault = find_fault(side.schema, of_any_type=of_any_type)
    if fault:
        path = fault.path
        known = next(n for n in range(len(path), -1, -1) if pointer(path[:n]) in side.written_at)
        at = (*side.written_at[pointer(path[:known])], *path[known:])
        document.report(at, "bad-schema", fault.message, fault.hint)
    return fault is None


def _check_examples(document: Document, tool: ToolSpec) -> None:
    for index, example in enumerate(tool.examples):
        checks = [("arguments", tool.input.shape, example.arguments)]
        if tool.output and example.result is not None:
            result = example.result
            if tool.untrusted and isinstance(result, dict):
                result = result | {UNTRUSTED_FIELD: list(tool.untrusted)}
            checks.append(("result", Shape(tool.output.enforced), result))
        for part, shape, value in checks:
            for violation in find_violations(shape, value):
                at = (*tool.at, "examples", index, part, *violation.path)
                hint = f"Did you mean {violation.did_you_mean}?" if violation.did_you_mean else ""
                if tool.idempotency and violation.path == (KEY_FIELD,):
                    hint = f"An example is a whole call, so give it an {KEY_FIELD}, such as a UUID."
                message = f"in the example's {part}, {violation.message()[:-1]}"
                document.report(at, "bad-example", message, hint, key=violation.rule != "enum")
        if problem := _content_problem(tool, example):
            document.report(
                (*tool.at, "examples", index, "content"), "bad-example", problem, key=True
            )


def _content_problem(tool: ToolSpec, example: Example) -> str | None:
    kinds = tool.content if tool.kind == "tool" else ("text", "file")
    if undeclared := [kind for kind in example.content or () if kind not in kinds]:
        return f"the {tool.kind} does not return {undeclared[0]}"
    if example.content and tool.output and (example.result is None or tool.kind != "tool"):
        return f"the {tool.kind} has `output`, so an example of it has a `result`"
    if example.result is not None and not tool.output and (tool.content or tool.kind != "tool"):
        return f"the {tool.kind} has no `output`, so write `content` in place of `result`"
    if isinstance(example.result, list) and not tool.output:
        return "a list is a result only where `output_schema` says so"
    try:
        from_example(tool.content, example.content or {})
    except ValueError:
        return "an image, audio or a file is written as base64"
    return None
