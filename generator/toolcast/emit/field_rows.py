"""A schema as rows of a table, with one row for each field at any depth."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..schema.collecting import grouped
from ..schema.shape import Shape

_Shapes = Sequence[Shape]
"""One field's schemas. It has several where it is in several branches of a union."""


@dataclass(frozen=True)
class FieldRow:
    path: str
    type: str
    is_required: bool
    """Whether the object that holds it always has it."""
    description: str
    choices: list[str]
    same_as: str | None
    """An earlier row whose fields it has too. They are not repeated."""


def rows_of(root: Shape) -> Iterator[FieldRow]:
    described: dict[tuple[Shape, ...], str] = {}
    pending: list[tuple[str, _Shapes, bool]] = [("", [root], True)]
    while pending:
        path, shapes, is_required = pending.pop()
        inside = list(_fields(path, shapes))
        key = tuple(shape for _, each, _ in inside for shape in each)
        name, same_as = path or "(the whole)", described.get(key)
        if inside and not same_as:
            described[key] = name
            pending += reversed(inside)
        if path or not root.is_only("object"):
            about = " Or: ".join(dict.fromkeys(filter(None, map(_description, shapes))))
            yield FieldRow(name, _type(shapes), is_required, about, _choices(shapes), same_as)


def shown_choice(value: object) -> str:
    return value if isinstance(value, str) and value else json.dumps(value)


def _fields(path: str, shapes: _Shapes, depth: int = 3) -> Iterator[tuple[str, _Shapes, bool]]:
    """The fields of an object, or of the objects in a list or a map. Lists may nest for ever."""
    forms = _forms(shapes)
    dot = f"{path}." if path else ""
    for name, found in grouped(each for form in forms for each in form.properties.items()).items():
        is_required = all(_requires(shape, name) for shape in shapes if _may_be_object(shape))
        yield dot + name, found, is_required
    for index, found in grouped(each for form in forms for each in enumerate(form.prefix)).items():
        yield f"{path}[{index}]", found, False
    if depth:
        yield from _fields(f"{path}[]", [form.items for form in forms if form.items], depth - 1)
        yield from _fields(f"{dot}*", [form.extra for form in forms if form.extra], depth - 1)


def _forms(shapes: _Shapes) -> list[Shape]:
    return list(dict.fromkeys(form for shape in shapes for form in shape.alternatives))


def _may_be_object(shape: Shape) -> bool:
    return shape.types is None or "object" in shape.types


def _requires(shape: Shape, name: str) -> bool:
    branches = [each for each in shape.alternatives if not each.variants and _may_be_object(each)]
    return name in shape.required or (bool(branches) and all(name in b.required for b in branches))


def _description(shape: Shape) -> str:
    return next(filter(None, (each.get("description") for each in shape.alternatives)), "")


def _choices(shapes: _Shapes) -> list[str]:
    """The values that it or its items may have. Empty if a branch takes others too."""
    values = []
    for form in _forms(shapes):
        listed = form.choices or (form.items.choices if form.items else None)
        if not (listed or form.variants or form.is_only("null")):
            return []
        values += listed or []
    return list(dict.fromkeys(map(shown_choice, values)))


def _type(shapes: _Shapes, depth: int = 2) -> str:
    """Such as `array of string`."""
    if any(shape.types is None for shape in shapes):
        return "any"
    forms = _forms(shapes)
    inner = {
        "array": [form.items for form in forms if form.items],
        "object": [form.extra for form in forms if form.extra and not form.properties],
    }
    names = {name for shape in shapes for name in shape.types or ()}
    said = [
        f"{name} of {_type(inner[name], depth - 1)}" if depth and inner.get(name) else name
        for name in sorted(names, key=lambda name: (name == "null", name))
    ]
    return " or ".join(said) or "nothing"
