"""What a model gets of a tool's reply. REST and the store keep the reply as it is.

This is applied as a reply leaves, so a replay is shown as a first result is, whoever recorded it.
The usual reply needs nothing, and so the modules beside this one are imported on first use.
"""

from ....contract.server import Contract
from ....contract.tool import Tool
from ....handlers.reply import Reply
from ....support import limits


def shown(contract: Contract, tool: Tool | None, reply: Reply) -> Reply:
    """The reply with others' hidden characters spelt out, and an error short enough for hosts."""
    if reply.error:
        if _may_hold_hidden(reply) or len(reply.encoded_body or b"") > limits.ERROR_BYTES:
            from .errors import shown_error

            return shown_error(reply)
    elif tool and (len(reply.content) != 1 or not reply.encoded_body or _may_hold_hidden(reply)):
        from .results import spelt_result

        return spelt_result(tool, reply, contract.budget(tool))
    return reply


def with_whole_body(tool: Tool, reply: Reply, *, is_body_optional: bool = False) -> Reply:
    """The reply with its other blocks repeated in its body, which is all that some hosts show.

    If the body is optional and cannot hold them, it is left out, and the host shows the blocks.
    """
    if reply.encoded_body and len(reply.content) > 1:
        from .halves import with_blocks_in_body

        return with_blocks_in_body(tool, reply, is_body_optional)
    return reply


def shown_bytes(tool: Tool, reply: Reply) -> int:
    """For a reply of text blocks, the size of those or of its body, whichever is larger."""
    if len(reply.content) == 1:  # the body's text, which has escapes and so is never the smaller
        return len(reply.content[0]["text"].encode())
    texts = "\n".join(block["text"] for block in reply.content)
    return max(len(texts.encode()), len(with_whole_body(tool, reply).encoded_body or b""))


def _may_hold_hidden(reply: Reply) -> bool:
    """A quick test of the body. In its text, each hidden character is an escape already."""
    text, body = reply.content[0]["text"], reply.encoded_body or b""
    return len(text) != len(body) if body.isascii() else "\\u" in text
