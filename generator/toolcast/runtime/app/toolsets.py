"""Narrows a contract to what `--toolsets`, `--read-only` and `--skip-confirmation` select.

Descriptions and hints are edited too, so that none sends the model to a tool that is switched off.
"""

import copy
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ...schema.documents import subschemas
from ...schema.validation import Input, Output
from ..contract.questions import CONFIRM_IF_POSSIBLE_SENTENCE, CONFIRM_SENTENCE, NEEDS_USER_KEY
from ..contract.server import Contract, ServerInfo
from ..contract.tool import Tool
from ..support.errors import SetupError

ALL, DEFAULT = "all", "default"

_LABEL = re.compile(r"(?:Use when|Avoid when|Returns): |\s*(?:[-*]|\d+\.) ")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) +")
_CLAUSE_END = re.compile(r"(; |, or |(?<=^Deprecated): )")
_WORD = re.compile(r"\w+(?:[.-]\w+)*")

T = TypeVar("T", bound=Tool)


def _chosen_toolsets(settings: ServerInfo, names: Collection[str] | None) -> set[str]:
    """The toolsets that the names stand for. They may include `all` and `default`."""
    toolsets = settings.toolsets
    groups = {ALL: set(toolsets), DEFAULT: {name for name in toolsets if toolsets[name].default}}
    groups |= {name: {name} for name in toolsets}
    if unknown := [name for name in names or () if name not in groups]:
        choices = ", ".join([*toolsets, DEFAULT, ALL])
        raise SetupError(f"no toolset is named {', '.join(unknown)}; the choices are {choices}")
    return set().union(*(groups[name] for name in ([DEFAULT] if names is None else names)))


def served(
    contract: Contract, toolsets: Collection[str] | None, read_only: bool, skip_confirmation: bool
) -> Contract:
    """The contract without what is switched off, and without any text that mentions it."""
    chosen = {None, *_chosen_toolsets(contract, toolsets)}  # a tool in no toolset is always on

    def is_on(tool: Tool) -> bool:
        return tool.toolset in chosen and (tool.read_only or not read_only)

    off = _SwitchedOff({tool.name for tool in contract.tools if not is_on(tool)}, contract)
    tools = [off.remove_from_tool(tool) for tool in contract.tools if is_on(tool)]
    return replace(
        contract,
        instructions=off.remove_from(contract.instructions),
        tools=list(map(_without_confirmation, tools)) if skip_confirmation else tools,
        resources=[off.remove_from_tool(each) for each in contract.resources if is_on(each)],
        prompts=[
            off.remove_from_tool(each)
            for each in contract.prompts
            if is_on(each) and not any(off.is_named_in(str(m.content)) for m in each.messages)
        ],
        errors={
            code: replace(
                info,
                when=off.remove_from(info.when) or "The call failed.",
                hint=off.remove_from(info.hint) or "Tell the user what happened.",
            )
            for code, info in contract.errors.items()
        },
        removed={old: None if new in off.names else new for old, new in contract.removed.items()},
    )


def _without_confirmation(tool: Tool) -> Tool:
    text = tool.description
    if text and tool.confirm:
        for sentence in (CONFIRM_SENTENCE, CONFIRM_IF_POSSIBLE_SENTENCE):
            text = re.sub(rf"\s?{re.escape(sentence)}", "", text).strip()
    meta = tool.meta
    if meta and tool.confirm:
        meta = {key: value for key, value in meta.items() if key != NEEDS_USER_KEY} or None
    return replace(tool, confirm=None, description=text, meta=meta)


def is_ordinary_word(name: str) -> bool:
    """Whether prose may hold this name without meaning the tool, as with `search`."""
    return name.isalpha() and name[1:].islower()


def clauses(text: str) -> Iterator[str]:
    """The clauses of a text. A clause is the smallest part that is ever removed."""
    for line in text.splitlines():
        for sentence in _SENTENCE_END.split(_split_label(line)[1]):
            yield from map(str.strip, _CLAUSE_END.split(sentence)[::2])


def _split_label(line: str) -> tuple[str, str]:
    """A line's label or bullet, such as `Use when: `, and the rest of the line."""
    end = found.end() if (found := _LABEL.match(line)) else 0
    return line[:end], line[end:]


@dataclass(frozen=True)
class _SwitchedOff:
    """The tools that are switched off. It removes each clause that names one from a text."""

    names: set[str]
    contract: Contract

    def is_named_in(self, text: str) -> bool:
        if not self.names:
            return False
        for name in self.names.intersection(_WORD.findall(text)):
            known = [f"use {name} instead", f"`{name}`", *self.contract.mentions.get(name, ())]
            if not is_ordinary_word(name) or any(clause in text for clause in known):
                return True
        return False

    def remove_from_tool(self, tool: T) -> T:
        changes: dict[str, Any] = {"description": self.remove_from(tool.description)}
        hints = {code: self.remove_from(hint) for code, hint in tool.hints.items()}
        changes["hints"] = {code: hint for code, hint in hints.items() if hint}
        if schema := self._remove_from_schema(tool.input.schema):
            changes["input"] = Input(schema)
        if tool.output and (schema := self._remove_from_schema(tool.output.schema)):
            changes["output"] = Output(schema, tool.output.closed)
        return replace(tool, **changes)

    def remove_from(self, text: str | None) -> str | None:
        if not (text and self.is_named_in(text)):
            return text
        lines = (
            self._remove_from_line(line) if self.is_named_in(line) else line
            for line in text.split("\n")
        )
        return "\n".join(line for line in lines if line is not None) or None

    def _remove_from_line(self, line: str) -> str | None:
        label, rest = _split_label(line)
        kept = " ".join(filter(None, map(self._remove_from_sentence, _SENTENCE_END.split(rest))))
        return label + kept if kept else None

    def _remove_from_sentence(self, sentence: str) -> str:
        parts = ["", *_CLAUSE_END.split(sentence)]
        kept: list[str] = []
        for separator, clause in zip(parts[::2], parts[1::2], strict=True):
            if not self.is_named_in(clause):
                kept += [separator, clause]
        text = "".join(kept[1:])  # without the first separator
        return self._as_sentence(text) if text and text != sentence else text

    def _as_sentence(self, text: str) -> str:
        """Add a capital and a full stop. A name, as of a tool or a field, must keep its case."""
        first = _WORD.match(text)
        if first and is_ordinary_word(first[0]) and first[0] not in self.contract.by_name:
            text = text[0].upper() + text[1:]
        return text if text.endswith((".", "!", "?")) else f"{text}."

    def _remove_from_schema(self, schema: dict[str, Any]) -> dict[str, Any] | None:
        """A copy with its descriptions edited, or None if none of them needs it."""
        nodes = (node for _, node in subschemas(schema)) if self.names else ()
        if not any(self.is_named_in(str(node.get("description", ""))) for node in nodes):
            return None
        schema = copy.deepcopy(schema)
        for _, node in subschemas(schema):
            if isinstance(node.get("description"), str):
                node["description"] = self.remove_from(node["description"]) or ""
        return schema
