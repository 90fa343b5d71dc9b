"""Content beside or in place of a JSON result: text, images, sounds, files and links."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase
from typing import Any, ClassVar, Generic, TypeAlias
from urllib.parse import quote

from typing_extensions import TypeVar

from ..schema.values import JsonObject, spell_out_hidden

UNTRUSTED_KEY = "toolcast/untrusted"
"""In a block's `_meta`, this marks content that others wrote."""

_ANY_MIME = {"image": "image/*", "audio": "audio/*"}
_TEXT_MIMES = ("text/*", "*[/+]json", "*[/+]xml", "*[/+-]yaml", "*/toml", "*/javascript", "*/sql")

T_co = TypeVar("T_co", default=Any, covariant=True)


@dataclass(frozen=True, kw_only=True)
class Part:
    """What a spec declares of one kind of content."""

    description: str | None = None
    mime: Sequence[str] = field(default_factory=tuple)
    max_bytes: int | None = None
    untrusted: bool | None = None
    source: str | None = None
    """With `http`, the JMESPath of the text in the answer. Without one, it is the whole body."""

    def mimes(self, kind: str) -> Sequence[str]:
        return self.mime or [_ANY_MIME.get(kind, "*/*")]


@dataclass(frozen=True)
class Image:
    kind: ClassVar[str] = "image"
    data: bytes = field(repr=False)
    mime: str


@dataclass(frozen=True)
class Audio:
    kind: ClassVar[str] = "audio"
    data: bytes = field(repr=False)
    mime: str


@dataclass(frozen=True)
class File:
    """A file that travels inside the result. Give `data` as a str if the model should read it."""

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


class Result(Generic[T_co]):
    """A tool's `output` together with its content."""

    def __init__(self, data: T_co, *content: Piece) -> None:
        self.data = data
        self.content = content


def matches(mime: str, patterns: Sequence[str]) -> bool:
    """Whether a media type, whatever its parameters, is among some such as `image/*`."""
    return any(fnmatchcase(essence(mime), essence(pattern)) for pattern in patterns)


def is_text(mime: str) -> bool:
    return matches(mime, _TEXT_MIMES)


def essence(mime: str) -> str:
    """A media type without its parameters, in lower case."""
    return mime.partition(";")[0].strip().lower()


def kind_of(piece: object) -> str:
    if not isinstance(piece, Piece):
        raise TypeError(f"content is a str, Image, Audio, File or Link, not {type(piece).__name__}")
    return "text" if isinstance(piece, str) else piece.kind


def to_block(piece: Piece) -> JsonObject:
    """The content block of MCP for a piece."""
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    if isinstance(piece, File):
        uri = f"attachment:///{quote(piece.name, safe='')}"
        return {"type": "resource", "resource": contents(uri, piece.mime, piece.data)}
    if isinstance(piece, Link):
        about = {"mimeType": piece.mime, "description": piece.description}
        given = {key: str(value) for key, value in about.items() if value is not None}
        return {"type": "resource_link", "uri": str(piece.uri), "name": str(piece.name), **given}
    return {"type": piece.kind, "data": _encoded(piece.data), "mimeType": piece.mime}


def contents(uri: str, mime: str, data: bytes | str) -> JsonObject:
    body = {"text": data} if isinstance(data, str) else {"blob": _encoded(data)}
    return {"uri": uri, "mimeType": mime, **body}


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def with_hidden_spelled_out(value: Any) -> Any:
    """A block in whose texts nothing is hidden from a person who reads along."""
    if isinstance(value, dict):
        return {
            key: item if key in ("data", "blob") else with_hidden_spelled_out(item)
            for key, item in value.items()
        }
    return spell_out_hidden(value) if isinstance(value, str) else value


def shortened(text: str, room: int) -> str:
    """Text that fits, with a last line that says how much is missing. That line always stays."""
    if len(text) <= room:
        return text

    def notice(missing: int) -> str:
        return f"\n[Cut short: {missing} of {len(text)} characters are missing.]"

    kept = max(0, room - len(notice(len(text))))
    return min(text, text[:kept] + notice(len(text) - kept), key=len)


def from_example(declared: Mapping[str, Part], content: Mapping[str, str]) -> list[Piece]:
    """Raises ValueError where what should be base64 is not."""
    pieces: list[Piece] = []
    for kind, text in content.items():
        if kind in BINARY:
            mime = declared.get(kind, Part()).mimes(kind)[0]
            mime = mime.replace("*/*", "application/*").replace("*", "octet-stream")
            pieces.append(
                BINARY[kind](base64.b64decode("".join(text.split()), validate=True), mime)
            )
        else:
            pieces.append(Link(text, text) if kind == "link" else text)
    return pieces


BINARY: dict[str, type[Image | Audio | File]] = {"image": Image, "audio": Audio, "file": File}
