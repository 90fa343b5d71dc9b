"""Spells out the hidden characters in a JSON value or in a content block."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, TypeAlias
from urllib.parse import quote

from .....schema.defaults import possible_children
from .....schema.documents import dotted
from .....schema.hidden import HIDDEN, STAND_IN, mark_hidden, stand_in_for_hidden, without_hidden
from .....schema.shape import Shape
from .....schema.values import JsonObject, KeyPath
from ..sizes import BASE64_KEYS

Spell: TypeAlias = Callable[[str], str]

SPELLINGS: tuple[Spell, ...] = (mark_hidden, stand_in_for_hidden)
"""The second is for where the first makes a result too long, or breaks its schema."""

_NAME_CHARS = 255  # a longer text is no name or ID that an agent would have to send back


class Spelling:
    """One pass over a JSON object. `changed` gets those of the paths whose values it changes."""

    def __init__(self, spell: Spell, shape: Shape | None = None) -> None:
        # Controls alone need nothing, since whoever writes JSON escapes them.
        self._spell: Spell = lambda text: spell(text) if HIDDEN.search(text) else text
        self._shapes = [shape] if shape else []
        self.changed: dict[str, None] = {}
        self.in_full: dict[str, str] = {}
        """By path, the spelling of each short value whose own schema has no room for it."""

    def of(self, body: JsonObject, paths: Iterable[str]) -> JsonObject:
        """`paths` are dotted, as in `rows[].text`. All that lies at or below them is spelt out."""
        ways = [(path, path if path.startswith("[") else f".{path}") for path in paths]
        spelt: JsonObject = self._toward(body, (), ways)
        return spelt

    def _toward(self, value: Any, at: KeyPath, ways: list[tuple[str, str]]) -> Any:
        """`ways` has each path that may lead through this value, and what is left of it."""
        if not ways:
            return value
        if arrived := next((path for path, rest in ways if not rest), None):
            return self._all(value, at, arrived)
        of_any = _after("[]", ways)
        if isinstance(value, list):
            return [
                self._toward(item, (*at, n), _after(f"[{n}]", ways) + of_any)
                for n, item in enumerate(value)
            ]
        if not isinstance(value, dict):
            return value
        members = {
            key: self._toward(item, (*at, key), _after(f".{key}", ways) + of_any)
            for key, item in value.items()
        }
        # Whoever wrote the values of a map chose its keys too.
        return self._with_keys(members, of_any[0][0]) if of_any else members

    def _all(self, value: Any, at: KeyPath, path: str) -> Any:
        if isinstance(value, list):
            return [self._all(item, (*at, n), path) for n, item in enumerate(value)]
        if isinstance(value, dict):
            members = {key: self._all(item, (*at, key), path) for key, item in value.items()}
            return self._with_keys(members, path)
        if not isinstance(value, str) or (spelt := self._spell(value)) == value:
            return value
        shapes = reduce(possible_children, at, self._shapes)
        if any(value in (form.choices or ()) for shape in shapes for form in shape.alternatives):
            return value  # the spec's own word
        self.changed[path] = None
        ways = (spelt, stand_in_for_hidden(value), without_hidden(value))
        best = next((way for way in ways if any(each.accepts(way) for each in shapes)), spelt)
        if best != spelt and len(value) <= _NAME_CHARS:
            self.in_full[mark_hidden(dotted(at))] = spelt
        return best

    def _with_keys(self, members: JsonObject, path: str) -> JsonObject:
        kept = {}
        for key, item in members.items():
            if (name := self._spell(key)) != key:
                self.changed[path] = None
                while name in members or name in kept:  # so that no member replaces another
                    name += STAND_IN
            kept[name] = item
        return kept


def _after(step: str, ways: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(path, rest[len(step) :]) for path, rest in ways if rest.startswith(step)]


def spelt_block(block: JsonObject, spell: Spell = mark_hidden) -> JsonObject:
    """A copy of a content block, with the hidden characters in its texts spelt out."""

    def member(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return spelt_block(value, spell)
        if key == "uri":  # it must stay a URI, and lead to the same place
            value = HIDDEN.sub(lambda found: quote(found[0]), value)
        return spell(value) if isinstance(value, str) and key not in BASE64_KEYS else value

    return {key: member(key, value) for key, value in block.items()}
