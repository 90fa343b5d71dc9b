"""Python source for any value. All of a spec's text enters generated code through here."""

import dataclasses
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..schema.values import HIDDEN

WIDTH = 88
_DEEPEST = 8
_SUMMARY_CHARS = 300
_PLAIN = re.compile(r"[ !#-\[\]-~]*")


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
    if isinstance(value, CallCode):
        yield value.function
        yield from class_names(value.keywords)
    elif dataclasses.is_dataclass(value) and not isinstance(value, Code):
        yield type(value).__name__
        yield from class_names([getattr(value, each.name) for each in dataclasses.fields(value)])
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from class_names(item)


def expression(value: Any, indent: int = 0, used: int = 0) -> str:
    """On one line if it fits after `used` columns; otherwise one member a line."""
    if (line := _flat(value, WIDTH - indent - used - 1)) is not None:
        return line
    inner, pad = indent + 4, " " * (indent + 4)
    if isinstance(value, str):
        opening, closing, lines = "(", ")", list(_pieces(value, WIDTH - inner - 2))
    elif isinstance(value, Code) and value.text.startswith("_") and used:
        opening, closing, lines = "(", ")", [value.text]
    elif parts := _parts(value):
        opening, closing, members = parts
        lines = [f"{lead}{expression(item, inner, _width(lead))}," for lead, item in members]
        if not lines:
            return opening + closing
    else:
        return literal(value)
    return opening + "".join(f"\n{pad}{line}" for line in lines) + f"\n{' ' * indent}{closing}"


def statement(lead: str, value: Any, indent: int = 0) -> str:
    return lead + expression(value, indent, len(lead))


def constant(name: str, annotation: str, value: Mapping[str, Any]) -> str:
    """A deep part gets a constant of its own first, or its indent would leave no room on a line."""
    statements: list[str] = []

    def shallow(part: Any, depth: int) -> Any:
        if isinstance(part, list):
            return [shallow(item, depth + 1) for item in part]
        if not isinstance(part, Mapping) or not part:
            return part
        if depth < _DEEPEST:
            return {key: shallow(item, depth + 1) for key, item in part.items()}
        members, own = shallow(part, 0), f"_{name}_{len(statements) + 1}"
        statements.append(statement(f"{own}: {annotation} = ", members))
        return Code(own)

    whole = statement(f"{name}: {annotation} = ", shallow(value, 0))
    return "\n\n".join([*statements, whole])


def signature(name: str, parameters: Sequence[str], returns: Sequence[str], indent: int) -> str:
    """A `def` line, broken as a formatter would break it. `returns` is a union."""
    outer = "\n" + " " * indent
    inner = outer + " " * 4
    listed, union = ", ".join(parameters), " | ".join(returns)
    if indent + len(line := f"def {name}({listed}) -> {union}:") <= WIDTH:
        return line
    if len(inner + listed) > WIDTH or len(parameters) == 1:
        listed = f",{inner}".join(parameters) + ","
    if len(outer + union) + 5 > WIDTH:
        union = f"({inner}{f'{inner}| '.join(returns)}{outer})"
    return f"def {name}({inner}{listed}{outer}) -> {union}:"


def docstring(text: str, indent: int) -> str:
    """The first paragraph of a text, cut if it is long."""
    paragraph = " ".join(text.strip().split("\n\n")[0].split())
    if len(paragraph) > _SUMMARY_CHARS:
        paragraph = paragraph[:_SUMMARY_CHARS].rpartition(" ")[0] + " ..."
    escaped = re.sub(r'"(?="|$)|^"', r'\\"', "".join(_escape(char, "") for char in paragraph))
    room = (WIDTH - indent - 6) * len(escaped) // max(1, _width(escaped))
    lines = textwrap.wrap(escaped, max(room, 20), break_long_words=False, break_on_hyphens=False)
    pad = "\n" + " " * indent
    return f'"""{pad.join(lines)}{pad if len(lines) > 1 else ""}"""'


def _parts(value: Any) -> tuple[str, str, list[tuple[str, Any]]] | None:
    if isinstance(value, Mapping):
        return "{", "}", [(f"{literal(key)}: ", item) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return "[", "]", [("", item) for item in value]
    if isinstance(value, CallCode):
        members = [("", item) for item in value.arguments]
        members += [(f"{name}=", item) for name, item in value.keywords.items()]
        return value.function + value.brackets[0], value.brackets[1], members
    if dataclasses.is_dataclass(value) and not isinstance(value, Code):
        # A description may promise any of these values, so none is left to the runtime's default.
        stated = {
            each.name: item
            for each in dataclasses.fields(value)
            if (item := getattr(value, each.name)) is not None
            and (item or not callable(each.default_factory))
        }
        return _parts(CallCode(type(value).__name__, (), stated))
    return None


def _flat(value: Any, room: int) -> str | None:
    if room < 0 or (isinstance(value, str) and len(value) > room):
        return None
    if isinstance(value, str) or not (parts := _parts(value)):
        text = literal(value)
    else:
        text, closing, members = parts
        for index, (lead, item) in enumerate(members):
            text += (", " if index else "") + lead
            if (member := _flat(item, room - len(text))) is None:
                return None
            text += member
        text += closing
    return text if _width(text) <= room else None


def literal(value: Any) -> str:
    """A scalar, on one line."""
    if isinstance(value, Code):
        return value.text
    if not isinstance(value, str):
        return repr(value)
    if _PLAIN.fullmatch(value):
        return f'"{value}"'
    quote = "'" if '"' in value and "'" not in value else '"'
    return quote + "".join(_escape(char, quote) for char in value) + quote


def _escape(char: str, quote: str) -> str:
    if char in ("\\", quote):
        return "\\" + char
    # Unicode 3.2's tables are in every Python, so the output does not depend on the version.
    unseen = unicodedata.ucd_3_2_0.category(char) in ("Cc", "Cf", "Co", "Cs", "Zl", "Zp", "Zs")
    return ascii(char)[1:-1] if unseen or HIDDEN.match(char) else char


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + sum(char >= "\u1100" for char in text)


def _pieces(text: str, room: int) -> Iterator[str]:
    """String literals that join up to `text`, broken after spaces and newlines."""
    line, used = "", 0
    for word in re.findall(rf"[^ \n]{{1,{max(8, room // 2)}}} ?\n*|[ \n]", text) or [""]:
        for piece in [word] if _width(literal(word)) <= room else word:
            size = _width(literal(piece)) - 2 + piece.count('"')
            if line and (used + size > room or line.endswith("\n")):
                yield literal(line)
                line, used = "", 0
            line, used = line + piece, used + size
    yield literal(line)
