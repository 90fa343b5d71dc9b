"""The content that a handler may return: text, images, audio, files and links."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeAlias

from typing_extensions import TypeVar

if TYPE_CHECKING:
    from mcp_types import ContentBlock
else:
    ContentBlock = Any  # importing the SDK would triple the time that a server takes to start

T_co = TypeVar("T_co", default=Any, covariant=True)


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


class Block(dict[str, Any]):
    """A valid MCP content block from another server, which a back end has fitted to `content`."""

    @property
    def kind(self) -> str:
        """The key in a tool's `content` that declares it."""
        return {"resource": "file", "resource_link": "link"}.get(self["type"]) or self["type"]

    @property
    def encoded(self) -> str:
        """Its bytes as base64. Empty if it has none."""
        return str(self.get("data") or self.get("resource", {}).get("blob", ""))


BINARY: dict[str, type[Image | Audio | File]] = {"image": Image, "audio": Audio, "file": File}
"""The kinds of content that hold bytes, each with its class."""


class Result(Generic[T_co]):
    """What a tool with both `output` and `content` returns.

    `data` is the output, and any number of texts, images, sounds, files and links follow it:

        return Result({"points": 12}, Image(png, "image/png"))
    """

    def __init__(self, data: T_co, *content: Piece | Block) -> None:
        self.data = data
        self.content = content


@dataclass(frozen=True)
class Message:
    """One message of a prompt, such as `Message("assistant", "Which note?")`."""

    role: Literal["user", "assistant"]
    content: Piece | Mapping[str, Any]
    """Text, an Image, Audio, File or Link, or a mapping that is an MCP content block."""


Messages: TypeAlias = Piece | Message | Sequence[Piece | Message]
"""What a prompt's handler returns. Content outside a Message gets the role "user"."""

Contents: TypeAlias = str | bytes | File
"""What the handler of a resource without `output` returns.

A File sets the media type, unless the spec gives one.
"""

Content: TypeAlias = Mapping[str, Any] | str | Sequence[ContentBlock | Mapping[str, Any]]
"""What a tool with no output schema returns: a JSON object, text, or MCP content blocks."""
