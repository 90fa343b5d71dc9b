"""Makes `structuredContent` hold the whole result, since some hosts show nothing else."""

from dataclasses import replace

from .....schema.values import JsonObject, dumps
from ....contract.tool import Tool
from ....handlers.reply import Reply
from ..sizes import BASE64_KEYS

_LEFT_OUT = "The data comes only as a content block, which some hosts do not show."


def with_blocks_in_body(tool: Tool, reply: Reply, is_body_optional: bool) -> Reply:
    whole = _whole_body(tool, reply)
    is_lossy = whole is None or any(block["type"] == "image" for block in reply.content)
    if is_lossy and is_body_optional:
        return replace(reply, encoded_body=None)
    return reply if whole is None else replace(reply, encoded_body=dumps(whole))


def _whole_body(tool: Tool, reply: Reply) -> JsonObject | None:
    """The blocks go under `content`, as they do over REST, if the published schema allows that."""
    body = reply.body
    if not isinstance(body, dict):
        return None
    name = "content"
    while name in body or (tool.output and name in tool.output.shape.properties):
        name = f"_{name}"
    whole = body | {name: [_without_bytes(block) for block in reply.content[1:]]}
    return whole if not tool.published_output or tool.published_output.accepts(whole) else None


def _without_bytes(block: JsonObject) -> JsonObject:
    """A model cannot read base64, and it would crowd out the rest."""
    kept = {key: value for key, value in block.items() if key not in BASE64_KEYS}
    if "resource" in block:
        return kept | {"resource": _without_bytes(block["resource"])}
    return kept if len(kept) == len(block) else kept | {"omitted": _LEFT_OUT}
