"""Prompts: messages that a person picks in a host, and fills in with arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

from ...schema.shape import Shape
from ...schema.values import JsonObject, without_empty
from .tool import DeclaredTool, Kind, Tool


class WrittenMessage(Protocol):
    """A `Message` of the spec. Its content is a template of `templates.py`."""

    @property
    def role(self) -> Literal["user", "assistant"]: ...
    @property
    def content(self) -> object: ...


@dataclass(frozen=True, kw_only=True)
class DeclaredPrompt(DeclaredTool):
    """What a spec declares about a prompt. The generator's model extends this too."""

    kind: ClassVar[Kind] = "prompt"
    messages: Sequence[WrittenMessage] = ()

    def listed(self, input_schema: JsonObject, output_schema: JsonObject | None) -> JsonObject:
        root = Shape(input_schema)
        return self._entry(arguments=[_argument(root, name) for name in root.properties] or None)

    @property
    def is_fixed(self) -> bool:
        return bool(self.messages)


@dataclass(frozen=True, kw_only=True)
class Prompt(DeclaredPrompt, Tool):
    """A prompt in a generated registry. It is called in the same way as a read-only tool."""

    needs: Sequence[str] = ()
    """The tools that its messages name. It is switched off with any of them."""


def _argument(root: Shape, name: str) -> JsonObject:
    """MCP gives an argument no schema, so its choices and default go into its description."""
    texts = {"title": root.properties[name].get("title"), "description": root.about(name)}
    return {"name": name, **without_empty(texts), "required": name in root.required}
