"""Turns an answer's body into a tool's `content`, or into the contents of a resource."""

from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from ...schema.projection import UNREADABLE
from ...schema.values import as_text
from ..parts import BINARY, File, Part, Piece, is_text, matches
from .answer import Answer
from .client import Upstream
from .expressions import reader

_ANY_BYTES = "application/octet-stream"


def accept_header(declared: Mapping[str, Part], mime: str | None) -> str | None:
    """The Accept header for a tool's content or a resource's type. None where JSON is wanted."""
    if any(part.source for part in declared.values()):
        return None
    wanted = [mime] if mime else []
    for kind, part in declared.items():
        wanted += part.mimes(kind) if kind in BINARY else ["text/plain"]
    return ", ".join([*wanted, "*/*;q=0.5"])


def as_piece(declared: Mapping[str, Part], answer: Answer, upstream: Upstream) -> Piece:
    """The body as one of the declared kinds of content, which its media type chooses."""
    mime, text = answer.media_type or _ANY_BYTES, declared.get("text")
    if text and text.source:
        found = reader(text.source)(answer.json())
        if found is None or found is UNREADABLE:
            raise upstream.unusable(f"has no text at {text.source}")
        return as_text(found)
    if text and is_text(mime) and _may_be_text(answer):
        return answer.text
    for kind in BINARY:
        if kind in declared and matches(mime, declared[kind].mimes(kind)):
            name = unquote(urlsplit(answer.url).path.rpartition("/")[2]) or "file"
            whole = answer.content
            return File(whole, mime, name) if kind == "file" else BINARY[kind](whole, mime)
    if text and _may_be_text(answer):
        return answer.text
    raise upstream.unusable(f"is not of a type that this tool returns ({', '.join(declared)})")


def as_contents(mime: str | None, answer: Answer, upstream: Upstream) -> File:
    """The body as a resource's contents, of the type `mime` or else of the answer's type."""
    wanted = mime or answer.media_type or _ANY_BYTES
    if is_text(wanted) and _may_be_text(answer):
        return File(answer.text, wanted)
    if mime and (is_text(mime) or not matches(answer.media_type or _ANY_BYTES, [mime, _ANY_BYTES])):
        raise upstream.unusable(f"is not {mime}")
    return File(answer.content, wanted)


def _may_be_text(answer: Answer) -> bool:
    """False only if the body is surely not text, since APIs label text in many ways."""
    is_other = matches(answer.media_type, ["image/*", "audio/*", "video/*", "application/pdf"])
    if is_other and not is_text(answer.media_type):  # image/svg+xml is text
        return False
    return "\0" not in answer.text
