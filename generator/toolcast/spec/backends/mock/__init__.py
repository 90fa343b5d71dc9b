"""`examples`: calls that should work. With `--mock`, their results are the answers."""

from ....runtime.backends.mock import from_example
from ....runtime.contract.names import KEY_FIELD, KEY_PLACEHOLDER, UNTRUSTED_FIELD
from ....runtime.contract.tool import Example
from ....schema.shape import Shape
from ....schema.values import JsonObject
from ....schema.violations import find_violations
from ...model import ToolSpec
from ...source.document import Document
from ...traits import Draft


def read_examples(draft: Draft) -> tuple[Example, ...]:
    """Their arguments are published in the input's schema."""
    declared = draft.declared.get("examples", [])
    examples = tuple(Example(**({"arguments": {}} | each)) for each in declared)
    if draft.arguments and examples:
        draft.arguments.schema["examples"] = [_as_published(each, draft) for each in examples]
    return examples


def _as_published(example: Example, draft: Draft) -> JsonObject:
    """Models copy examples, so one never shows a key that could be used."""
    has_key = "idempotency" in draft.members and KEY_FIELD in example.arguments
    return example.arguments | ({KEY_FIELD: KEY_PLACEHOLDER} if has_key else {})


def check_examples(document: Document, tool: ToolSpec) -> None:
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
