"""The part of a contract that an operator chooses to serve."""

import copy
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..schema.documents import subschemas
from ..schema.validation import Input, Output
from .contract import Contract, Settings, Tool
from .errors import SetupError
from .questions import CONFIRM_IF_POSSIBLE_SENTENCE, CONFIRM_SENTENCE

ALL, DEFAULT = "all", "default"

_LABEL = re.compile(r"(?:Use when|Avoid when|Returns): |\s*(?:[-*]|\d+\.) ")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) +")
_CLAUSE_END = re.compile(r"(; |, or |(?<=^Deprecated): )")
_WORD = re.compile(r"\w+(?:[.-]\w+)*")

T = TypeVar("T", bound=Tool)


@dataclass(frozen=True, kw_only=True)
class Toolset:
    description: str
    default: bool = True


def chosen_toolsets(settings: Settings, names: Collection[str] | None) -> set[str]:
    """`all` and `default` stand for several. None is the default ones."""
    toolsets = settings.toolsets
    groups = {ALL: set(toolsets), DEFAULT: {n for n, each in toolsets.items() if each.default}}
    groups |= {name: {name} for name in toolsets}
    if unknown := [name for name in names or () if name not in groups]:
        choices = ", ".join([*toolsets, DEFAULT, ALL])
        raise SetupError(f"no toolset is named {', '.join(unknown)}; the choices are {choices}")
    return set().union(*(groups[name] for name in ([DEFAULT] if names is None else names)))


def served(
    contract: Contract, toolsets: Collection[str] | None, read_only: bool, skip_confirmation: bool
) -> Contract:
    """The contract without what is switched off, and without any text that leads there."""
    chosen = {None, *chosen_toolsets(contract, toolsets)}

    def is_on(tool: Tool) -> bool:
        return tool.toolset in chosen and (tool.read_only or not read_only)

    off = _SwitchedOff({t.name for t in contract.tools if not is_on(t)}, contract.mentions)
    tools = [off.left_out_of(tool) for tool in contract.tools if is_on(tool)]
    return replace(
        contract,
        instructions=off.text(contract.instructions),
        tools=list(map(_without_confirmation, tools)) if skip_confirmation else tools,
        resources=[off.left_out_of(each) for each in contract.resources if is_on(each)],
        prompts=[
            off.left_out_of(each)
            for each in contract.prompts
            if is_on(each) and not any(off.is_in(str(m.content)) for m in each.messages)
        ],
        errors={
            code: replace(
                info,
                when=off.text(info.when) or "The call failed.",
                hint=off.text(info.hint) or "Tell the user what happened.",
            )
            for code, info in contract.errors.items()
        },
        removed={old: None if new in off.names else new for old, new in contract.removed.items()},
    )


def _without_confirmation(tool: Tool) -> Tool:
    text = tool.description
    for sentence in (CONFIRM_SENTENCE, CONFIRM_IF_POSSIBLE_SENTENCE) if tool.confirm else ():
        text = text and re.sub(rf"\s{re.escape(sentence)}", "", text)
    return replace(tool, confirm=None, description=text)


def is_ordinary_word(name: str) -> bool:
    """Whether prose may hold this name without meaning the tool, as with `search`."""
    return name.isalpha() and name[1:].islower()


def clauses(text: str) -> Iterator[str]:
    for line in text.splitlines():
        for sentence in _SENTENCE_END.split(_split_label(line)[1]):
            yield from map(str.strip, _CLAUSE_END.split(sentence)[::2])


def _split_label(line: str) -> tuple[str, str]:
    end = found.end() if (found := _LABEL.match(line)) else 0
    return line[:end], line[end:]


@dataclass(frozen=True)
class _SwitchedOff:
    """Takes each clause that names one of these tools out of a text."""

    names: set[str]
    mentions: Mapping[str, Sequence[str]]

    def is_in(self, text: str) -> bool:
        for name in self.names.intersection(_WORD.findall(text)) if self.names else ():
            known = [f"use {name} instead", f"`{name}`", *self.mentions.get(name, ())]
            if not is_ordinary_word(name) or any(clause in text for clause in known):
                return True
        return False

    def left_out_of(self, tool: T) -> T:
        changes: dict[str, Any] = {"description": self.text(tool.description)}
        if schema := self._schema(tool.input.schema):
            changes["input"] = Input(schema)
        if tool.output and (schema := self._schema(tool.output.schema)):
            changes["output"] = Output(schema, tool.output.closed)
        return replace(tool, **changes)

    def text(self, text: str | None) -> str | None:
        if not (text and self.is_in(text)):
            return text
        lines = (self._line(line) if self.is_in(line) else line for line in text.split("\n"))
        return "\n".join(line for line in lines if line is not None) or None

    def _line(self, line: str) -> str | None:
        label, rest = _split_label(line)
        kept = " ".join(filter(None, map(self._sentence, _SENTENCE_END.split(rest))))
        return label + kept if kept else None

    def _sentence(self, sentence: str) -> str:
        parts = ["", *_CLAUSE_END.split(sentence)]
        pairs = zip(parts[::2], parts[1::2], strict=True)
        kept = [part for pair in pairs if not self.is_in(pair[1]) for part in pair]
        text = "".join(kept[1:])
        if text and text != sentence:
            return text[0].upper() + text[1:].removesuffix(".") + "."
        return text

    def _schema(self, schema: dict[str, Any]) -> dict[str, Any] | None:
        """None if the schema can stay as it is."""
        nodes = (node for _, node in subschemas(schema)) if self.names else ()
        if not any(self.is_in(str(node.get("description", ""))) for node in nodes):
            return None
        schema = copy.deepcopy(schema)
        for _, node in subschemas(schema):
            if isinstance(node.get("description"), str):
                node["description"] = self.text(node["description"]) or ""
        return schema
