"""For a client that takes a result's first text for `structuredContent` whenever it is JSON.

Gemini CLI does that, and then checks its guess against the output schema. So every error, and any
text that is a JSON array or number, would reach the model as a complaint about that guess.
"""

import re
import secrets
from dataclasses import replace

from ...schema.values import JsonObject
from ..reply import Reply

SESSION_HEADER = "mcp-session-id"
_SESSION_PREFIX = "guessing-"
_MAY_BE_JSON = re.compile(r'\s*(?:[-\d"\[{]|true)')


def is_guessing(client_info: JsonObject) -> bool:
    return str(client_info.get("name")).startswith("gemini-cli")


def new_session_id() -> str:
    """Over HTTP a client names itself only once. It repeats this ID, so nothing need be stored."""
    return _SESSION_PREFIX + secrets.token_hex(16)


def is_guessing_session(session_id: str) -> bool:
    return session_id.startswith(_SESSION_PREFIX)


def with_nothing_to_guess(reply: Reply) -> Reply:
    """A reply that has no `structuredContent` gains a first block that is not JSON."""
    is_structured = not reply.error and (reply.encoded_body or b"").startswith(b"{")
    first = reply.content[0] if reply.content else {}
    if is_structured or not _MAY_BE_JSON.match(first.get("text", "")):
        return reply
    lead = {"type": "text", "text": "The call failed:" if reply.error else "The result:"}
    return replace(reply, content=[lead, *reply.content])
