"""The kinds of content that a tool declares, and their media types."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

_ANY_MIME = {"image": "image/*", "audio": "audio/*"}
_TEXT_MIMES = ("text/*", "*[/+]json", "*[/+]xml", "*[/+-]yaml", "*/toml", "*/javascript", "*/sql")


@dataclass(frozen=True, kw_only=True)
class Part:
    """One entry of a tool's `content` in the spec: what is allowed for that kind of content."""

    description: str | None = None
    mime: Sequence[str] = field(default_factory=tuple)
    """The media types that are allowed. They may be patterns, such as `image/*`."""
    max_bytes: int | None = None
    untrusted: bool | None = None
    source: str | None = None
    """The JMESPath of the text in an upstream's answer. None is the whole of that."""

    def mimes(self, kind: str) -> Sequence[str]:
        """The allowed media types, which default to all that suit the kind."""
        return self.mime or [_ANY_MIME.get(kind, "*/*")]


def any_content() -> dict[str, Part]:
    """What `content: any` stands for."""
    return dict.fromkeys(("text", "image", "audio", "file", "link"), Part(untrusted=True))


def matches(mime: str, patterns: Sequence[str]) -> bool:
    """Whether a media type fits any of the patterns, such as `image/*`. Parameters are ignored."""
    return any(fnmatchcase(bare_media_type(mime), bare_media_type(pattern)) for pattern in patterns)


def is_text(mime: str) -> bool:
    return matches(mime, _TEXT_MIMES)


def bare_media_type(mime: str) -> str:
    """A media type without its parameters, in lower case."""
    return mime.partition(";")[0].strip().lower()
