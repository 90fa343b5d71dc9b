"""Writing values as Python source, laid out as a formatter would.

All of a spec's text enters generated code through here, and is escaped on the way.
"""

import dataclasses
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..schema.hidden import HIDDEN

_WIDTH = 88
_DEEPEST = 8
_SUMMARY_CHARS = 300
_MAY_NEED_ESCAPE = re.compile(r"[^ !#-\[\]-~]")  # `"`, the backslash, or not printable ASCII


@dataclass(frozen=True)
class Code:
    """Source that is printed as it is."""

    text: str


@dataclass(frozen=True)
class CallCode:
    """Source for `function(*arguments, **keywords)`, broken over lines if it is long."""

    function: str
    arguments: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    brackets: str = "()"


_SCALARS = (str, int, float, Code)


class _Bracketed(NamedTuple):
    """A dict, a list or a call, taken apart so that it can be laid out."""

    opening: str
    closing: str
    members: list[tuple[str, Any]]
    """Each value, after the text that leads it, such as `"key": ` or `name=`."""


def changed_fields(instance: Any, of: type) -> dict[str, Any]:
    """The fields of dataclass `of` in which an instance differs from the defaults."""
    found = {}
    for each in dataclasses.fields(of):
        default = each.default_factory() if callable(each.default_factory) else each.default
        if (value := getattr(instance, each.name)) != default:
            found[each.name] = value
    return found


def class_names(value: Any) -> Iterator[str]:
    """The classes that the source of a value calls."""
    if isinstance(value, _SCALARS):
        return
    if isinstance(value, CallCode):
        yield value.function
        yield from class_names([value.arguments, value.keywords])
    elif dataclasses.is_dataclass(value):
        yield type(value).__name__
        yield from class_names([getattr(value, each.name) for each in dataclasses.fields(value)])
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from class_names(item)


def expression(value: Any, indent: int = 0, used: int = 0) -> str:
    """Source for a value: on one line if it fits, and otherwise with each member on its own.

    `used` is how many columns of the first line are taken already, after the indent.
    """
    bracketed = _bracketed(value)
    if (line := _one_line(value, bracketed, _WIDTH - indent - used - 1)) is not None:
        return line
    inner, pad = indent + 4, " " * (indent + 4)
    if isinstance(value, str):
        opening, closing, lines = "(", ")", list(_wrapped_literals(value, _WIDTH - inner - 2))
    elif isinstance(value, Code) and value.text.startswith("_") and used:
        opening, closing, lines = "(", ")", [value.text]  # a long name that `constant` made
    elif bracketed:
        opening, closing, members = bracketed
        if opening == "{" and any(_width(lead) >= _WIDTH - inner for lead, _ in members):
            # A long key, such as a deep pointer, is wrapped too.
            members = [(f"{expression(key, inner, 2)}: ", item) for key, item in value.items()]
        lines = [f"{lead}{_after(lead, item, inner)}," for lead, item in members]
        if not lines:
            return opening + closing
    else:
        return literal(value)
    return f"\n{pad}".join([opening, *lines]) + f"\n{' ' * indent}{closing}"


def _after(lead: str, value: Any, indent: int) -> str:
    """Source for a value that goes on the last line of `lead`."""
    return expression(value, indent, _width(lead.rpartition("\n")[2].lstrip()))


def statement(lead: str, value: Any, indent: int = 0) -> str:
    """A value after `lead`, which is the start of its line, such as `NAME = `."""
    return lead + expression(value, indent, len(lead))


def constant(name: str, annotation: str, value: Mapping[str, Any]) -> str:
    """The statements that define a constant.

    Each deeply nested part first gets a constant of its own, because its indent would leave no room
    on a line.
    """
    statements: list[str] = []

    def shallow(part: Any, depth: int) -> Any:
        if isinstance(part, list):
            return [shallow(item, depth + 1) for item in part]
        if not isinstance(part, dict) or not part:
            return part
        if depth < _DEEPEST:
            return {key: shallow(item, depth + 1) for key, item in part.items()}
        members = shallow(part, 0)  # this may add statements, so it comes before the numbering
        part_name = f"_{name}_{len(statements) + 1}"
        statements.append(statement(f"{part_name}: {annotation} = ", members))
        return Code(part_name)

    whole = statement(f"{name}: {annotation} = ", shallow(value, 0))
    return "\n\n".join([*statements, whole])


def signature(name: str, parameters: Sequence[str], returns: Sequence[str], indent: int) -> str:
    """A `def` line, broken as a formatter would break it. `returns` is a union."""
    outer = "\n" + " " * indent
    inner = outer + " " * 4
    listed, union = ", ".join(parameters), " | ".join(returns)
    if indent + len(line := f"def {name}({listed}) -> {union}:") <= _WIDTH:
        return line
    if len(inner + listed) > _WIDTH or len(parameters) == 1:
        listed = f",{inner}".join(parameters) + ","
    if indent + len(f") -> {union}:") > _WIDTH:
        one_a_line = f"{inner}| ".join(returns)
        union = f"({inner}{one_a_line}{outer})"
    return f"def {name}({inner}{listed}{outer}) -> {union}:"


