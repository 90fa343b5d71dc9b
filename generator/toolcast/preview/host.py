"""The facts about one host, as hosts.toml gives them."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Literal

from ..schema.values import JsonObject
from .names import Naming
from .typescript import Budget


@dataclass(frozen=True, kw_only=True)
class Text:
    """What a host does to a description, or to a server's instructions."""

    adds: str = ""
    """A sentence of its own, which follows the text and may be cut with it."""
    trim: bool = False
    first_line: bool = False
    most: int | None = None
    unit: Literal["bytes", "characters"] = "characters"
    mark: str = ""
    """Ends a text that was cut, and counts towards `most`."""
    if_none: str = ""

    def size(self, text: str) -> int:
        return len(text.encode() if self.unit == "bytes" else text)

    def shown(self, text: str, server: str) -> str:
        if self.adds:
            text = text.strip()
            stop = "." if text and not text.endswith((".", "!", "?")) else ""
            text = f"{text}{stop} {self.adds.format(server=server)}".lstrip()
        text = text.strip().partition("\n")[0].strip() if self.first_line else text
        if self.most is not None and self.size(text) > self.most:
            end = self.most - len(self.mark)
            in_bytes = self.unit == "bytes"
            text = text.encode()[:end].decode(errors="ignore") if in_bytes else text[:end]
            text += self.mark
        return text.strip() if self.trim else text

    def excess(self, text: str) -> str | None:
        """Such as `1,200 bytes, cut at 1,000`, if the text is too long."""
        is_cut = self.most is not None and self.size(text.rstrip()) > self.most
        return f"{self.size(text):,} {self.unit}, cut at {self.most:,}" if is_cut else None


@dataclass(frozen=True, kw_only=True)
class Room:
    """The bytes that a server's tools may take. They are let in by the order of their names."""

    each: int
    total: int
    wrapping: int
    """What each takes beside its name, description and schema, its namespace and instructions."""


@dataclass(frozen=True, kw_only=True)
class Results:
    """What the model receives of a call's result."""

    success: str
    error: str
    limit: int | None = None
    """None where it is not known."""
    unit: str | None = None
    if_larger: str | None = None


@dataclass(frozen=True, kw_only=True)
class Host:
    id: str
    title: str
    version: str
    was_run: bool
    """Whether the tests compare these facts with the real program."""
    source: str
    notes: Sequence[str] = ()
    is_modern: bool = False
    """Whether it speaks the 2026 protocol, in which a server may list more."""
    audited: Sequence[Literal["schema", "description", "instructions", "names", "room"]] = ()
    """The losses that the rules report under this host's name. With `names` or `room`, they also
    report what it `needs`."""
    needs: JsonObject | None = None
    """A JSON Schema for a listed tool. If one tool does not fit it, the host takes none."""
    skips: Mapping[str, JsonObject] = field(default_factory=dict)
    """Each reason to keep a tool from the model, with a JSON Schema for those tools."""
    names: Naming
    description: Text
    instructions: Text
    schema: Sequence[JsonObject] = ()
    """The steps by which it rewrites an input schema."""
    typescript: Budget | None = None
    """Given if the model gets a TypeScript declaration in place of the schema."""
    room: Room | None = None
    results: Results


_PARTS = {"names": Naming, "description": Text, "instructions": Text, "results": Results}
_OPTIONAL_PARTS = {"typescript": Budget, "room": Room}
_DATA = tomllib.loads(resources.files(__package__).joinpath("hosts.toml").read_text("utf-8"))


def _host(id: str) -> Host:
    own: dict[str, Any] = dict(_DATA[id])
    base = _DATA[own.pop("like")] if "like" in own else {}
    facts = base | own
    facts |= {key: kind(**base.get(key, {}) | own.get(key, {})) for key, kind in _PARTS.items()}
    facts |= {key: kind(**facts[key]) for key, kind in _OPTIONAL_PARTS.items() if key in facts}
    return Host(id=id, **facts)


HOSTS = {id: _host(id) for id in _DATA}
