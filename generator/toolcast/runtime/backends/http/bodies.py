"""Turns an answer's body into a tool's `content`, or into the contents of a resource."""

import re
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from ....schema.conversion import whole_characters
from ....schema.projection import UNREADABLE
from ....schema.values import as_text
from ...contract.media import Part, is_text, matches
from ...contract.resources import Resource
from ...handlers.answer import Answer
from ...handlers.content import BINARY, File, Piece, Result
from ..expressions import reader
from .client import Client
from .output import Output
from .request import BYTES

_NOT_TEXT = ["image/*", "audio/*", "video/*", "application/pdf"]
_SIGN_OF_BYTES = re.compile(r"\A%PDF-|[\x00-\x06\x0e-\x1a\x1c\x1d\x1f]")
_SAMPLE_CHARS = 8_192
_ROOM_FOR_NAMES = 1_000


def accept_header(output: Output) -> str | None:
    """The Accept header for a tool's content or a resource's type. None where JSON is wanted."""
    tool = output.tool
    if tool.output and output.is_instead_of_content:
        return "application/json, */*;q=0.5"
    declared, mime = ({}, tool.mime) if isinstance(tool, Resource) else (tool.content, None)
    if any(part.source for part in declared.values()):
        return None
    wanted = [mime] if mime else []
    for kind, part in declared.items():
        wanted += part.mimes(kind) if kind in BINARY else ["text/plain"]
    return ", ".join([*wanted, "*/*;q=0.5"])


def with_content(output: Output, answer: Answer, upstream: Client) -> object:
    """The result of a tool that has `content`, or of a resource that has no `output`."""
    tool = output.tool
    if isinstance(tool, Resource):
        return _as_contents(tool.mime, answer, upstream)
    is_either = tool.output and output.is_instead_of_content
    if is_either and (answer.media_type.endswith("json") or not answer.content):
        return output.result(answer, upstream)
    piece = _as_piece(tool.content, answer, upstream)
    if not tool.output:
        return piece
    read = output.without_body if is_either else output.result
    return Result(read(answer, upstream), piece)


def _as_piece(declared: Mapping[str, Part], answer: Answer, upstream: Client) -> Piece:
    """The body as one of the declared kinds of content, which its media type chooses."""
    mime, text = answer.media_type or BYTES, declared.get("text")
    if text and text.source:
        found = reader(text.source)(answer.json())
        if found is None or found is UNREADABLE:
            raise upstream.unusable(f"has no text at {text.source}")
        try:
            whole = as_text(found)
            whole.encode()
        except ValueError:
            if not isinstance(found, str):
                raise upstream.unusable(f"has broken text at {text.source}") from None
            return whole_characters(found)
        return whole
    exact = _exact_text(answer)
    if text and exact is not None:
        return exact
    if text and is_text(mime) and _may_be_text(answer):
        return answer.text
    for kind in BINARY:
        if kind in declared and matches(mime, declared[kind].mimes(kind)):
            if kind != "file":
                return BINARY[kind](answer.content, mime)
            name = unquote(urlsplit(answer.url).path.rpartition("/")[2]) or "file"
            return File(_text_or_bytes(exact, answer, upstream), mime, name)
    if text and _may_be_text(answer):
        return answer.text
    raise upstream.unusable(f"is not of a type that this tool returns ({', '.join(declared)})")


def _as_contents(mime: str | None, answer: Answer, upstream: Client) -> File:
    """The body as a resource's contents, of the type `mime` or else of the answer's type."""
    wanted = mime or answer.media_type or BYTES
    if is_text(wanted) and _may_be_text(answer):
        return File(answer.text, wanted)
    if mime and (is_text(mime) or not matches(answer.media_type or BYTES, [mime, BYTES])):
        raise upstream.unusable(f"is not {mime}")
    exact = None if matches(wanted, _NOT_TEXT) else _exact_text(answer)
    return File(_text_or_bytes(exact, answer, upstream), wanted)


def _text_or_bytes(text: str | None, answer: Answer, upstream: Client) -> str | bytes:
    """A file is never cut. So text that is over the budget goes as bytes, which have more room."""
    fits = text is not None and len(text) + _ROOM_FOR_NAMES <= upstream.call.budget
    return text if text and fits else answer.content


def _exact_text(answer: Answer) -> str | None:
    """The body as text if it surely is text, whatever its label. Nothing is lost in decoding."""
    if _is_labelled_as_bytes(answer):
        return None
    try:
        text = answer.content.decode(answer.charset).removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        return None
    return None if "\0" in text or _SIGN_OF_BYTES.search(text, 0, _SAMPLE_CHARS) else text


def _may_be_text(answer: Answer) -> bool:
    """False only if the body is surely not text, since APIs label text in many ways."""
    return not _is_labelled_as_bytes(answer) and "\0" not in answer.text


def _is_labelled_as_bytes(answer: Answer) -> bool:
    mime = answer.media_type
    return matches(mime, _NOT_TEXT) and not is_text(mime)  # image/svg+xml is text