def docstring(text: str, indent: int) -> str:
    """A docstring that holds the first paragraph of a text, cut if it is long."""
    paragraph = " ".join(text.strip().split("\n\n")[0].split())
    if len(paragraph) > _SUMMARY_CHARS:
        paragraph = paragraph[:_SUMMARY_CHARS].rpartition(" ")[0] + " ..."
    escaped = _escaped(paragraph, "")
    # A quote needs escaping only where it touches another, or the docstring's own.
    escaped = re.sub(r'"(?="|$)|^"', r'\\"', escaped)
    # textwrap counts characters, so it gets less room if some of them are two columns wide.
    room = (_WIDTH - indent - 6) * len(escaped) // max(1, _width(escaped))
    if len(escaped) <= room:
        return f'"""{escaped}"""'
    lines = textwrap.wrap(escaped, max(room, 20), break_long_words=False, break_on_hyphens=False)
    pad = "\n" + " " * indent
    return f'"""{pad.join(lines)}{pad if len(lines) > 1 else ""}"""'


def _bracketed(value: Any) -> _Bracketed | None:
    """None for a scalar. A dataclass is written as a call of its class."""
    if isinstance(value, _SCALARS):
        return None
    if isinstance(value, (dict, Mapping)):
        return _Bracketed("{", "}", [(f"{literal(key)}: ", item) for key, item in value.items()])
    if isinstance(value, list | tuple):
        return _Bracketed("[", "]", [("", item) for item in value])
    if isinstance(value, CallCode):
        members = [("", item) for item in value.arguments]
        members += [(f"{name}=", item) for name, item in value.keywords.items()]
        return _Bracketed(value.function + value.brackets[0], value.brackets[1], members)
    if dataclasses.is_dataclass(value):
        return _bracketed(CallCode(type(value).__name__, (), _stated_fields(value)))
    return None


def _stated_fields(instance: Any) -> dict[str, Any]:
    """Every field that holds something, even if that equals its default.

    A tool's description may promise the value, and a later runtime may have another default.
    """
    stated = {}
    for each in dataclasses.fields(instance):
        value = getattr(instance, each.name)
        is_empty_collection = callable(each.default_factory) and not value
        if value is not None and not is_empty_collection:
            stated[each.name] = value
    return stated


def _one_line(value: Any, bracketed: _Bracketed | None, room: int) -> str | None:
    """Source for a value on one line, or None if that takes more than `room` columns."""
    if room < 0 or (isinstance(value, str) and len(value) > room):
        return None
    if not bracketed:
        text = literal(value)
    else:
        text, closing, members = bracketed
        for index, (lead, item) in enumerate(members):
            text += (", " if index else "") + lead
            if (member := _one_line(item, _bracketed(item), room - len(text))) is None:
                return None
            text += member
        text += closing
    return text if _width(text) <= room else None


def literal(value: Any) -> str:
    """A scalar, on one line."""
    if not isinstance(value, str):
        return value.text if isinstance(value, Code) else repr(value)
    if not _MAY_NEED_ESCAPE.search(value):
        return f'"{value}"'
    quote = "'" if '"' in value and "'" not in value else '"'
    return quote + _escaped(value, quote) + quote


def _escaped(text: str, quote: str) -> str:
    return _MAY_NEED_ESCAPE.sub(lambda found: _escape(found[0], quote), text)


def _escape(char: str, quote: str) -> str:
    if char in ("\\", quote):
        return "\\" + char
    # Unicode 3.2's tables are in every Python, so the output does not depend on the version.
    unseen = unicodedata.ucd_3_2_0.category(char) in ("Cc", "Cf", "Co", "Cs", "Zl", "Zp", "Zs")
    return ascii(char)[1:-1] if unseen or HIDDEN.match(char) else char


def _width(text: str) -> int:
    """Roughly how many columns a text takes. East Asian characters and emoji take two."""
    return len(text) if text.isascii() else len(text) + sum(char >= "\u1100" for char in text)


def _wrapped_literals(text: str, room: int) -> Iterator[str]:
    """String literals that join up to `text`, broken after spaces and newlines."""
    line, used = "", 0
    longest_word = max(8, room // 2)
    for word in re.findall(rf"[^ \n]{{1,{longest_word}}} ?\n*|[ \n]", text):
        # Escapes can make even a short word too wide. It is then broken between any characters.
        pieces = [word] if _width(literal(word)) <= room else list(word)
        for piece in pieces:
            size = _width(literal(piece)) - 2 + piece.count('"')
            if line and (used + size > room or line.endswith("\n")):
                yield literal(line)
                line, used = "", 0
            line, used = line + piece, used + size
    yield literal(line)
