"""The content that a handler may return: text, images, audio, files and links."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase
from typing import Any, ClassVar, Generic, TypeAlias
from urllib.parse import quote

from typing_extensions import TypeVar

from ..schema.values import JsonObject

UNTRUSTED_KEY = "toolcast/untrusted"
"""In a block's `_meta`, this marks content that others wrote."""

_ANY_MIME = {"image": "image/*", "audio": "audio/*"}
_TEXT_MIMES = ("text/*", "*[/+]json", "*[/+]xml", "*[/+-]yaml", "*/toml", "*/javascript", "*/sql")

T_co = TypeVar("T_co", default=Any, covariant=True)


@dataclass(frozen=True, kw_only=True)
class Part:
    """One entry of a tool's `content` in the spec: what is allowed for that kind of content."""

    description: str | None = None
    mime: Sequence[str] = field(default_factory=tuple)
    """The media types that are allowed. They may be patterns, such as `image/*`."""
    max_bytes: int | None = None
    untrusted: bool | None = None
    source: str | None = None
    """For a tool with `http`, the JMESPath of the text in the answer. None is the whole body."""

    def mimes(self, kind: str) -> Sequence[str]:
        """The allowed media types, which default to all that suit the kind."""
        return self.mime or [_ANY_MIME.get(kind, "*/*")]


@dataclass(frozen=True)
class Image:
    """An image in a result, such as `Image(data, "image/png")`. `data` is not base64."""

    kind: ClassVar[str] = "image"
    data: bytes = field(repr=False)
    mime: str


@dataclass(frozen=True)
class Audio:
    """A sound in a result, such as `Audio(data, "audio/wav")`. `data` is not base64."""

    kind: ClassVar[str] = "audio"
    data: bytes = field(repr=False)
    mime: str


@dataclass(frozen=True)
class File:
    """A file that is embedded in a result. Give `data` as a str if the model should read it."""

    kind: ClassVar[str] = "file"
    data: bytes | str = field(repr=False)
    mime: str
    name: str = "file"


@dataclass(frozen=True)
class Link:
    """The address of something that the client may fetch, such as one of the server's resources."""

    kind: ClassVar[str] = "link"
    uri: str
    name: str
    _: KW_ONLY
    mime: str | None = None
    description: str | None = None


Piece: TypeAlias = str | Image | Audio | File | Link
"""One item of content, as a handler returns it."""

BINARY: dict[str, type[Image | Audio | File]] = {"image": Image, "audio": Audio, "file": File}
"""The kinds of content that hold bytes, each with its class."""


class Result(Generic[T_co]):
    """What a tool with both `output` and `content` returns.

    `data` is the output, and any number of texts, images, sounds, files and links follow it:

        return Result({"points": 12}, Image(png, "image/png"))
    """

    def __init__(self, data: T_co, *content: Piece) -> None:
        self.data = data
        self.content = content


def matches(mime: str, patterns: Sequence[str]) -> bool:
    """Whether a media type fits any of the patterns, such as `image/*`. Parameters are ignored."""
    return any(fnmatchcase(bare_media_type(mime), bare_media_type(pattern)) for pattern in patterns)


def is_text(mime: str) -> bool:
    return matches(mime, _TEXT_MIMES)


def bare_media_type(mime: str) -> str:
    """A media type without its parameters, in lower case."""
    return mime.partition(";")[0].strip().lower()


def kind_of(piece: object) -> str:
    """The key in a tool's `content` that declares this piece. TypeError if it is not a Piece."""
    if not isinstance(piece, Piece):
        raise TypeError(f"content is a str, Image, Audio, File or Link, not {type(piece).__name__}")
    return "text" if isinstance(piece, str) else piece.kind


def to_block(piece: Piece) -> JsonObject:
    """A piece as an MCP content block."""
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    if isinstance(piece, File):
        uri = f"attachment:///{quote(piece.name, safe='')}"
        data = piece.data
        body = {"text": data} if isinstance(data, str) else {"blob": _base64(data)}
        return {"type": "resource", "resource": {"uri": uri, "mimeType": piece.mime, **body}}
    if isinstance(piece, Link):
        about = {"mimeType": piece.mime, "description": piece.description}
        given = {key: str(value) for key, value in about.items() if value is not None}
        return {"type": "resource_link", "uri": str(piece.uri), "name": str(piece.name), **given}
    return {"type": piece.kind, "data": _base64(piece.data), "mimeType": piece.mime}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def shortened(text: str, room: int, unread: int = 0) -> str:
    """Cut a text to `room` characters, which include a last line that says how much is missing.

    That line is added even if it does not fit, unless the whole text would be shorter.
    `unread` is how many characters came after `text`, and were cut off already.
    """
    if len(text) <= room and not unread:
        return text

    def notice(missing: int) -> str:
        return f"\n[Cut short: {missing} of {len(text) + unread} characters are missing.]"

    kept = min(len(text), max(0, room - len(notice(len(text) + unread))))
    short = text[:kept] + notice(len(text) + unread - kept)
    return short if unread else min(text, short, key=len)


def from_example(declared: Mapping[str, Part], content: Mapping[str, str]) -> list[Piece]:
    """The pieces that an example's `content` stands for. Raises ValueError for bad base64."""
    pieces: list[Piece] = []
    for kind, text in content.items():
        if kind in BINARY:
            mime = declared.get(kind, Part()).mimes(kind)[0]
            mime = mime.replace("*/*", "application/*").replace("*", "octet-stream")
            data = base64.b64decode("".join(text.split()), validate=True)
            pieces.append(BINARY[kind](data, mime))
        else:
            pieces.append(Link(text, text) if kind == "link" else text)
    return pieces
