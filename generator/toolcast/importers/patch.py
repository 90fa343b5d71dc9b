"""Changes some values of a YAML file, and keeps every other line and every comment as it is."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from ..schema.values import JsonObject, KeyPath
from ..spec.source.document import Document, Node
from .merge import differences, is_same
from .yaml_text import Commented, dump, each_member, entry, is_set_apart

_LINE = re.compile("[^\n\r\x85\u2028\u2029]*(?:\r\n|[\n\r\x85\u2028\u2029]|$)")
_FLOW_STARTS = (yaml.FlowMappingStartToken, yaml.FlowSequenceStartToken)
_FLOW_ENDS = (yaml.FlowMappingEndToken, yaml.FlowSequenceEndToken)
_DOCUMENT_MARKS = (yaml.DirectiveToken, yaml.DocumentStartToken, yaml.DocumentEndToken)

_NOWHERE = Node(-1, 0)


class _Splice(NamedTuple):
    """The file's lines from `start` up to `stop` are replaced with `lines`."""

    start: int
    stop: int
    lines: list[str]
    path: KeyPath = ()
    """The entry that these lines are for."""


class NewComments(NamedTuple):
    """The comments that an import no longer writes above a key, and those that it now does."""

    old: list[str]
    new: list[str]


def comment_lines(comments: list[str]) -> list[str]:
    """The lines that an import writes for these comments, above a key of a tool."""
    *lines, _ = entry(Commented({"": None}, {"": comments}), "", (), 4)
    return [line.strip() for line in lines]


class UnpatchableError(Exception):
    """Some changes cannot be made in this file."""

    def __init__(self, reasons: dict[KeyPath, str]) -> None:
        self.reasons = reasons
        """For each entry that cannot get its value, why not."""


class _AsWritten(float):
    """A version such as 2.10 is a number to YAML, and must not come back as 2.1."""

    text: str

    def __repr__(self) -> str:
        return self.text


def value_of(node: Node) -> Any:
    """A node's plain value, in which each float remembers how it was written."""
    if isinstance(node.value, dict):
        return {key: value_of(member) for key, member in node.members.items()}
    if isinstance(node.value, list):
        return [value_of(member) for member in node.members.values()]
    if isinstance(node.value, float):
        number = _AsWritten(node.value)
        number.text = str(node.text)
        return number
    return node.value


def _without_final_newlines(value: Any) -> Any:
    if isinstance(value, str):
        return value.rstrip("\n")
    return each_member(value, _without_final_newlines)


