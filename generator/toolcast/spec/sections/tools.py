"""Resolving one tool, resource or prompt."""

from dataclasses import replace
from typing import TypeVar

from ...runtime.backends.mock import from_example
from ...runtime.contract.names import KEY_FIELD, UNTRUSTED_FIELD
from ...runtime.contract.tool import Example
from ...schema.documents import pointer, subschemas
from ...schema.faults import find_fault
from ...schema.shape import Shape
from ...schema.values import JsonObject, KeyPath
from ...schema.violations import find_violations
from ..fields.building import Fields
from ..fields.built import Built
from ..model import SECTIONS, Intent, SchemaSpec, ToolSpec
from ..references import References
from ..source.document import Document
from ..traits import Draft, traits_of
from .describe import describe
from .host_keys import with_host_keys

_INTENT = ("does", "use_when", "avoid_when", "returns")
# Each raw key is published as it is written. It stands in for these, and cannot be mixed with them.
_RAW_KEYS = {
    "description": _INTENT,
    "input_schema": ("input",),
    "output_schema": ("output",),
    "annotations": ("effect", "open_world", "idempotency"),
}

T = TypeVar("T", bound=ToolSpec)


def resolve_tool(
    cls: type[T], key: str, name: str, declared: JsonObject, fields: Fields, references: References
) -> T:
    """Build its schemas, let each trait read its own keys, and check its examples."""
    at, document = (SECTIONS[cls.kind], key), references.document
    _check_raw_keys(document, declared, at)
    arguments = result = None
    if "input_schema" not in declared:
        arguments = fields.build(declared.get("input", {}), (*at, "input"), is_input=True)
    if "output" in declared and "output_schema" not in declared:
        result = fields.build(declared["output"], (*at, "output"), is_input=False)
    draft = Draft(cls.kind, declared, at, references, fields, arguments, result)
    for trait in traits_of(cls.kind):
        trait.read(draft)
    # If `http` was malformed, nothing has taken `to` and `from`, but they are not misplaced.
    if "http" in draft.members or "http" not in document.node(at).members:
        for built in filter(None, (arguments, result)):
            fields.report_misplaced(built)
    examples = [Example(**({"arguments": {}} | each)) for each in declared.get("examples", [])]
    if arguments and examples:
        arguments.schema["examples"] = [_as_published(example, draft) for example in examples]
    intent = {
        part: references.expand(declared[part].strip(), (*at, part))
        for part in _INTENT
        if part in declared
    }
    has_output = result or "output_schema" in declared
    tool = cls(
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
    if _check_schemas(document, tool):
        _check_examples(document, tool)
    tool = replace(tool, description=describe(tool))
    if tool.kind != "tool":
        return tool
    return replace(tool, meta=with_host_keys(tool, references.max_result_chars))


def _as_published(example: Example, draft: Draft) -> JsonObject:
    """Models copy examples, so one never shows a key that could be used."""
    has_key = "idempotency" in draft.members and KEY_FIELD in example.arguments
    return example.arguments | ({KEY_FIELD: "<a new UUID>"} if has_key else {})


def _check_raw_keys(document: Document, declared: JsonObject, at: KeyPath) -> None:
    for raw, composed in _RAW_KEYS.items():
        if raw in declared and (both := [part for part in composed if part in declared]):
            message = f"{raw} is the raw form of {', '.join(both)}"
            document.report((*at, raw), "conflict", message, "Keep one of the two.", key=True)


def _schema(declared: JsonObject, at: KeyPath, raw: str, built: Built | None) -> SchemaSpec:
    """The schema that was built from fields, or else the one under the key `raw`."""
    if built:
        return built.freeze()
    places = {pointer(path): (*at, raw, *path) for path, _ in subschemas(declared[raw])}
    return SchemaSpec(schema=declared[raw], is_raw=True, written_at=places)


def _check_schemas(document: Document, tool: ToolSpec) -> bool:
    # These traits add to the result or fill it field by field, so with them it must be an object.
    may_be_bare = tool.kind == "tool" and not (tool.content or tool.paginate or tool.http)
    passed = [
        check_schema(document, side, of_any_type=may_be_bare and side is tool.output)
        for side in (*tool.sides.values(), *tool.forms.values())
    ]
    return all(passed)


def check_schema(document: Document, side: SchemaSpec, *, of_any_type: bool = False) -> bool:
    """Whether a schema can be enforced. If it cannot, the reason is reported."""
    fault = find_fault(side.schema, of_any_type=of_any_type)
    if fault:
        document.report(_path_in_spec(side, fault.path), "bad-schema", fault.message, fault.hint)
    return fault is None


def _path_in_spec(side: SchemaSpec, path: KeyPath) -> KeyPath:
    """Where a part of a schema was written, going by the innermost subschema that holds it."""
    length = len(path)
    while pointer(path[:length]) not in side.written_at:
        length -= 1
    return (*side.written_at[pointer(path[:length])], *path[length:])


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
                message = f"in the example's {part}, {violation.message().removesuffix('.')}"
                document.report(at, "bad-example", message, hint, key=violation.rule != "enum")
        if problem := _content_problem(tool, example):
            at = (*tool.at, "examples", index, "content")
            document.report(at, "bad-example", problem, key=True)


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
