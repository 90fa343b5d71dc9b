"""Changing some values of a YAML file while every other line, and every comment, stays."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from typing import Any

import yaml

from ..schema.values import JsonObject
from ..spec.document import Document, Node
from .merge import is_same
from .yaml_text import dump, entry, is_set_apart

_LINE = re.compile("[^\n\r\x85\u2028\u2029]*(?:\r\n|[\n\r\x85\u2028\u2029]|$)")
_FLOW_STARTS = (yaml.FlowMappingStartToken, yaml.FlowSequenceStartToken)
_FLOW_ENDS = (yaml.FlowMappingEndToken, yaml.FlowSequenceEndToken)
_DOCUMENT_MARKS = (yaml.DirectiveToken, yaml.DocumentStartToken, yaml.DocumentEndToken)

_Splice = tuple[int, int, list[str]]
"""The lines from the first number up to the second give way to the new ones."""


class UnpatchableError(Exception):
    """The text says why, for the user."""


class _AsWritten(float):
    """A version such as 2.10 is a number to YAML, and must not come back as 2.1."""

    text: str

    def __repr__(self) -> str:
        return self.text


def value_of(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: value_of(member) for key, member in node.members.items()}
    if isinstance(node.value, list):
        return [value_of(member) for member in node.members.values()]
    if isinstance(node.value, float):
        number = _AsWritten(node.value)
        number.text = str(node.text)
        return number
    return node.value


def _trimmed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _trimmed(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_trimmed, value))
    return value.rstrip("\n") if isinstance(value, str) else value


class YamlFile:
    def __init__(self, text: str, disposable: Collection[str] = ()) -> None:
        """A comment that is among `disposable` goes when its entry does."""
        self.text = text
        self._root = Document(text, "").root
        self.value: JsonObject = value_of(self._root) or {}
        self._disposable = disposable
        self._lines = [line for line in _LINE.findall(text) if line]
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._code: dict[int, int] = {}
        """For each line that has more than a comment, where that ends."""
        self._keys: dict[int, int] = {}
        """For each line that starts an entry outside braces, the key's column."""
        self._linked: set[int] = set()
        self._scan()
        self._code_lines = sorted(self._code)

    def patched(self, value: JsonObject) -> str:
        if is_same(self.value, value):
            return self.text
        if self._is_block(self._root, -1):
            splices = list(self._mapping(self._root, value, ()))
        else:
            start, stop = self._code_lines[0], self._code_lines[-1] + 1
            splices = [self._replaced(start, stop, dump(value).splitlines())]
        pieces, done = [], 0
        for start, stop, lines in sorted(splices, key=lambda splice: splice[:2]):
            pieces += self._lines[done:start]
            if lines and pieces and not pieces[-1].endswith(("\n", "\r")):
                pieces.append(self._newline)
            pieces += [line + self._newline for line in lines]
            done = max(done, stop)
        text = "".join([*pieces, *self._lines[done:]])
        # A block of text that ended the file gains a line break when something follows it.
        made = Document(text, "").root.value
        if not is_same(_trimmed(made), _trimmed(value)):
            cause = "an alias shares that place" if self._linked else "the file's layout hinders it"
            raise UnpatchableError(cause)
        return text

    def _scan(self) -> None:
        depth = 0
        for token in yaml.scan(self.text, yaml.CSafeLoader):
            start, end = token.start_mark, token.end_mark
            depth += isinstance(token, _FLOW_STARTS) - isinstance(token, _FLOW_ENDS)
            if isinstance(token, yaml.KeyToken) and not depth:
                self._keys.setdefault(start.line, start.column)
            elif isinstance(token, yaml.AnchorToken | yaml.AliasToken):
                self._linked.add(start.line)
            if isinstance(token, _DOCUMENT_MARKS) or start.index == end.index:
                continue
            for number in range(start.line, end.line):
                if self._lines[number].strip():
                    self._code[number] = len(self._lines[number])
            if getattr(token, "style", None) in ("|", ">"):  # a comment may follow the sign
                header = re.compile(r"\S+").match(self._lines[start.line], start.column)
                self._code[start.line] = header.end() if header else start.column
            if end.column and self._lines[end.line][: end.column].strip():
                self._code[end.line] = end.column

    def _is_block(self, node: Node, below: int) -> bool:
        return any(self._is_own(key, below) for key in node.keys.values())

    def _is_own(self, key: Node, below: int) -> bool:
        """One that an alias brings was written further up."""
        return key.line > below and self._keys.get(key.line) == key.column

    def _mapping(
        self, node: Node, value: JsonObject, path: tuple[str, ...], below: int = -1
    ) -> Iterator[_Splice]:
        own = {str(name): key for name, key in node.keys.items() if self._is_own(key, below)}
        first = min(own.values(), key=lambda key: key.line)
        place, is_first = self._above(first, below), True
        for name, wanted in value.items():
            at, member = (*path, name), node.members.get(name)
            gap = [""] * is_set_apart(at)
            if name in own:
                place, is_first = self._end(own[name]), False
            if member and is_same(member.value, wanted):
                continue
            if not member or name not in own:
                lines = list(entry(value, name, at, first.column))
                yield place, place, [*lines, *gap] if is_first else [*gap, *lines]
            elif wanted and isinstance(wanted, dict) and self._is_block(member, own[name].line):
                yield from self._mapping(member, wanted, at, own[name].line)
            else:
                start = own[name].line
                has_notes = any(map(self._comment, range(start + 1, place)))
                lines = list(entry({name: wanted}, name, at, first.column, as_block=has_notes))
                yield self._replaced(start, place, lines)
        for key in (key for name, key in own.items() if name not in value):
            start, stop = self._above(key, below), self._end(key)
            _, _, comments = self._replaced(start, stop, [])
            if not comments and key is first and stop < len(self._lines):
                stop += not self._lines[stop].strip()
            elif not comments:
                start -= not self._lines[start - 1].strip()
            yield start, stop, comments

    def _above(self, key: Node, below: int) -> int:
        """The first of the comments that stand directly above a key."""
        line = key.line
        while (
            below >= 0 and line - 1 not in self._code and 0 <= self._margin(line - 1) <= key.column
        ):
            line -= 1
        return line

    def _end(self, key: Node) -> int:
        """The line after an entry's last, and after the comments that are indented under it."""
        lines = self._code_lines
        index = bisect_right(lines, key.line)
        while index < len(lines) and self._keys.get(lines[index], key.column + 1) > key.column:
            index += 1
        end = lines[index - 1] + 1
        for line in range(end, lines[index] if index < len(lines) else len(self._lines)):
            if self._margin(line) > key.column:
                end = line + 1
            elif self._lines[line].strip():
                break
        return end

    def _margin(self, line: int) -> int:
        """The column of the comment on a line that has nothing else, or -1."""
        return self._comment(line).find("#")

    def _comment(self, line: int) -> str:
        rest = self._lines[line][self._code.get(line, 0) :].rstrip()
        return rest if rest.lstrip().startswith("#") else ""

    def _replaced(self, start: int, stop: int, lines: list[str]) -> _Splice:
        """A comment stays with its line if that is still there, and otherwise goes above."""
        if not self._linked.isdisjoint(range(start, stop)):
            raise UnpatchableError("that place has an anchor or an alias")
        twins = {line.strip(): number for number, line in reversed(list(enumerate(lines)))}
        above: dict[int, list[str]] = {}
        beside: dict[int, str] = {}
        for number in range(start, stop):
            comment = self._comment(number)
            if not comment or comment.strip() in self._disposable:
                continue
            later = bisect_left(self._code_lines, number)
            owner = self._code_lines[min(later, len(self._code_lines) - 1)]
            twin = twins.get(self._lines[owner][: self._code[owner]].strip(), 0)
            if lines and owner == number and (twin or number == start) and twin not in beside:
                beside[twin] = "  " + comment.strip()
            else:
                margin = re.match(" *", lines[twin] if lines else self._lines[start])
                above.setdefault(twin, []).append((margin[0] if margin else "") + comment.strip())
        joined = [
            each
            for number, line in enumerate(lines)
            for each in (*above.pop(number, ()), line + beside.get(number, ""))
        ]
        return start, stop, joined or above.get(0, [])
