"""Narrowing an old input schema to the keys that its callers are assumed to send.

An open object allows any key with any value, so strictly speaking every new field narrows it. But
callers send the keys that a schema declares, so an optional new field should not count as a break.
"""

from collections import defaultdict
from collections.abc import Container, Iterable

from ..collecting import reachable
from ..documents import SCHEMA_HOLDERS, Schema, children
from ..shape import Shape
from ..values import JsonObject
from .side import Side, non_null_branch

_DEPENDENT = ("dependentRequired", "dependentSchemas", "dependencies")
# The schemas under these keywords describe the same value as the schema that holds them.
_SAME_VALUE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", *_DEPENDENT}
# These hold the schemas of items, and of keys that have no name of their own.
_UNNAMED = (SCHEMA_HOLDERS | {"patternProperties"}) - _SAME_VALUE
_OTHER_KEYS = (
    "additionalProperties",
    "unevaluatedProperties",
    "patternProperties",
    "propertyNames",
)
_MOST_GROUPS = 20_000


def keep_to_declared(side: Side, new_names: set[str]) -> None:
    """Close the open objects in the solver's copy of a schema.

    An object that explicitly allows other keys stays open, and refuses only `new_names`. One that
    is used as a map is left alone.
    """
    overlapping = _overlapping(side.shape)
    if overlapping is None:
        return
    for shape in _whole_objects(side.shape):
        node = side.node(shape)
        if not isinstance(node, dict) or node.get("additionalProperties") is False:
            continue
        parts = [each.node for each in overlapping[shape]]
        names = sorted({name for part in parts for name in _names(part)})
        if _is_map(parts, names) or not (names or shape is side.shape):
            continue
        if any(rule is not False for rule in _rules_for_other_keys(parts)):
            refused = dict.fromkeys(sorted(new_names.difference(names)), False)
            node["properties"] = refused | node.get("properties", {})
        else:
            node["properties"] = dict.fromkeys(names, True) | node.get("properties", {})
            node["additionalProperties"] = False


def _rules_for_other_keys(parts: list[JsonObject]) -> list[Schema]:
    return [part[keyword] for part in parts for keyword in _OTHER_KEYS if keyword in part]


def _is_map(parts: list[JsonObject], names: list[str]) -> bool:
    """Whether undeclared keys are expected: they have a schema, or an object needs some."""
    if any(isinstance(rule, dict) and rule for rule in _rules_for_other_keys(parts)):
        return True
    return any(part.get("minProperties", 0) > len(names) for part in parts)


def _whole_objects(root: Shape) -> list[Shape]:
    """The shapes that describe all of a value. A union's branch may describe only some of it."""
    places = [shape for _, shape in root.walk()]
    branches = {each for shape in places for each in {*shape.variants} - {non_null_branch(shape)}}
    whole = [shape for shape in places if shape not in branches]
    # Draft 7 ignores what stands beside a $ref, so its target is narrowed too.
    return list(dict.fromkeys([*whole, *(shape.target for shape in whole if shape.target)]))


def _overlapping(root: Shape) -> dict[Shape, set[Shape]] | None:
    """For each shape, all that may describe the same value. None if that takes too long to find."""
    overlapping: dict[Shape, set[Shape]] = defaultdict(set)
    seen: set[frozenset[Shape]] = set()
    pending = [_group([root])]
    while pending and len(seen) < _MOST_GROUPS:
        if (group := pending.pop()) not in seen:
            seen.add(group)
            for shape in group:
                overlapping[shape] |= group
            for name in {name for shape in group for name in shape.properties}:
                pending.append(_group(shape.child(name) for shape in group))
            pending.append(_group(child for shape in group for child in _under(shape, _UNNAMED)))
    return None if pending else overlapping


def _group(shapes: Iterable[Shape | None]) -> frozenset[Shape]:
    """These shapes, with all those inside them that describe the same value."""
    return frozenset(reachable(shapes, lambda each: [each.target, *_under(each, _SAME_VALUE)]))


def _under(shape: Shape, keywords: Container[str]) -> list[Shape]:
    return [shape.under(*steps) for steps, _ in children(shape.node) if steps[0] in keywords]


def _names(node: JsonObject) -> list[str]:
    """Every key that one schema mentions."""
    names = [*node.get("properties", ()), *node.get("required", ())]
    for keyword in _DEPENDENT:
        for name, needs in node.get(keyword, {}).items():
            names += [name, *(needs if isinstance(needs, list) else ())]
    choices = [*node.get("enum", ()), node.get("const")]
    return names + [name for choice in choices if isinstance(choice, dict) for name in choice]
