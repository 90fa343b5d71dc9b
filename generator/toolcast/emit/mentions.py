"""Finding the text that names a tool, so that a server can leave it out along with that tool."""

import re
from collections.abc import Iterable
from typing import Any

from ..runtime.app.toolsets import described
from ..spec import PromptSpec, Spec, ToolSpec
from ..spec.clauses import is_ordinary_word, split_line
from .python import CallCode

_WORD = re.compile(r"\w+(?:[.-]\w+)*")


class Mentions:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._tools = {tool.name: tool for tool in spec.tools}
        self._lines: dict[str, CallCode] = {}
        errors = [text for info in spec.errors.values() for text in (info.when, info.hint)]
        self._collect([spec.instructions, *errors], None)

    @property
    def lines(self) -> dict[str, list[CallCode]]:
        """The contract's `lines`, if it has any."""
        return {"lines": list(self._lines.values())} if self._lines else {}

    def add(self, tool: ToolSpec) -> dict[str, list[str]]:
        """Collect a tool's lines. For a prompt whose messages name tools, give its `needs`."""
        schemas = (tool.published_input, tool.output.schema if tool.output else {})
        fields = [node["description"] for schema in schemas for node in described(schema)]
        self._collect([tool.description, *tool.hints.values(), *fields], tool)
        messages = tool.messages if isinstance(tool, PromptSpec) else ()
        needs = {name for each in messages for name in self._named(str(each.content), tool)}
        return {"needs": sorted(needs)} if needs else {}

    def _collect(self, texts: Iterable[str | None], owner: ToolSpec | None) -> None:
        for line in "\n".join(filter(None, texts)).split("\n"):
            if line not in self._lines and self._named(line, owner):
                label, sentences = split_line(line)
                parts = [self._sentence(each) for each in sentences]
                self._lines[line] = CallCode("Line", parts, {"label": label} if label else {})

    def _named(self, text: str, owner: ToolSpec | None = None) -> list[str]:
        """The tools that a text names, and that can be off while the text's owner is served."""
        return [
            name
            for name in sorted(self._tools.keys() & _WORD.findall(text))
            if _can_be_off(self._tools[name], owner) and self._means_tool(name, text)
        ]

    def _means_tool(self, name: str, text: str) -> bool:
        known = [f"use {name} instead", f"`{name}`", *self._spec.mentions.get(name, ())]
        return not is_ordinary_word(name) or any(clause in text for clause in known)

    def _sentence(self, parts: list[str]) -> Any:
        if not any(map(self._named, parts[::2])):
            return "".join(parts)
        written: list[Any] = list(parts)
        for at in range(0, len(parts), 2):
            text, tools = parts[at], self._named(parts[at])
            case = {"keeps_case": True} if len(parts) > 1 and self._keeps_case(text) else {}
            written[at] = CallCode("Clause", [text, *tools], case) if tools or case else text
        return written if len(written) > 1 else written[0]

    def _keeps_case(self, clause: str) -> bool:
        """Whether a capital would spoil its first word, such as a tool's or a field's name."""
        first = found[0] if (found := _WORD.match(clause)) else ""
        is_name = first in self._tools or not is_ordinary_word(first)
        return is_name and clause[:1] != clause[:1].upper()


def _can_be_off(tool: ToolSpec, owner: ToolSpec | None) -> bool:
    if owner is None:
        return bool(tool.toolset) or not tool.read_only
    return tool.toolset not in (None, owner.toolset) or (owner.read_only and not tool.read_only)
