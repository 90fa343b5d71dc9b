"""The hosts that would keep part of a result from the model, and what each is sent instead.

A client names itself in each request, or before 2026 in the handshake alone. Over HTTP, the
handshake then gives it a session ID that starts with its name, so that nothing need be stored.
"""

import os
import re
from dataclasses import replace
from typing import NamedTuple

from ...schema.values import JsonObject, dumps
from ..calls.render.showing import with_whole_body
from ..contract.tool import Tool
from ..handlers.reply import Reply

SESSION_HEADER = "mcp-session-id"


class Host(NamedTuple):
    name: str
    """How its client's name starts, in lower case and with hyphens for spaces."""
    hides_blocks: bool = False
    """Whether it shows a result's blocks only if there is no `structuredContent`."""
    checks_schema: bool = True
    """Whether it may refuse a result that has an output schema and no `structuredContent`."""
    guesses_body: bool = False
    """Whether it makes `structuredContent` of a first block that is JSON. It checks that against
    the output schema, so every error would reach the model as a complaint about this guess."""
    cuts_end_after: int | None = None
    """The bytes of a result after which it drops the rest."""


OTHER = Host("")
_HOSTS = (
    Host("codex-mcp-client", hides_blocks=True, checks_schema=False),
    Host("claude-code", hides_blocks=True),
    Host("visual-studio-code", hides_blocks=True),
    Host("gemini-cli", guesses_body=True, cuts_end_after=60_000),
)
_MAY_BE_JSON = re.compile(r'\s*(?:[-\d"\[{]|true)')
_OF_AN_OPEN_OBJECT = {"type", "properties", "required", "title", "description", "$schema", "$defs"}


def host_named(name: object) -> Host:
    """The host that has this client's name, or this session ID."""
    spelt = str(name).lower().replace(" ", "-")
    return next((host for host in _HOSTS if spelt.startswith(host.name)), OTHER)


def new_session_id(host: Host) -> str:
    return f"{host.name or 'client'}-{os.urandom(16).hex()}"


def entry_for(host: Host, tool: Tool) -> JsonObject:
    """A tool as it is listed. Without its output schema, a result may lack `structuredContent`."""
    entry = tool.published
    if host.hides_blocks and host.checks_schema and _may_need_blocks(tool):
        return {key: value for key, value in entry.items() if key != "outputSchema"}
    return entry


def reply_for(host: Host, tool: Tool | None, reply: Reply) -> Reply:
    if host.cuts_end_after and len(reply.encoded_body or b"") > host.cuts_end_after:
        reply = _with_longest_last(reply)
    if tool:
        is_body_optional = host.hides_blocks and (not host.checks_schema or _may_need_blocks(tool))
        reply = with_whole_body(tool, reply, is_body_optional=is_body_optional)
    return _with_nothing_to_guess(reply) if host.guesses_body else reply


def _may_need_blocks(tool: Tool) -> bool:
    """Whether a result may have what its body cannot hold: an image, or notes with no room."""
    if tool.output is None:
        return True
    is_open = not tool.has_bare_result and tool.output.schema.keys() <= _OF_AN_OPEN_OBJECT
    return "image" in tool.content or not is_open


def _with_longest_last(reply: Reply) -> Reply:
    """Then a cut takes the end of one value, and leaves the cursor and the notes."""
    if not isinstance(body := reply.body, dict):
        return reply
    turned = Reply.of(dumps(dict(sorted(body.items(), key=lambda member: len(dumps(member))))))
    return replace(reply, content=turned.content + reply.content[1:])


def _with_nothing_to_guess(reply: Reply) -> Reply:
    """A reply that has no `structuredContent` gains a first block that is not JSON."""
    is_structured = not reply.error and (reply.encoded_body or b"").startswith(b"{")
    first = reply.content[0] if reply.content else {}
    if is_structured or not _MAY_BE_JSON.match(first.get("text", "")):
        return reply
    lead = {"type": "text", "text": "The call failed:" if reply.error else "The result:"}
    return replace(reply, content=[lead, *reply.content])
