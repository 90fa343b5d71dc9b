"""A tool as code mode declares it: its schemas as TypeScript types."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from ..schema.documents import follow_pointer, subschemas
from ..schema.values import JsonObject, listed, mapping

_UNKNOWN = "unknown"
_SCALARS = {name: name for name in ("string", "number", "boolean", "null")} | {"integer": "number"}
_JOINTS = {"anyOf": " | ", "oneOf": " | ", "allOf": " & "}
_OF_OBJECTS = ("properties", "additionalProperties", "required")
_OF_ARRAYS = ("items", "prefixItems")


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Past one of the first two a whole type is `unknown`, and past the others a reference is."""

    most_bytes: int
    most_work: int
    """The bytes of all its lines and inner types, each counted at every level."""
    most_references: int
    most_nested: int
    """How often a reference is followed inside itself."""


def declare(
    name: str, arguments: JsonObject, output: Any, budget: Budget
) -> tuple[str, JsonObject]:
    """The declaration, and what of the schema `arguments` it shows. That schema is changed."""
    writer = _Writer(arguments, budget)
    given, result = writer.whole(), _Writer(output, budget).whole()
    for _, node in list(subschemas(arguments)):
        for keyword in node.keys() - {"$defs", "definitions"}:
            if (id(node), keyword) not in writer.shown:
                del node[keyword]
    promise = "CallToolResult" if result == _UNKNOWN else f"CallToolResult<{result}>"
    return f"declare const tools: {{ {name}(args: {given}): Promise<{promise}>; }};", arguments


class _TooLargeError(Exception):
    pass


class _Writer:
    def __init__(self, root: Any, budget: Budget) -> None:
        self._root, self._budget = root, budget
        self._work = self._references = 0
        self.shown: set[tuple[int, str]] = set()
        """The keywords that the text shows, each with the `id` of its subschema."""

    def whole(self) -> str:
        with suppress(_TooLargeError, RecursionError):
            text = self._type(self._root, ())
            if len(text.encode()) <= self._budget.most_bytes:
                return text
        self.shown.clear()
        return _UNKNOWN

    def _type(self, node: Any, inside: tuple[str, ...]) -> str:
        """`inside` holds the references that led here."""
        if not isinstance(node, dict):
            return self._counted("never" if node is False else _UNKNOWN)
        if "$ref" not in node:
            return self._counted(self._own_type(node, inside))
        target, own = self._target(node, inside), self._own_type(node, inside)
        if _UNKNOWN in (target, own):
            return self._counted(own if target == _UNKNOWN else target)
        return self._counted(f"({target}) & ({own})")

    def _target(self, node: JsonObject, inside: tuple[str, ...]) -> str:
        reference = unquote(str(node["$ref"]))
        if (
            not re.match("#(/|$)", reference)
            or inside.count(reference) >= self._budget.most_nested
            or self._references >= self._budget.most_references
        ):
            return _UNKNOWN
        try:
            target = follow_pointer(self._root, reference)
        except LookupError:
            return _UNKNOWN
        self._references += 1
        self._show(node, "$ref")
        return self._type(target, (*inside, reference))

    def _own_type(self, node: JsonObject, inside: tuple[str, ...]) -> str:
        """The first of these that a subschema has hides the rest."""
        if "const" in node:
            return _literal(node["const"])
        if choices := _list(node.get("enum")):
            self._show(node, "enum", "type")
            return " | ".join(self._counted(_literal(choice)) for choice in choices)
        for keyword, joint in _JOINTS.items():
            if forms := [self._type(form, inside) for form in _list(node.get(keyword))]:
                self._show(node, keyword, "type")
                is_both = keyword == "allOf"
                return joint.join(f"({t})" if is_both and " | " in t else t for t in forms)
        self._show(node, "type")
        return " | ".join(self._named(name, node, inside) for name in _types_of(node))

    def _named(self, name: str, node: JsonObject, inside: tuple[str, ...]) -> str:
        if name == "object":
            return self._object(node, inside)
        if name != "array":
            return _SCALARS.get(name, _UNKNOWN)
        if "items" in node:
            self._show(node, "items")
            return f"Array<{self._type(node['items'], inside)}>"
        members = [self._type(member, inside) for member in _list(node.get("prefixItems"))]
        return f"[{', '.join(members)}]" if members else "unknown[]"

    def _object(self, node: JsonObject, inside: tuple[str, ...]) -> str:
        self._show(node, *_OF_OBJECTS)
        fields = mapping(node.get("properties"))
        lines = []
        for name, field in sorted(fields.items()):
            self._show(field, "description")
            comments = (line.strip() for line in _description(field).split("\n"))
            lines += [f"// {comment}" for comment in comments if comment]
            key = name if re.fullmatch(r"[A-Za-z_$][A-Za-z0-9_$]*", name) else _literal(name)
            mark = "" if name in _list(node.get("required")) else "?"
            lines.append(f"{key}{mark}: {self._type(field, inside)};")
        others = node.get("additionalProperties", not fields)
        if others is not False:
            kind = _UNKNOWN if others is True else self._type(others, inside)
            lines.append(f"[key: string]: {kind};")
        if any(map(_description, fields.values())):
            return "\n".join(map(self._counted, ["{", *(f"  {line}" for line in lines), "}"]))
        return f"{{ {' '.join(map(self._counted, lines))} }}" if lines else "{}"

    def _show(self, node: object, *keywords: str) -> None:
        self.shown.update((id(node), keyword) for keyword in keywords)

    def _counted(self, text: str) -> str:
        self._work += len(text.encode())
        if self._work > self._budget.most_work:
            raise _TooLargeError
        return text


def _types_of(node: JsonObject) -> list[str]:
    if names := [name for name in listed(node.get("type")) if isinstance(name, str)]:
        return names
    if not node.keys().isdisjoint(_OF_OBJECTS):
        return ["object"]
    return [_UNKNOWN if node.keys().isdisjoint(_OF_ARRAYS) else "array"]


def _description(field: Any) -> str:
    text = mapping(field).get("description")
    return text if isinstance(text, str) else ""


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
