"""Finds the schemas that extend a parent. They refer to it, and it need not mention them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from ...schema.collecting import reachable
from ...schema.values import listed, mapping, text

_MAX_SUBTYPES = 100
"""A parent with more, such as the root of all of an API's entities, is only an open object."""


class Subtypes:
    def __init__(self, schemas: Iterable[tuple[str, Any]], absolute: Callable[[str], str]) -> None:
        """`schemas` has each schema's reference, and the schema as the document wrote it."""
        self._children: dict[str, list[str]] = defaultdict(list)
        for reference, written in schemas:
            for parent in references_in(mapping(written).get("allOf")):
                self._children[absolute(parent)].append(reference)

    def of(self, parent: str, named: Iterable[str] = ()) -> list[str]:
        """All that extend it, directly or not, and those that its discriminator has `named`."""
        found = reachable([parent, *named], lambda each: self._children.get(each, ()))[1:]
        return found if len(found) <= _MAX_SUBTYPES else []


def references_in(schemas: Any) -> list[str]:
    return [found for each in listed(schemas) if (found := text(mapping(each).get("$ref")))]


def tags_of(schema: Any) -> dict[str, str]:
    """The reference that each value of a schema's discriminator stands for."""
    written = mapping(mapping(mapping(schema).get("discriminator")).get("mapping"))
    return {tag: text(to) for tag, to in written.items()}
