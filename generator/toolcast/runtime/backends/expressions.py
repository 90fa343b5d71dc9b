"""Evaluates JMESPath, the language in which a spec says where a value is in an answer."""

import base64
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache, partial
from typing import Any

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from ...schema.documents import pointer
from ...schema.numbers import plain_text, read_number
from ...schema.projection import UNREADABLE, Source
from ...schema.values import as_text

# In nodes whose type ends so, all but the first child read what that one has found.
_CHAINS = ("subexpression", "index_expression", "pipe", "projection")


class Functions(functions.Functions):
    """JMESPath's own functions, `base64_text` and `lines`."""

    @functions.signature({"types": ["string"]})
    def _func_lines(self, text: str) -> list[str]:
        """Many MCP servers give a list as text, with one row on each line."""
        return [line.removesuffix("\r") for line in text.split("\n") if line.strip()]

    @functions.signature({"types": ["string", "null"]})
    def _func_base64_text(self, encoded: str | None) -> str | None:
        """APIs send files as base64, which a model cannot read."""
        return None if encoded is None else base64.b64decode(encoded).decode("utf-8-sig")

    @functions.signature({"types": []})
    def _func_to_string(self, value: Any) -> str:
        """The library's own would round a long fraction, and so would its `to_number`."""
        return as_text(value)

    @functions.signature({"types": []})
    def _func_to_number(self, value: Any) -> Any:
        number = super()._func_to_number(value)  # type: ignore[misc]
        is_parsed = isinstance(value, str) and isinstance(number, float)
        return read_number(plain_text(Decimal(value))) if is_parsed else number


class _MissingIsNotNull(TreeInterpreter):
    """Reads a missing field as {}, where JMESPath gives the same null as for a null field."""

    def visit_field(self, node: Any, value: Any) -> Any:
        if isinstance(value, dict):
            return value.get(node["value"], {})
        return {} if value else None


# `search` makes a new interpreter each time, which costs more than most expressions do.
_OPTIONS = jmespath.Options(custom_functions=Functions())
_INTERPRETER, _MISSING_IS_NOT_NULL = TreeInterpreter(_OPTIONS), _MissingIsNotNull(_OPTIONS)


@cache
def reader(expression: str) -> Source:
    """A function that evaluates the expression on a value, and gives UNREADABLE if that fails."""
    return partial(_read, _INTERPRETER, jmespath.compile(expression).parsed)


@cache
def list_reader(expression: str, *, may_be_missing: bool) -> Source:
    """Like `reader`, for the list that an expression starts from, before it filters or maps it.

    Null is read as an empty list, since many APIs send it for one. So is a missing field, if
    `may_be_missing`.
    """
    tree = jmespath.compile(expression).parsed
    tree = _before_projection(tree) or tree

    def read(value: Any) -> Any:
        found = _read(_INTERPRETER, tree, value)
        if found is None and (may_be_missing or _read(_MISSING_IS_NOT_NULL, tree, value) is None):
            return []
        return found if isinstance(found, list) else UNREADABLE

    return read


def _read(interpreter: TreeInterpreter, tree: Any, value: Any) -> Any:
    try:
        return interpreter.visit(tree, value)
    except (JMESPathError, ValueError, TypeError, ArithmeticError):
        return UNREADABLE


def _before_projection(node: Any) -> Any:
    """The part of a tree that leads to its first projection, or None if it has none."""
    kind, children = node["type"], node["children"]
    if kind in ("projection", "filter_projection", "flatten"):
        return _before_projection(children[0]) or children[0]
    if kind == "slice":
        return {"type": "identity", "children": []}
    is_chain = kind in ("subexpression", "index_expression", "pipe")
    is_choice = kind in ("function_expression", "or_expression")
    if not (is_chain or is_choice):
        return None
    for count, child in enumerate(children):
        if found := _before_projection(child):
            return {"type": "pipe", "children": [*children[:count], found]} if is_chain else found
    return None


@cache
def members_read(expression: str) -> list[str]:
    """The names of the top-level members that an expression starts from."""
    return list(_members_in(jmespath.compile(expression).parsed))


def _members_in(node: Any) -> Iterator[str]:
    if node["type"] == "field":
        yield node["value"]
    elif node["type"] not in ("expref", "slice"):
        for child in node["children"][: 1 if node["type"].endswith(_CHAINS) else None]:
            yield from _members_in(child)


def constants(fields: Mapping[str, Any]) -> dict[str, Source]:
    """Sources that give these top-level fields, whatever the answer holds."""
    return {pointer(("properties", name)): constant(value) for name, value in fields.items()}


def constant(value: Any) -> Source:
    return lambda _: value