class YamlFile:
    def __init__(self, text: str, disposable: Collection[str]) -> None:
        """Comments in `disposable` are removed with their entries. All others are kept."""
        self.text = text
        self._root = Document(text, "").root
        self.value: JsonObject = value_of(self._root) or {}
        self._disposable = disposable
        self._lines = [line for line in _LINE.findall(text) if line]
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._code_ends: dict[int, int] = {}
        """For each line that has YAML and not only a comment, the column where the YAML ends."""
        self._key_columns: dict[int, int] = {}
        """For each line that starts an entry outside braces, the key's column."""
        self._alias_lines: set[int] = set()
        """The lines that have an anchor or an alias."""
        self._scan()
        self._code_lines = sorted(self._code_ends)

    def patched(self, value: JsonObject) -> str:
        """The file's text, changed as little as it takes to have this value."""
        if is_same(self.value, value):
            return self.text
        if self._is_block(self._root, -1):
            splices = list(self._patch_mapping(self._root, value, ()))
        else:
            start, stop = self._code_lines[0], self._code_lines[-1] + 1
            splices = [self._replace(start, stop, dump(value).splitlines())]
        if shared := [each.path for each in splices if self._has_alias(each)]:
            raise UnpatchableError(dict.fromkeys(shared, "that place has an anchor or an alias"))
        text = self._spliced(splices)
        # A block of text that ended the file gains a line break when something follows it.
        made = Document(text, "").root.value
        if wrong := list(differences(*map(_without_final_newlines, (made, value)))):
            has_aliases = bool(self._alias_lines)
            why = "an alias shares that place" if has_aliases else "the file's layout hinders it"
            raise UnpatchableError(dict.fromkeys(wrong, why))
        return text

    def recommented(self, comments: Mapping[KeyPath, NewComments]) -> str:
        """The file's text, with other comments above some keys. Any of the user's stay."""
        splices = []
        for path, (old, new) in comments.items():
            key, node, parent_line = self._root, self._root, -1
            for step in path:
                parent_line = key.line if key is not self._root else -1
                key, node = node.keys.get(step, _NOWHERE), node.members.get(step, _NOWHERE)
            if not self._is_written_here(key, parent_line):
                continue
            above = range(self._entry_start(key, parent_line), key.line)
            there = {self._lines[line].strip(): line for line in above}
            gone = there.keys() & comment_lines(old)
            splices += [_Splice(there[each], there[each] + 1, []) for each in gone]
            lines = comment_lines(new)
            if not there.keys() - gone >= set(lines):
                margin = " " * key.column
                splices.append(_Splice(key.line, key.line, [margin + each for each in lines]))
        return self._spliced(splices)

    def _spliced(self, splices: list[_Splice]) -> str:
        pieces, done = [], 0
        for start, stop, lines, _ in sorted(splices, key=lambda each: (each.start, each.stop)):
            pieces += self._lines[done:start]
            if lines and pieces and not pieces[-1].endswith(("\n", "\r")):
                pieces.append(self._newline)
            pieces += [line + self._newline for line in lines]
            done = max(done, stop)
        return "".join([*pieces, *self._lines[done:]])

    def _has_alias(self, splice: _Splice) -> bool:
        return not self._alias_lines.isdisjoint(range(splice.start, splice.stop))

    def _scan(self) -> None:
        """Fill in the tables of lines from YAML's tokens, which leave out the comments."""
        depth = 0
        for token in yaml.scan(self.text, yaml.CSafeLoader):
            start, end = token.start_mark, token.end_mark
            depth += isinstance(token, _FLOW_STARTS) - isinstance(token, _FLOW_ENDS)
            if isinstance(token, yaml.KeyToken) and not depth:
                self._key_columns.setdefault(start.line, start.column)
            elif isinstance(token, yaml.AnchorToken | yaml.AliasToken):
                self._alias_lines.add(start.line)
            if isinstance(token, _DOCUMENT_MARKS) or start.index == end.index:
                continue
            for number in range(start.line, end.line):
                if self._lines[number].strip():
                    self._code_ends[number] = len(self._lines[number])
            if getattr(token, "style", None) in ("|", ">"):  # a comment may follow the sign
                header = re.compile(r"\S+").match(self._lines[start.line], start.column)
                self._code_ends[start.line] = header.end() if header else start.column
            if end.column and self._lines[end.line][: end.column].strip():
                self._code_ends[end.line] = end.column

    def _is_block(self, node: Node, parent_line: int) -> bool:
        """Whether it is a mapping with a line for each key, and not one in braces."""
        return any(self._is_written_here(key, parent_line) for key in node.keys.values())

    def _is_written_here(self, key: Node, parent_line: int) -> bool:
        """Whether the key starts a line under its parent, and is not from an alias."""
        return key.line > parent_line and self._key_columns.get(key.line) == key.column

    def _patch_mapping(
        self, node: Node, value: JsonObject, path: tuple[str, ...], parent_line: int = -1
    ) -> Iterator[_Splice]:
        """The splices that give a block mapping this value.

        `parent_line` is the line of the mapping's own key, or -1 for the top of the file.
        """
        own = {
            str(name): key
            for name, key in node.keys.items()
            if self._is_written_here(key, parent_line)
        }
        first = min(own.values(), key=lambda key: key.line)
        # `place` is the line at which a new entry would be inserted.
        place, is_first = self._entry_start(first, parent_line), True
        for name, wanted in value.items():
            at, member = (*path, name), node.members.get(name)
            gap = [""] if is_set_apart(at) else []
            if name in own:
                place, is_first = self._entry_end(own[name]), False
            if member and is_same(member.value, wanted):
                continue
            if not member or name not in own:
                lines = list(entry(value, name, at, first.column))
                yield _Splice(place, place, [*lines, *gap] if is_first else [*gap, *lines])
            elif (
                wanted
                and isinstance(wanted, dict)
                and self._is_block(member, own[name].line)
                and own[name].line not in self._alias_lines
            ):
                yield from self._patch_mapping(member, wanted, at, own[name].line)
            else:
                start = own[name].line
                has_comments = any(map(self._comment, range(start + 1, place)))
                lines = list(entry({name: wanted}, name, at, first.column, as_block=has_comments))
                yield self._replace(start, place, lines)._replace(path=at)
        for name, key in own.items():
            if name not in value:
                is_first = key is first and len(own) > 1
                splice = self._remove(key, parent_line, is_first=is_first)
                yield splice._replace(path=(*path, name))

    def _remove(self, key: Node, parent_line: int, *, is_first: bool) -> _Splice:
        """Remove an entry. Unless one of its comments stays, a blank line beside it goes too."""
        start, stop = self._entry_start(key, parent_line), self._entry_end(key)
        splice = self._replace(start, stop, [])
        if splice.lines:
            return splice
        if is_first and stop < len(self._lines):
            return _Splice(start, stop if self._lines[stop].strip() else stop + 1, [])
        return _Splice(start if self._lines[start - 1].strip() else start - 1, stop, [])

    def _entry_start(self, key: Node, parent_line: int) -> int:
        """An entry's first line, counting the comments directly above its key."""
        line = key.line
        while (
            parent_line >= 0
            and line - 1 not in self._code_ends
            and 0 <= self._comment_column(line - 1) <= key.column
        ):
            line -= 1
        return line

    def _entry_end(self, key: Node) -> int:
        """The line after an entry's last, and after the comments that are indented under it."""
        lines = self._code_lines
        index = bisect_right(lines, key.line)
        while index < len(lines) and self._is_under(lines[index], key):
            index += 1
        end = lines[index - 1] + 1
        for line in range(end, lines[index] if index < len(lines) else len(self._lines)):
            if self._comment_column(line) > key.column:
                end = line + 1
            elif self._lines[line].strip():
                break
        return end

    def _is_under(self, line: int, key: Node) -> bool:
        """Whether a line goes on with this key's value, and does not start the next entry."""
        return line not in self._key_columns or self._key_columns[line] > key.column

    def _comment_column(self, line: int) -> int:
        """The column of the comment on a line that has nothing else, or -1."""
        return self._comment(line).find("#")

    def _comment(self, line: int) -> str:
        rest = self._lines[line][self._code_ends.get(line, 0) :].rstrip()
        return rest if rest.lstrip().startswith("#") else ""

    def _replace(self, start: int, stop: int, lines: list[str]) -> _Splice:
        """Replace some lines, and keep their comments.

        A comment stays with its line if the new lines have that line too. Otherwise it goes above
        them.
        """
        new_line_numbers: dict[str, int] = {}
        for number, line in enumerate(lines):
            new_line_numbers.setdefault(line.strip(), number)
        # The comments to put above and beside each of the new lines.
        above: dict[int, list[str]] = {}
        beside: dict[int, str] = {}
        for number in range(start, stop):
            comment = self._comment(number)
            if not comment or comment.strip() in self._disposable:
                continue
            # A comment belongs to the YAML on its own line, or else to the next that follows.
            later = bisect_left(self._code_lines, number)
            owner = self._code_lines[min(later, len(self._code_lines) - 1)]
            target = new_line_numbers.get(self._lines[owner][: self._code_ends[owner]].strip(), 0)
            if lines and owner == number and (target or number == start) and target not in beside:
                beside[target] = "  " + comment.strip()
            else:
                margin = re.match(" *", lines[target] if lines else self._lines[start])
                above.setdefault(target, []).append((margin[0] if margin else "") + comment.strip())
        if not lines:
            return _Splice(start, stop, above.get(0, []))
        commented = []
        for number, line in enumerate(lines):
            commented += [*above.get(number, ()), line + beside.get(number, "")]
        return _Splice(start, stop, commented)
