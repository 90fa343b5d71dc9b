"""Tells whether a call has the same arguments as the one that a key or a cursor came from.

Sending a default is the same as leaving it out, so a call's fingerprint has no argument that is at
its default. A spec's defaults may change, though. So a key or cursor also notes the defaults that
it was made under, and a later call is hashed under those.
"""

import base64
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from ...schema.defaults import with_defaults
from ...schema.shape import Shape
from ...schema.values import JsonObject, fingerprint
from .call import Call

# Defaults are noted as one text. For each field it has a hash of its place and one of its default.
_PLACE_CHARS, _VALUE_CHARS = 4, 8
_NO_DEFAULT = "-" * _VALUE_CHARS


class Fingerprints:
    """Hashes of a call's arguments, apart from those named in `without`."""

    def __init__(self, call: Call, *without: str) -> None:
        self._call, self._without = call, without
        self._root, values = call.tool.input.shape, call.values
        # Defaults that would make the call invalid are not filled in. Sending a default then
        # differs from omitting it, so no argument is left out of the hash.
        self._shape = self._root if with_defaults(self._root, values) == values else None
        self._values = self._kept(values)
        self._shortest = _without_defaults(self._shape, self._values, {})
        self.current = fingerprint(self._shortest)

    def _kept(self, values: JsonObject) -> JsonObject:
        return {name: value for name, value in values.items() if name not in self._without}

    @cached_property
    def completed(self) -> str:
        """The hash with every default filled in."""
        return self._hash(self._values)

    @cached_property
    def as_sent(self) -> str:
        """The hash with no default filled in or left out."""
        return self._hash(self._kept(self._call.arguments))

    def _hash(self, values: JsonObject) -> str:
        # Most calls send no default, and hashing is slow.
        return self.current if values == self._shortest else fingerprint(values)

    def defaults(self, *, every_field: bool) -> str:
        """A note of the spec's defaults. With `every_field`, it also says which have none."""
        return _note_defaults(self._root, self._without, every_field)

    def under(self, defaults: str) -> str:
        """What `current` would be under the defaults of an earlier spec."""
        if defaults in (self.defaults(every_field=True), self.defaults(every_field=False)):
            return self.current
        size = _PLACE_CHARS + _VALUE_CHARS
        entries = (defaults[start : start + size] for start in range(0, len(defaults), size))
        earlier = {entry[:_PLACE_CHARS]: entry[_PLACE_CHARS:] for entry in entries}
        return fingerprint(_without_defaults(self._shape, self._values, earlier))


def _without_defaults(shape: Shape | None, value: Any, earlier: Mapping[str, str]) -> Any:
    """A value less the fields that are at their defaults: the `earlier` ones, or else today's."""
    if shape is None or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [_without_defaults(shape.child(i), item, earlier) for i, item in enumerate(value)]
    kept = {n: _without_defaults(shape.child(n), item, earlier) for n, item in value.items()}
    for name, (place, today) in _fields(shape).items():
        default = earlier.get(place, today)
        if default == _NO_DEFAULT:
            continue
        if name in value and _short_hash(value[name], _VALUE_CHARS) == default:
            del kept[name]
        elif name not in value and today == _NO_DEFAULT:
            kept[name] = {"is no longer": default}  # leaving it out has another meaning today
    return kept


@lru_cache(maxsize=4096)
def _fields(shape: Shape) -> dict[str, tuple[str, str]]:
    """The hashes of each field's place and default, by its name."""
    return {
        name: (
            _short_hash(child.at, _PLACE_CHARS),
            _short_hash(with_defaults(child, shape.defaults[name]), _VALUE_CHARS)
            if name in shape.defaults
            else _NO_DEFAULT,
        )
        for name, child in shape.properties.items()
    }


@lru_cache(maxsize=4096)
def _note_defaults(root: Shape, without: tuple[str, ...], every_field: bool) -> str:
    return "".join(
        place + default
        for path, shape in root.walk()
        for name, (place, default) in _fields(shape).items()
        if (path or name not in without) and (every_field or default != _NO_DEFAULT)
    )


def _short_hash(value: Any, chars: int) -> str:
    return base64.urlsafe_b64encode(bytes.fromhex(fingerprint(value))).decode()[:chars]
