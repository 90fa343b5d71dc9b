"""How two schemas are written differently, field by field.

`schemas.py` finds the changes that break a caller. This finds the rest too, such as a new field, a
wider bound or another description, since a model reads them all.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..schema.documents import DEFINITIONS, dotted, follow_pointer, subschemas
from ..schema.values import JsonObject, KeyPath, dumps, loads, same, without
from ..schema.wording import with_words
from .change import Change
from .published import differing, notice

_SENTENCES_TRIED = 8


def with_field_changes(
    side: str, old: JsonObject, new: JsonObject, known: list[Change]
) -> list[Change]:
    """`known`, and a notice for each other difference between two versions of one side's schema.

    A field that has a known change gets no second one for its keywords. That change shows them.
    """
    if same(old, new):
        return known
    changes = list(known)
    by_field = {change.field: index for index, change in enumerate(known)}
    for found in _Walk(side, old, new).changes():
        if found.kind != "description-changed" and found.field in by_field:
            index = by_field.pop(found.field)
            changes[index] = replace(known[index], old=found.old, new=found.new)
        else:
            changes.append(found)
    if not changes and not same(_without_words(old), _without_words(new)):
        changes.append(notice(f"{side}-changed", f"its {side} is written another way", old, new))
    return changes


class _Walk:
    """Goes through two schemas in step, and through the definitions that they refer to."""

    def __init__(self, side: str, old: JsonObject, new: JsonObject) -> None:
        self._side, self._roots = side, (old, new)
        self._pending: list[tuple[Any, ...]] = [((), old, new)]
        """The arguments of `_compare` for each field."""
        self._followed: set[tuple[str | None, str | None]] = set()

    def changes(self) -> Iterator[Change]:
        for each in self._pending:
            yield from self._compare(*each)
        # A model also reads a definition that no compared field refers to. It may be anything.
        reached = {ref for _, ref in self._followed}
        old, new = map(_definitions, self._roots)
        for ref, node in new.items():
            if ref not in reached and not same(old.get(ref), node):
                name = ref.removeprefix("#/")
                message = f"the definition {name} of the {self._side} changed"
                yield notice(f"{self._side}-changed", message, old.get(ref), node, name)

    def _compare(
        self, path: KeyPath, old: Any, new: Any, required: tuple[bool, bool] = (False, False)
    ) -> Iterator[Change]:
        field, side = dotted(path), self._side
        name = (field or "the input") if side == "input" else f"the result's {field}"
        name = name if path or side == "input" else "the result"
        if not (isinstance(old, dict) and isinstance(new, dict)):
            if not same(old, new):
                verb = "is new" if old is None else "is gone" if new is None else "changed"
                kind = f"{side}-added" if old is None and side == "input" else f"{side}-changed"
                yield notice(kind, f"{name} {verb}", old, new, field)
            return
        old, new = self._follow(path, old, new)
        if not _says_the_same(old, new):
            texts = old.get("description"), new.get("description")
            id = field if side == "input" and path else f"{side}.{field}".rstrip(".")
            yield notice("description-changed", f"the description of {name} changed", *texts, id)
        before, after = self._own_keywords(path, old, new)
        if required[0] != required[1]:
            before, after = before | {"optional": required[1]}, after | {"optional": required[0]}
        if before or after:
            yield notice(f"{side}-changed", f"{name} changed", before, after, field)

    def _follow(self, path: KeyPath, *nodes: JsonObject) -> tuple[JsonObject, JsonObject]:
        """Two nodes without their references. What those lead to is compared once."""
        old, new = (without(node, "$ref") for node in nodes)
        refs = nodes[0].get("$ref"), nodes[1].get("$ref")
        if refs == (None, None):
            return old, new
        try:
            was, now = (_target(root, ref) for root, ref in zip(self._roots, refs, strict=True))
        except LookupError:  # such as an anchor, whose definition is then compared by its name
            return nodes[0], nodes[1]
        if None in refs:  # one side has the definition written out
            # If keywords beside the reference cover up some of it, it is compared by its name too.
            if all(same(now[keyword], new[keyword]) for keyword in now.keys() & new.keys()):
                self._followed.add(refs)
            return was | old, now | new
        if refs not in self._followed:
            self._followed.add(refs)
            self._pending.append((path, was, now))
        return old, new

    def _own_keywords(
        self, path: KeyPath, old: JsonObject, new: JsonObject
    ) -> tuple[JsonObject, JsonObject]:
        """The keywords that differ, apart from those with subschemas, which are queued."""
        done = {"description", "properties", *(() if path else DEFINITIONS)}
        was, now = old.get("properties", {}), new.get("properties", {})
        needed = [set(node.get("required", ())) for node in (old, new)]
        for name in was | now:
            required = name in needed[0], name in needed[1]
            self._pending.append(((*path, name), was.get(name), now.get(name), required))
        if (needed[0] ^ needed[1]) <= (was | now).keys():
            done.add("required")
        for keyword in old.keys() & new.keys():
            a, b = old[keyword], new[keyword]
            if keyword in ("items", "additionalProperties") and type(a) is type(b) is dict:
                self._pending.append(((*path, "*"), a, b))
                done.add(keyword)
            elif keyword in ("anyOf", "oneOf", "allOf") and len(a) == len(b):
                self._pending += [(path, *pair) for pair in zip(a, b, strict=True)]
                done.add(keyword)
        return differing(without(old, *done), without(new, *done))


def _definitions(root: JsonObject) -> JsonObject:
    """Each definition, by the reference to it."""
    sections = {key: root[key] for key in DEFINITIONS if isinstance(root.get(key), dict)}
    return {f"#/{key}/{name}": node for key in sections for name, node in sections[key].items()}


def _target(root: JsonObject, ref: str | None) -> JsonObject:
    if ref is None:
        return {}
    if str(ref).startswith("#/") and isinstance(found := follow_pointer(root, ref), dict):
        return found
    raise LookupError(ref)


def shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    """How many characters or words two texts have in common at their start."""
    unequal = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unequal, min(len(old), len(new)))


def _says_the_same(old: JsonObject, new: JsonObject) -> bool:
    """Whether two descriptions differ at most in the words that toolcast adds for constraints."""
    texts = [str(each.get("description", "")) for each in (old, new)]
    if texts[0] == texts[1]:
        return True
    # The author's part is a start that both share, up to the end of a sentence.
    shared = texts[0][: shared_start(*texts)]
    ends = [at for stop in re.finditer(r"[.!?。\n]", shared) for at in stop.span()]
    return any(
        all(
            text in (start, with_words(node | {"description": start})["description"])
            for node, text in zip((old, new), texts, strict=True)
        )
        for start in {shared[:end] for end in (0, *ends[-2 * _SENTENCES_TRIED :], len(shared))}
    )


def _without_words(schema: JsonObject) -> JsonObject:
    """A copy without what the walk has found to mean the same."""
    plain: JsonObject = loads(dumps(schema))
    for _, node in subschemas(plain):
        node.pop("description", None)
        if isinstance(names := node.get("required", []), list):
            node["required"] = sorted(names, key=str)
    return plain
