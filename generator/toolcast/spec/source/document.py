"""Parsing YAML into plain values that remember their line and column.

PyYAML only supplies the events. Building the values here lets us follow YAML 1.2, limit what
aliases expand to, and report text that YAML would silently misread.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

import yaml

from ...schema.values import KeyPath
from .diagnostics import Diagnostic, InputError, Place
from .scalars import is_rounded, plain_scalar

DEPTH = 100
ALIASED_VALUES = 500_000
_CHARS_PER_VALUE = 20  # a long text counts towards that limit as several values

_PROSE_KEYS = {"description", "title", "does", "use_when", "avoid_when", "returns", "when", "hint"}
_TAGS_OF_VALUES = ("int", "float", "bool", "null")
_QUOTE_IT = "Put the whole value in single quotes."
_NO_BREAK_SPACE = re.compile(r"(^[ -]*([\w.$-]+(: *)?)?|[{,] *[\w.$-]+: *)[\u00a0\u2007\u202f]")
# Each is a part of one of the parser's messages, with a hint for its usual cause.
_SYNTAX_HINTS = {
    "mapping values are not allowed": "Quote text that holds `: `, or check the indent.",
    "Unicode character escape": "Write the character itself, or as \\U and eight hex digits.",
    "escape": "In double quotes a backslash starts an escape. Write patterns in single quotes.",
    "expected ',' or": "Inside { } or [ ], quote any text that holds , : [ ] { or }.",
    "expected key": "Check the indent, and quote text that starts with [ { ' or \".",
    "cannot start any token": "Quote text that starts with @, ` or %.",
    "alphabetic or numeric": "Quote text that starts with * or &.",
}


@dataclass(slots=True)
class Node:
    """One YAML value. Its line and column count from 0."""

    line: int
    column: int
    value: Any = None
    text: str | None = None
    """A scalar as it was written."""
    style: str | None = None
    """The quote or block indicator of a scalar. None if it is plain."""
    members: dict[str | int, "Node"] = field(default_factory=dict)
    keys: dict[str | int, "Node"] = field(default_factory=dict)
    size: int = 1
    """How many values it is, with all that it holds."""
    height: int = 1
    """How many levels deep it is."""
    document: "Document | None" = None
    """The file that it was written in."""

    def copy(self) -> "Node":
        return replace(self, members=dict(self.members), keys=dict(self.keys))


def _paste_problem(place: Place) -> Diagnostic | None:
    """A Markdown fence or no-break space on this line, as comes with text pasted from a web page.

    It is reported in place of whichever problem it caused.
    """
    if place.source.lstrip().startswith("```"):
        hint = "Delete the lines with ``` from around the YAML."
        return Diagnostic(place, "yaml-syntax", "this is a Markdown fence", hint)
    if found := _NO_BREAK_SPACE.search(place.source):
        message = f"this is a no-break space (U+{ord(found[0][-1]):04X}), which YAML takes for text"
        place = replace(place, column=found.end())
        return Diagnostic(place, "yaml-syntax", message, "Type a plain space in its place.")
    return None


class Document:
    """One YAML file. It also collects the problems that later stages find in it."""

    def __init__(
        self, text: str, file: str, path: Path | None = None, within: "Document | None" = None
    ) -> None:
        """`file` is its name in messages.

        For an included file, `within` is the main document, whose problems and limits it shares.
        """
        self.file = file
        self.path = path
        self.problems: list[Diagnostic] = within.problems if within else []
        self._main: Document = within or self
        text = text.replace("\r\n", "\n")
        self._lines = re.split("[\n\r\x85\u2028\u2029]", text)
        self._anchors: dict[str, Node] = {}
        self._aliased = 0
        try:
            self._events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
            self.root = self._read()
        except yaml.MarkedYAMLError as error:
            raise InputError([*self.problems, self._syntax_problem(error)]) from None
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n")
            message = f"the file holds a control character, U+{int(error.character):04X}"
            raise self._fatal(Node(line, 0), "yaml-syntax", message, "Delete it.") from None

    def node(self, path: KeyPath) -> Node:
        """The node at a path, or the nearest one above it."""
        node = self.root
        for step in path:
            if step not in node.members:
                break
            node = node.members[step]
        return node

    def check_exact(self, path: KeyPath) -> None:
        """Report the numbers at or under a path that would be used with other digits."""
        node = self.node(path)
        if is_rounded(node.text, node.value):
            hint = "Round it to 15 significant digits, or make it a string."
            self.report(path, "bad-number", f"this would be rounded to {node.value!r}", hint)
        for step in node.members:
            self.check_exact((*path, step))

    def place(self, path: KeyPath, *, key: bool = False) -> Place:
        """Where the scalar at a path is written. For any other value, or with `key`, its key."""
        node = key_node = self.root
        for step in path:
            if step not in node.members:
                break
            key_node = node.keys.get(step, node.members[step])  # a list's item has no key
            node = node.members[step]
        return self._place(key_node if key or not node.text else node)

    def report(
        self,
        path: KeyPath,
        id: str,
        message: str,
        hint: str = "",
        *,
        key: bool = False,
        near: str = "",
    ) -> None:
        """Record a problem at a path. It points at the value, its `key`, or a word `near` in it."""
        place = (near and self._word_in(self.node(path), near)) or self.place(path, key=key)
        self.problems.append(_paste_problem(place) or Diagnostic(place, id, message, hint))

    def _word_in(self, node: Node, word: str) -> Place | None:
        """A scalar has no more lines than words and line breaks."""
        document, text = node.document or self, node.text or ""
        pattern = re.compile(
            rf"(?<![:\w]){re.escape(word)}\b" if word[-1].isalnum() else re.escape(word)
        )
        for number in range(node.line, node.line + len(text.split()) + text.count("\n") + 1):
            if found := pattern.search(document._line(number), node.column * (number == node.line)):
                return self._place(Node(number, found.start(), document=document))
        return None

    def stop(self, path: KeyPath, id: str, message: str, hint: str = "") -> NoReturn:
        """Report a problem after which reading cannot go on."""
        self.report(path, id, message, hint)
        raise InputError(self.problems) from None

    def check_comment(self, path: KeyPath) -> None:
        """Report prose that a `#` has cut short.

        The parser does this itself for `_PROSE_KEYS`. It cannot for a key such as `message`, which
        may also be the name of a field.
        """
        node = self.node(path)
        if node.text and not node.style:
            (node.document or self)._check_comment(node, node.text, is_sentence=True)

    def _place(self, node: Node) -> Place:
        document = node.document or self
        return Place(document.file, node.line + 1, node.column + 1, document._line(node.line))

    def _line(self, number: int) -> str:
        return self._lines[number] if number < len(self._lines) else ""

    def _problem(self, node: Node, id: str, message: str, hint: str) -> None:
        place = self._place(node)
        self.problems.append(_paste_problem(place) or Diagnostic(place, id, message, hint))

    def _fatal(self, node: Node, id: str, message: str, hint: str) -> InputError:
        self._problem(node, id, message, hint)
        return InputError(self.problems)

    def _syntax_problem(self, error: yaml.MarkedYAMLError) -> Diagnostic:
        mark, problem = error.problem_mark, error.problem or "invalid YAML"
        node = Node(mark.line, mark.column) if mark else Node(0, 0)
        # The parser often stumbles only on the next line that has anything on it.
        above = next((n for n in range(node.line - 1, 0, -1) if self._line(n).strip()), 0)
        context = error.context_mark.line if error.context_mark else above
        for line in (node.line, above, context):
            if cause := _paste_problem(self._place(Node(line, 0))):
                return cause
        hint = next((hint for part, hint in _SYNTAX_HINTS.items() if part in problem), "")
        if re.match(r" *\t", self._line(node.line)):
            problem, hint = "a tab is used to indent", "YAML indents with spaces only."
        elif error.context_mark and error.context_mark.line != node.line:
            problem += f" ({error.context} from line {error.context_mark.line + 1})"
        return Diagnostic(self._place(node), "yaml-syntax", problem, hint)

    def _read(self) -> Node:
        documents = [
            self._node(next(self._events), 1)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        filled = [node for node in documents if node.value is not None]
        if len(filled) > 1:
            hint = "A spec is one document. Remove the `---` above this line."
            raise self._fatal(filled[1], "yaml-syntax", "a second YAML document starts here", hint)
        return filled[0] if filled else Node(0, 0)

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(event.start_mark.line, event.start_mark.column, document=self)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(node, event.anchor or "", depth)
        self._check_depth(node, depth)
        if event.tag and _short_tag(event) not in ("str", "map", "seq", *_TAGS_OF_VALUES):
            self._problem(node, "yaml-tag", f"the tag {event.tag} is not supported", _QUOTE_IT)
        if isinstance(event, yaml.ScalarEvent):
            self._scalar(node, event)
        else:
            if isinstance(event, yaml.MappingStartEvent):
                self._mapping(node, bool(event.flow_style), depth)
                node.value = {name: member.value for name, member in node.members.items()}
            else:
                node.members = dict(enumerate(self._node(e, depth + 1) for e in self._until_end()))
                node.value = [member.value for member in node.members.values()]
            for member in node.members.values():
                node.size += member.size
                node.height = max(node.height, member.height + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _check_depth(self, node: Node, depth: int) -> None:
        if depth > DEPTH:
            raise self._fatal(node, "too-deep", f"nesting is over {DEPTH} levels deep", "")

    def _alias(self, at: Node, name: str, depth: int) -> Node:
        if name not in self._anchors:
            hint = f"Define &{name} above, and not around this place. If it is text, quote it."
            raise self._fatal(at, "yaml-alias", f"*{name} has no finished anchor", hint)
        node = self._anchors[name]
        self._check_depth(at, depth + node.height - 1)
        self._main._aliased += node.size + len(node.text or "") // _CHARS_PER_VALUE
        if self._main._aliased > ALIASED_VALUES:
            message = f"aliases expand to more than {ALIASED_VALUES} values"
            raise self._fatal(at, "too-large", message, "Use fewer aliases of aliases.")
        return node

    def _scalar(self, node: Node, event: yaml.ScalarEvent) -> None:
        node.value = node.text = event.value
        node.style = event.style or None
        node.size += len(event.value) // _CHARS_PER_VALUE
        if _short_tag(event) in _TAGS_OF_VALUES if event.tag else not node.style:
            try:
                node.value = plain_scalar(event.value)
            except ValueError as error:
                self._bad_number(node, str(error))

    def _bad_number(self, node: Node, problem: str) -> None:
        """The OpenAPI importer overrides this, to keep such a scalar as text."""
        node.value = 1  # a valid number, so that later checks do not report it again
        self._problem(node, "bad-number", problem, "If it is text, quote it.")

    def _mapping(self, node: Node, is_flow: bool, depth: int) -> None:
        merged: list[Node] = []
        for event in self._until_end():
            key = self._node(event, depth + 1)
            value = self._node(next(self._events), depth + 1)
            if key.text is None:
                self._problem(key, "yaml-syntax", "a key must be text", _QUOTE_IT)
            elif key.text == "<<" and not key.style:
                merged += value.members.values() if isinstance(value.value, list) else [value]
            elif is_flow and value.text == "" and not value.style:
                message = f"`{key.text}` is read as a key with no value"
                hint = "Unquoted, { starts a mapping, and a comma in one ends the text."
                self._problem(key, "unquoted-comma", message, f"{hint} {_QUOTE_IT}")
            elif key.text in node.members:
                hint = f"It is first given on line {node.keys[key.text].line + 1}."
                self._problem(key, "duplicate-key", f"{key.text} is given twice", hint)
            else:
                node.members[key.text], node.keys[key.text] = value, key
                if key.text in _PROSE_KEYS and value.text and not value.style:
                    self._check_comment(value, value.text, is_sentence=key.text != "title")
        if merged:
            self._merge(node, merged)

    def _merge(self, node: Node, sources: list[Node]) -> None:
        """Apply `<<`. The mapping's own keys win, and then those of the earlier source."""
        members: dict[str | int, Node] = {}
        for source in sources:
            if not isinstance(source.value, dict):
                self._problem(source, "yaml-alias", "<< merges mappings only", "")
                continue
            for name, member in source.members.items():
                members.setdefault(name, member)
                node.keys.setdefault(name, source.keys[name])
        node.members = members | node.members

    def _check_comment(self, node: Node, text: str, *, is_sentence: bool) -> None:
        """YAML reads `Posts to #general.` as `Posts to` and a comment, which nobody means."""
        rest = self._line(node.line)[node.column + len(text) :]
        text_continues = re.match(r" #[\w{]", rest) or (
            is_sentence and re.match(r" # [a-z].*\.\s*$", rest)
        )
        if text_continues and text[-1] not in ".!?":
            hint = f"{_QUOTE_IT} If it is a comment, put two spaces before the #."
            self._problem(node, "unquoted-hash", "` #` starts a comment and cuts this text", hint)


def _short_tag(event: Any) -> str:
    """`int` for the tag `!!int`."""
    return str(event.tag or "").removeprefix("tag:yaml.org,2002:")
