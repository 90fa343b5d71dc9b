"""What old callers are taken to send: declared keys only, so an open input may gain a field."""

from collections import defaultdict
from collections.abc import Iterable

from ..schema.documents import children
from ..schema.shape import Shape
from ..schema.values import JsonObject
from .side import Side, beside_null

_DEPENDENT = ("dependentRequired", "dependentSchemas", "dependencies")
_SAME_VALUE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", *_DEPENDENT}
_OTHER_KEYS = (
    "additionalProperties",
    "unevaluatedProperties",
    "patternProperties",
    "propertyNames",
)
_GROUPS = 20_000


def keep_to_declared(side: Side, new_names: set[str]) -> None:
    """Where a schema invites other keys, callers may send any but the new fields' names."""
    company = _company(side.shape)
    for shape in _whole_objects(side.shape) if company else ():
        node, parts = side.node(shape), [each.node for each in company[shape]]
        names = sorted({name for part in parts for name in _names(part)})
        others = [part[keyword] for part in parts for keyword in _OTHER_KEYS if keyword in part]
        is_map = any(each and each is not True for each in others)
        is_map = is_map or any(part.get("minProperties", 0) > len(names) for part in parts)
        is_open = isinstance(node, dict) and node.get("additionalProperties") is not False
        if is_map or not is_open or not (names or shape is side.shape):
            continue
        if any(each is not False for each in others):
            unsent = dict.fromkeys(sorted(new_names.difference(names)), False)
            node["properties"] = unsent | node.get("properties", {})
        else:
            node["properties"] = dict.fromkeys(names, True) | node.get("properties", {})
            node["additionalProperties"] = False


def _whole_objects(root: Shape) -> list[Shape]:
    places = [shape for _, shape in root.walk()]
    branches = {v for shape in places for v in shape.variants if v is not beside_null(shape)}
    whole = [shape for shape in places if shape not in branches]
    # Draft 7 ignores what stands beside a $ref, so its target is narrowed too.
    return list(dict.fromkeys([*whole, *(shape.target for shape in whole if shape.target)]))


def _company(root: Shape) -> dict[Shape, set[Shape]]:
    """For each schema, all that may describe one value with it. Empty if there are too many."""
    company: dict[Shape, set[Shape]] = defaultdict(set)
    seen: set[frozenset[Shape]] = set()
    pending = [_together([root])]
    while pending and len(seen) < _GROUPS:
        if (group := pending.pop()) not in seen:
            seen.add(group)
            for shape in group:
                company[shape] |= group
            names = {name for shape in group for name in shape.properties}
            pending += (_together(shape.child(name) for shape in group) for name in names)
            pending.append(_together(child for shape in group for child in _unnamed(shape)))
    return {} if pending else company


def _together(shapes: Iterable[Shape | None]) -> frozenset[Shape]:
    found = [shape for shape in shapes if shape]
    for shape in found:
        more = [shape.under(*steps) for steps, _ in children(shape.node) if steps[0] in _SAME_VALUE]
        found += [each for each in (shape.target, *more) if each and each not in found]
    return frozenset(found)


def _unnamed(shape: Shape) -> list[Shape]:
    """The schemas of items, and of keys that have no name of their own."""
    elsewhere = {*_SAME_VALUE, "properties", "$defs", "definitions"}
    return [shape.under(*steps) for steps, _ in children(shape.node) if steps[0] not in elsewhere]


def _names(node: JsonObject) -> list[str]:
    """Every key that one schema speaks of."""
    names = [*node.get("properties", ()), *node.get("required", ())]
    for keyword in _DEPENDENT:
        for name, needs in node.get(keyword, {}).items():
            names += [name, *(needs if isinstance(needs, list) else ())]
    choices = [*node.get("enum", ()), node.get("const")]
    return names + [name for choice in choices if isinstance(choice, dict) for name in choice]
