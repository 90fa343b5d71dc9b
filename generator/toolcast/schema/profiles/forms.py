"""The forms in which a value is published, and reading a value that was sent in one.

Reading refuses only what it cannot read. Whatever else is wrong is left for the full schema.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

from ..values import JsonObject, KeyPath, loads
from ..violations import UnreadableError

SET_NULL = "set_null"


@dataclass(kw_only=True)
class Form:
    """A value that is sent as it is. The subclasses are the other forms."""

    schema: JsonObject
    """What is published."""
    dropped: JsonObject = field(default_factory=dict)
    """The constraints that `schema` lacks, as a schema. The field that holds it says them."""

    @cached_property
    def is_plain(self) -> bool:
        """Whether `read` never changes a value."""
        return True

    def read(self, value: Any, path: KeyPath = ()) -> Any:
        """The value that this one stands for."""
        return value


class LongInteger(Form):
    """The digits of an integer that a host would round. The server takes those in any profile."""

    def __init__(self) -> None:
        super().__init__(schema={"type": "string", "pattern": "^-?[0-9]{16,}$"})


class Text(Form):
    """JSON text, for a value that a strict mode has no schema for."""

    is_plain = False

    def read(self, value: Any, path: KeyPath = ()) -> Any:
        try:
            return loads(value) if isinstance(value, str) else value
        except ValueError:
            expected = "must be JSON text, in which a string has quotes of its own"
            raise UnreadableError(path, expected) from None


@dataclass(kw_only=True)
class Array(Form):
    items: Form

    @cached_property
    def is_plain(self) -> bool:
        return self.items.is_plain

    def read(self, value: Any, path: KeyPath = ()) -> Any:
        if not isinstance(value, list) or self.is_plain:
            return value
        return [self.items.read(item, (*path, index)) for index, item in enumerate(value)]


@dataclass(kw_only=True)
class Object(Form):
    fields: Mapping[str, Form]
    required: Collection[str]
    """The fields that the full schema requires."""
    null_is_absent: Collection[str] = ()
    """The fields for which null means "not given"."""
    tags: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The choices of each required field that has any. They tell the objects of a union apart."""
    others: str | None = None
    """The added field that holds the undeclared ones, as JSON text."""

    @cached_property
    def is_plain(self) -> bool:
        is_spelt_alike = not (self.null_is_absent or self.others)
        return is_spelt_alike and all(form.is_plain for form in self.fields.values())

    def read(self, value: Any, path: KeyPath = ()) -> Any:
        if not isinstance(value, dict):
            return value
        given = {
            name: self.fields[name].read(item, (*path, name)) if name in self.fields else item
            for name, item in value.items()
            if item is not None or name not in self.null_is_absent
        }
        if self.others is None or self.others not in given:
            return given
        others = given.pop(self.others)
        if not isinstance(others, dict) or not given.keys().isdisjoint(others):
            expected = "must be a JSON object of fields that are not given beside it"
            raise UnreadableError((*path, self.others), expected)
        return given | others

    def fit(self, value: JsonObject) -> tuple[bool, bool, int]:
        """How well a value fits. Of objects that differ, one that was sent fits its own best."""
        has_required = all(name in value for name in self.required)
        has_tags = has_required and all(value[name] in tag for name, tag in self.tags.items())
        known = len(value.keys() & self.fields.keys())
        return has_tags and known == len(value), has_tags, known

    def differs_from(self, other: "Object") -> bool:
        """Whether no value fits both."""
        pairs = ((self, other), (other, self))
        return any(name not in b.fields for a, b in pairs for name in a.required) or any(
            all(choice not in other.tags[name] for choice in self.tags[name])
            for name in self.tags.keys() & other.tags.keys()
        )


class Null(Object):
    """`{"set_null": true}` stands for null, in a field where null itself means "not given"."""

    is_plain = False

    def __init__(self) -> None:
        flag = Form(schema={"type": "boolean", "enum": [True]})
        schema: JsonObject = {"type": "object", "properties": {SET_NULL: flag.schema}}
        schema |= {"required": [SET_NULL], "additionalProperties": False}
        super().__init__(schema=schema, fields={SET_NULL: flag}, required=[SET_NULL])

    def read(self, value: Any, path: KeyPath = ()) -> Any:
        is_marker = isinstance(value, dict) and len(value) == 1 and value.get(SET_NULL) is True
        return None if is_marker else value


@dataclass(kw_only=True)
class Union(Form):
    branches: Sequence[Form]

    @cached_property
    def is_plain(self) -> bool:
        return all(branch.is_plain for branch in self.branches)

    def read(self, value: Any, path: KeyPath = ()) -> Any:
        objects = [branch for branch in self.branches if isinstance(branch, Object)]
        if objects and isinstance(value, dict):
            return max(objects, key=lambda branch: branch.fit(value)).read(value, path)
        kind = Array if isinstance(value, list) else Text
        branch = next((branch for branch in self.branches if isinstance(branch, kind)), None)
        return branch.read(value, path) if branch else value


def can_be_told_apart(branches: Sequence[Form]) -> bool:
    """Whether a value shows which branch it was sent for, wherever that changes how it is read."""
    return all(
        first.schema["type"] != second.schema["type"]
        or (first.is_plain and second.is_plain)
        or (isinstance(first, Object) and isinstance(second, Object) and first.differs_from(second))
        for first, second in combinations(branches, 2)
    )
