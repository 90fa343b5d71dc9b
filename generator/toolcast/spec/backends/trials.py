"""What `verify` says alike of every kind of upstream."""

import json

from ...runtime import Tool
from ...runtime.contract.backends import USUAL
from ...runtime.support.errors import BUILT_IN
from ...runtime.support.scrubbing import scrub
from ...schema.values import JsonObject, cut
from ..findings import Server

_QUOTED_CHARS = 160


def why_unchecked(upstream: str, reason: object) -> str:
    """The sentence for an upstream that is down, or does not let the run in."""
    named = "" if upstream == USUAL else f" {upstream}"
    return f"The upstream{named} cannot be checked: {reason}"


def why_no_claims(tool: Tool, server: Server) -> str | None:
    if tool.claims and not server.caller.authenticated:
        return "It has `from_claim`. Give a caller's JWT with --header 'Authorization: Bearer ...'."
    return None


def why_no_record(tool: Tool, arguments: JsonObject, code: str | None) -> str | None:
    """NOT_FOUND or an error of the spec's own shows a stale example, and no fault of the tool."""
    is_declared = code in tool.errors and code not in BUILT_IN
    if arguments and (code == "NOT_FOUND" or is_declared):
        return f"Its example ends in {code}. Name a record that exists."
    return None


def reason_of(error: JsonObject) -> str:
    """A call's error, with the upstream's own words."""
    return f"{error['error']}: {error['message']}{quote_of(error)}"


def quote_of(error: JsonObject, most: int = _QUOTED_CHARS) -> str:
    """A sentence to append, if the upstream gave a reason for the error."""
    said = cut(scrub(error.get("upstream_message", "")), most)
    return f" It said: {json.dumps(said, ensure_ascii=False)}" if said else ""
