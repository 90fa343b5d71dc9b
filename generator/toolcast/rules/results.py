"""Rules of criterion E: results have a declared type and a limited size."""

import re
from collections.abc import Iterator

from ..runtime.contract.names import ADDED_FIELDS, INVALID_FIELD, UNTRUSTED_FIELD
from ..spec import ToolSpec
from ..spec.traits.content import SAYS_ITS_CONTENT
from .rule import Check, Criterion, Subject
from .walk import fields, label, written_at

_PAGING = re.compile(
    r"limit|cursor|per_?page|page_?(size|token)|max_?(count|\w+s)|first|top|count", re.IGNORECASE
)
_COUNTS_AND_FLAGS = {"integer", "number", "boolean", "null"}
# toolcast adds these lists itself. They name fields, so the schema limits their length.
_LISTS_OF_FIELDS = ((UNTRUSTED_FIELD,), (INVALID_FIELD,))


@Criterion.E.tool_rule(
    "tools declare their result",
    "tools do not declare their result",
    impact="style",
    hint="Declare `output`, or `content` for a tool that returns text, images or files.",
    list_hint="Publish an `outputSchema`, and return `structuredContent` that fits it.",
    bad="output: null",
    good="output: {text: {type: string, description: The note.}}",
)
def output_schema(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Without an output schema, callers must parse prose, and nothing notices when a result changes
    shape."""
    yield Check(tool.output is not None or _has_content(tool), "no output schema")


def _reads_a_list(tool: ToolSpec) -> bool:
    """Whether it is paged, or reads a list with just one other field, or just counts and flags."""
    properties = tool.output.shape.properties if tool.output else {}
    own = [shape for name, shape in properties.items() if name not in ADDED_FIELDS]
    others = [shape for shape in own if not (shape.types and shape.types <= _COUNTS_AND_FLAGS)]
    return bool(tool.paginate) or (tool.read_only and (len(own) <= 2 or len(others) == 1))


def _has_content(tool: ToolSpec) -> bool:
    """Whether it declares `content`, or was listed by a toolcast server as having it."""
    is_listed = tool.intent is None and bool(SAYS_ITS_CONTENT.search(tool.description or ""))
    return bool(tool.content) or is_listed


@Criterion.E.tool_rule(
    "resources have a media type",
    "resources have no media type",
    covers=lambda tool: tool.kind == "resource",
    applies=lambda subject: bool(subject.spec.resources),
    severity="warning",
    impact="style",
    hint="Set `mime`. Where it differs from read to read, waive this rule.",
    list_hint="Give it a `mimeType`.",
    bad="resources: {guide: {uri: 'notes://guide', does: Explains notebooks.}}",
    good="resources: {guide: {uri: 'notes://guide', does: Explains notebooks., mime: text/plain}}",
)
def resource_type(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A host uses the media type to decide whether to show a resource, or give it to the model."""
    yield Check("mimeType" in tool.published, "no media type")


@Criterion.E.schema_rule(
    "lists are paged or capped",
    "lists declare no limit",
    impact="style",
    hint="Add `paginate`, or give the list maxItems.",
    list_hint="Take a `limit` and a `cursor`, or give the list `maxItems`.",
    bad="output: {tags: {type: array, items: {type: string}, description: Labels.}}",
    good="output: {tags: {type: array, maxItems: 9, items: {type: string}, description: Labels.}}",
)
def bounded_list(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A list that grows with the data will one day overflow the model's context. A list inside
    another list's items is not checked, since the limit on a result's size covers it. Of an API's
    answers, only a read that returns a list is checked, and not a record that holds one."""
    if tool.output is None:
        if not (subject.spec.document or _has_content(tool)):
            yield Check(None, "a tool has no output schema")
        return
    if tool.action and not _reads_a_list(tool):
        return
    # Where the schema is raw, an argument such as `limit` is all that shows a cap.
    limited = tool.output.is_raw and any(map(_PAGING.fullmatch, tool.input.shape.properties))
    for path, shape in fields(tool.output):
        if "array" in (shape.types or ()) and "*" not in path and path not in _LISTS_OF_FIELDS:
            capped = limited or any(form.has("maxItems") for form in shape.alternatives)
            message = f"{label('output', path)} is not paged, and has no maxItems"
            yield Check(capped, message, written_at(tool.output, shape))
