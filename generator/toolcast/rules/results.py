"""E: bounded, typed results."""

import re
from collections.abc import Iterator

from ..runtime.contract import INVALID_FIELD, UNTRUSTED_FIELD
from ..spec import ToolSpec
from .rule import Check, Subject, tool_rule
from .vocabulary import fields, label, written_at

_PAGING = re.compile(
    r"limit|cursor|per_?page|page_?(size|token)|max_?(count|\w+s)|first|top|count", re.IGNORECASE
)
_AS_LONG_AS_THE_SCHEMA = ((UNTRUSTED_FIELD,), (INVALID_FIELD,))


@tool_rule(
    "output-schema",
    "E",
    "tools have an output schema",
    hint="Declare `output`. For a tool that returns images or prose, waive this rule.",
    bad="output: null",
    good="output: {text: {type: string, description: The note.}}",
)
def output_schema(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Without one, callers parse prose, and nothing notices when a result changes shape."""
    yield Check(tool.output is not None, "no output schema")


@tool_rule(
    "bounded-list",
    "E",
    "lists are paged or capped",
    hint="Add `paginate`, or give the list maxItems.",
    bad="output: {tags: {type: array, items: {type: string}, description: Labels.}}",
    good="output: {tags: {type: array, maxItems: 9, items: {type: string}, description: Labels.}}",
)
def bounded_list(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A list that grows with the data will one day overflow the model's context. A list inside a
    list's items is left to the size budget."""
    if tool.output is None:
        if not subject.spec.document:
            yield Check(None, "a tool has no output schema")
        return
    # Where the schema is raw, an argument such as `limit` is all that shows a cap.
    limited = tool.output.is_raw and any(map(_PAGING.fullmatch, tool.input.shape.properties))
    for path, shape in fields(tool.output):
        if (
            "array" in (shape.types or ())
            and "*" not in path
            and path not in _AS_LONG_AS_THE_SCHEMA
        ):
            capped = limited or any(form.has("maxItems") for form in shape.alternatives)
            message = f"{label('output', path)} can grow without limit"
            yield Check(capped, message, written_at(tool.output, shape))
