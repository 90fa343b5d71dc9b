"""Prompts: messages that a person picks in a host, and fills in with arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ...schema.shape import Shape
from ...schema.values import JsonObject, as_text
from ..handlers.content import Message, Messages
from ..support.templates import fill
from .tool import Kind, Tool, Traits


@dataclass(frozen=True, kw_only=True)
class PromptTraits(Traits):
    """What a spec declares about a prompt. The generator's model extends this too."""

    kind: ClassVar[Kind] = "prompt"
    messages: Sequence[Message] = ()
    """The messages that the spec gives, if any. Their content is a template of `templates.py`."""

    def listed(self, input_schema: JsonObject, output_schema: JsonObject | None) -> JsonObject:
        root = Shape(input_schema)
        return self._entry(arguments=[_argument(root, name) for name in root.properties] or None)

    @property
    def fixed_handler(self) -> Callable[[JsonObject], Any] | None:
        def filled(values: JsonObject) -> Messages:
            return [Message(each.role, fill(str(each.content), values)) for each in self.messages]

        return filled if self.messages else None


@dataclass(frozen=True, kw_only=True)
class Prompt(PromptTraits, Tool):
    """A prompt in a generated registry. It is called in the same way as a read-only tool."""

    needs: Sequence[str] = ()
    """The tools that its messages name. It is switched off with any of them."""


def _argument(root: Shape, name: str) -> JsonObject:
    """MCP gives an argument no schema, so its choices and default go into its description."""
    shape = root.properties[name]
    about = [shape.get("description")]
    if shape.choices:
        about.append(f"One of {', '.join(map(as_text, shape.choices))}.")
    if name in root.defaults:
        about.append(f"Default: {as_text(root.defaults[name])}.")
    texts = {"title": shape.get("title"), "description": " ".join(filter(None, about))}
    given = {key: text for key, text in texts.items() if text}
    return {"name": name, **given, "required": name in root.required}
