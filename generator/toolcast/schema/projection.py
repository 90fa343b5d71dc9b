"""Taking from a larger value just what a schema declares, and leaving out what breaks it."""

from collections.abc import Callable, Mapping
from typing import Any, Final, TypeAlias

from .documents import dotted
from .shape import Shape
from .values import JsonObject, KeyPath, dumps
from .violations import find_violations

Source: TypeAlias = Callable[[Any], Any]
"""Finds a field's value in the value that encloses it."""

UNREADABLE: Final = object()
"""What a source gives if it fails on the enclosing value."""


class FieldError(ValueError):
    """A value that cannot be left out is missing or invalid. The text never quotes the value."""


class Projection:
    """`sources` is keyed by pointers into the schema. Any other field comes from its own name."""

    def __init__(self, sources: Mapping[str, Source] = {}) -> None:
        self._sources = sources
        self._left_out: list[KeyPath] = []

    def result(self, shape: Shape, value: Any, report_in: str) -> JsonObject:
        """The field `report_in` lists the optional fields that were invalid."""
        is_object = isinstance(value, dict) or value is None
        if not (is_object or self._sources.keys() & {s.at for s in shape.properties.values()}):
            raise FieldError("it is not an object")
        if isinstance(value, dict) and report_in in shape.properties:
            value = {name: item for name, item in value.items() if name != report_in}
        result: JsonObject = self._value(shape, {} if value is None else value, ())
        if self._left_out:
            names = list(dict.fromkeys(map(dotted, self._left_out)))
            if report_in not in shape.properties:
                raise FieldError(f"{names[0]} is invalid")
            result[report_in] = names
        return result

    def _value(self, shape: Shape, given: Any, path: KeyPath) -> Any:
        if given is UNREADABLE:
            raise FieldError(f"{dotted(path)} cannot be read with its `from`")
        if shape.variants:
            value = self._best_variant(shape, given, path)
        else:
            value = self._select([shape], given, path)
        if shape.accepts(value):
            return value
        if given is None:
            raise FieldError(f"{dotted(path)} is missing or null")
        found = find_violations(shape, value)[0]
        below = " holds a value that" if found.path else ""
        raise FieldError(f"{dotted(path) or 'the result'}{below} {found.expected}")

    def _best_variant(self, shape: Shape, given: Any, path: KeyPath) -> Any:
        """Of the forms that a union allows, the one that keeps the most."""
        best, most, left_out = given, -1, self._left_out
        kept: list[KeyPath] = []
        for variant in shape.alternatives[1:]:
            self._left_out = []
            try:
                value = self._select([shape, variant], given, path)
            except FieldError:
                continue
            if variant.accepts(value) and shape.accepts(value) and len(dumps(value)) > most:
                best, most, kept = value, len(dumps(value)), self._left_out
        self._left_out = left_out + kept
        if most < 0 and given is not None:
            raise FieldError(f"{dotted(path) or 'the result'} fits none of the allowed forms")
        return best

    def _select(self, shapes: list[Shape], given: Any, path: KeyPath) -> Any:
        """All of `shapes` apply to the value at once."""
        fields = {name: child for shape in shapes for name, child in shape.properties.items()}
        if isinstance(given, dict):
            return self._object(shapes, fields, given, path)
        if given is not None and any(child.at in self._sources for child in fields.values()):
            return self._object(shapes, fields, given, path)
        if not isinstance(given, list):
            return given
        return [self._item(shapes, index, item, path) for index, item in enumerate(given)]

    def _item(self, shapes: list[Shape], index: int, item: Any, path: KeyPath) -> Any:
        child = _child(shapes, index)
        if child and (source := self._sources.get(child.at)):
            item = source(item)
        return self._value(child, item, (*path, "*")) if child else item

    def _object(
        self, shapes: list[Shape], fields: Mapping[str, Shape], given: Any, path: KeyPath
    ) -> JsonObject:
        result, named = {}, given if isinstance(given, dict) else {}
        for name, child in fields.items():
            source = self._sources.get(child.at)
            found = source(given) if source else named.get(name)
            if any(name in shape.required for shape in shapes):
                result[name] = self._value(child, found, (*path, name))
            elif found is not None:
                count = len(self._left_out)
                try:
                    result[name] = self._value(child, found, (*path, name))
                except FieldError:
                    self._left_out[count:] = [(*path, name)]
        if any(map(_is_open, shapes)) or not any(shape.has("properties") for shape in shapes):
            result |= self._undeclared(shapes, named, fields, path)
        return result

    def _undeclared(
        self, shapes: list[Shape], given: JsonObject, fields: Mapping[str, Shape], path: KeyPath
    ) -> JsonObject:
        """The other keys of a map, or of an object that is declared to hold anything."""
        takes_any = not any(shape.has("properties", "patternProperties") for shape in shapes)
        takes_any |= any(shape.get("additionalProperties") is True for shape in shapes)
        result = {}
        for name in (name for name in given if name not in fields):
            if child := _child(shapes, name):
                result[name] = self._value(child, given[name], (*path, "*"))
            elif takes_any and not any(shape.is_closed for shape in shapes):
                result[name] = given[name]
        return result


def _child(shapes: list[Shape], step: str | int) -> Shape | None:
    return next((child for shape in shapes if (child := shape.child(step))), None)


def _is_open(shape: Shape) -> bool:
    return shape.has("patternProperties") or shape.get("additionalProperties", False) is not False
