"""Makes a resource's contents and a prompt's messages of the other server's."""

from ....schema.values import JsonObject, listed, mapping
from ...contract.media import any_content
from ...handlers.content import Message
from ...handlers.invocation import Invocation
from ...handlers.notes import note_incomplete
from .answer import Answer
from .blocks import as_resource, passed_on, read_block
from .failures import unusable
from .results import Output


def contents(result: JsonObject, output: Output, call: Invocation) -> object:
    blocks = [as_resource(each) for each in listed(result.get("contents"))]
    if not any(blocks):
        raise unusable(call.tool, "has no contents")
    if call.tool.output:
        texts = [{"type": "text", "text": b["resource"].get("text")} for b in blocks if b]
        return output.fields(Answer({"content": texts}), call)[0]
    if not all(blocks):
        note_incomplete(call.notes, "The other server also sent content that is not valid.")
    return [each for each in blocks if each]


def messages(result: JsonObject, call: Invocation) -> list[Message]:
    """A prompt with a message left out would say something else, so it is whole or it fails."""
    given = [mapping(each) for each in listed(result.get("messages"))]
    blocks = passed_on((read_block(each.get("content")) for each in given), any_content(), call)
    has_roles = all(each.get("role") in ("user", "assistant") for each in given)
    if not (given and has_roles and len(blocks) == len(given)):
        raise unusable(call.tool, "has messages that are not valid, or too large")
    return [Message(each["role"], block) for each, block in zip(given, blocks, strict=True)]
