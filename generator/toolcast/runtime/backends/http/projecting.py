"""`ctx.project`: reads a handler's result out of an answer, as a tool with `http` does."""

from typing import Any

from ....schema.projection import Projection
from ....schema.shape import Shape
from ....schema.values import JsonObject, dumps, loads
from ...contract.names import INVALID_FIELD, UNTRUSTED_FIELD
from ...contract.tool import Tool
from ...handlers.answer import Answer
from ...handlers.notes import note_losses
from ...support.errors import SetupError
from ..expressions import reader
from .client import Client
from .sources import constants, from_headers, projecting


def project(
    upstream: Client, tool: Tool, answer: Any, given: JsonObject, notes: JsonObject
) -> JsonObject:
    """`given` has the handler's own fields. What the result lacks is said in `notes`."""
    if not (tool.project and tool.output):
        raise SetupError("ctx.project is for a handler whose tool has `project: true`")
    shape = tool.output.shape
    if unknown := given.keys() - shape.properties.keys():
        raise TypeError(f"{', '.join(sorted(unknown))} is not in the output of {tool.name}")
    is_answer = isinstance(answer, Answer)
    sources = {place: reader(each) for place, each in tool.project.sources.items()}
    headers = answer.headers if is_answer else {}
    sources |= from_headers(shape, tool.project.header_sources, headers)
    # The API cannot set the fields that toolcast adds.
    added: JsonObject = {UNTRUSTED_FIELD: list(tool.untrusted), INVALID_FIELD: None}
    added |= {"next_cursor": None} if tool.paginate else {}
    sources |= constants(added | loads(dumps(given)))
    rows = tool.paginate.items if tool.paginate else None
    withheld, deadline = tool.project.withheld, upstream.deadline
    projection = Projection(sources, rows, withheld=withheld, deadline=deadline)
    with projecting(upstream):
        result = projection.result(shape, answer.json() if is_answer else answer)
    # All goes into the notes, which the handler cannot lose and `drop` does not overwrite.
    note_losses(notes, Shape({}), result, projection.losses)
    return result
