"""Looks in a 2xx answer for evidence that the API has not done what it was asked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ....schema.projection import UNREADABLE
from ....schema.values import JsonObject, cut
from ...contract.names import UNTRUSTED_FIELD
from ...contract.tool import Tool
from ...handlers.answer import Answer
from ...handlers.notes import note_incomplete
from ...handlers.page import Page
from ...support import limits
from ...support.errors import UpstreamError, upstream_error
from ..denials import REFUSAL_FLAGS, is_false, is_true_of
from ..failures import outcome_unknown
from .operation import http_of

_GRAPHQL_MEMBERS = {"data", "errors", "extensions"}
_VAGUE_TYPES = ("", "text/plain", "text/html", "text/xml", "application/xml")


@dataclass
class Doubt:
    """What speaks against one answer's success."""

    reason: str
    """What the API did, as the end of a sentence. It holds none of the API's words."""
    member: str | None = None
    """The member of the body that says so. None if the body could not be read."""
    has_data: bool = False
    """Whether a part of what was asked for came all the same."""
    is_write: bool = False
    status: int | None = None
    words: str | None = None

    def error(self) -> UpstreamError:
        if self.is_write:
            error = outcome_unknown("API", self.reason)
        else:
            code = "UPSTREAM_REFUSED" if self.member else "UPSTREAM_BAD_ANSWER"
            error = upstream_error(code, f"The API {self.reason}.")
        error.status, error.upstream_message = self.status, self.words
        return error

    def is_shown_in(self, result: Any, tool: Tool) -> bool:
        """Whether a handler's result passes it on, in a field that the output declares."""
        is_declared = tool.output and self.member in tool.output.shape.properties
        if not (is_declared and isinstance(result, Mapping)):
            return False
        shown = result.get(self.member)
        return bool(shown) if self.member == "errors" else is_false(shown)


def judge(
    answer: Answer, tool: Tool, failed: str | Literal[False] | None, *, is_write: bool
) -> Doubt | None:
    """The doubt that a 2xx answer leaves. If `failed` is true of it, it is no longer a success."""
    if failed is False or not answer.content or answer.content.isspace():
        return None
    is_json, is_vague = answer.media_type.endswith("json"), answer.media_type in _VAGUE_TYPES
    takes_files = _takes_content(tool) if tool.http else not is_write
    is_attached = answer.headers.get("content-disposition", "").lower().startswith("attachment")
    # A handler may well read JSON that comes under a vague label.
    may_be_a_file = takes_files and not is_json and (tool.http is not None or not is_vague)
    if (takes_files and is_attached) or (may_be_a_file and not failed):
        return None
    try:
        body = answer.json()
    except (ValueError, UpstreamError):
        if is_write and tool.http and not takes_files and _is_a_web_page(answer, tool):
            return Doubt("answered with a web page, as a sign-in form does", is_write=True)
        is_data = takes_files or (not is_write and (not is_vague or _takes_text(tool)))
        return _unreadable(is_write) if failed and (is_json or not is_data) else None
    verdict = is_true_of(body, failed) if failed else False
    if verdict is True:
        answer.is_success = False
    elif may_be_a_file:
        return None
    elif verdict is UNREADABLE:
        return _unreadable(is_write)
    elif isinstance(body, dict):
        return _doubt_in(body, is_write)
    return None


def tell_of(doubts: list[Doubt], tool: Tool, result: Any, notes: JsonObject) -> None:
    """A result that rests on answers which spoke against success is no plain success."""
    data = result.result if isinstance(result, Page) else getattr(result, "data", result)
    untold = [each for each in doubts if tool.http or not each.is_shown_in(data, tool)]
    for doubt in untold:
        if doubt.is_write:
            raise doubt.error()
        note_incomplete(notes, f"The API {doubt.reason}, so something may be missing.")
    if words := "; ".join(dict.fromkeys(each.words for each in untold if each.words)):
        notes["upstream_message"] = cut(words, limits.UPSTREAM_MESSAGE_CHARS)
        notes[UNTRUSTED_FIELD] = ["upstream_message"]


def shows(tool: Tool, member: str) -> bool:
    """Whether the output of a tool with `http` declares this member of the body by name."""
    http = http_of(tool)
    starts_with_it = re.compile(rf'(@\.)?"?{member}\b')
    for name, field in tool.output.shape.properties.items() if tool.output else ():
        source = http.sources.get(field.at, name)
        if field.at not in http.header_sources and starts_with_it.match(source):
            return True
        inner = field.properties.get(member) if source == "@" else None
        if inner and inner.at not in http.sources:
            return True
    return False


def _doubt_in(body: dict[str, Any], is_write: bool) -> Doubt | None:
    for flag in REFUSAL_FLAGS:
        if is_false(body.get(flag)):
            return Doubt(f"answered with `{flag}: false`", flag, is_write=is_write)
    errors = body.get("errors")
    # GraphQL leaves `data` out if it refuses the whole request.
    is_graphql = "data" in body or body.keys() <= _GRAPHQL_MEMBERS
    if errors and isinstance(errors, list | dict | str) and is_graphql:
        return Doubt("answered with errors", "errors", _has_a_value(body.get("data")), is_write)
    return None


def _unreadable(is_write: bool) -> Doubt:
    return Doubt("gave an answer that upstream.failed cannot read", is_write=is_write)


def _is_a_web_page(answer: Answer, tool: Tool) -> bool:
    """Whether a write got a whole HTML document that it did not ask for."""
    starts_as_one = answer.content[:99].lstrip().lower().startswith((b"<!doctype html", b"<html"))
    return starts_as_one and not _takes_text(tool)


def _has_a_value(data: Any) -> bool:
    if isinstance(data, dict | list):
        return any(map(_has_a_value, data.values() if isinstance(data, dict) else data))
    return data is not None


def _takes_content(tool: Tool) -> bool:
    if tool.kind == "resource":
        return not tool.output
    return bool(tool.content) and not any(part.source for part in tool.content.values())


def _takes_text(tool: Tool) -> bool:
    """Whether the output wants the whole body as a string."""
    if not (tool.http and tool.output):
        return False
    fields, sources = tool.output.shape.properties.values(), http_of(tool).sources
    return any(sources.get(each.at) == "@" and each.is_only("string") for each in fields)
