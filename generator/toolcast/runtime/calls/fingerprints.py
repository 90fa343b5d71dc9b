"""Tells whether a call has the same arguments as the one that a key or a cursor came from."""

from collections.abc import Iterator
from itertools import islice

from ...schema.defaults import spellings, with_defaults
from ...schema.values import dumps, fingerprint
from .. import limits
from .call import Call


class Fingerprints:
    """Hashes of a call's arguments, apart from those named in `without`.

    `current` leaves out every argument that has its default value. So sending a default equals
    omitting it, and a later spec that adds a defaulted input gets the same hash.

    Iterating also gives the hashes with some of the defaults written out. Runtime 0.1 hashed the
    arguments with their defaults filled in, and an earlier spec may have had fewer defaults.
    """

    def __init__(self, call: Call, *without: str) -> None:
        shape, values = call.tool.input.shape, call.tool.input.accept(call.arguments)
        # Defaults that would make the call invalid are not filled in. Sending a default then
        # differs from omitting it, so no argument is left out of the hash.
        self._shape = shape if with_defaults(shape, values) == values else None
        self._values = {name: value for name, value in values.items() if name not in without}
        self.current = fingerprint(next(spellings(self._shape, self._values)))

    def __iter__(self) -> Iterator[str]:
        yield self.current
        # The time that a hash takes depends on the number of values far more than on their length.
        data = dumps(self._values)
        size = 1 + data.count(b",") + len(data) // 200
        most = max(
            limits.MIN_FINGERPRINTS, min(limits.MAX_FINGERPRINTS, limits.FINGERPRINT_VALUES // size)
        )
        yield from map(fingerprint, islice(spellings(self._shape, self._values), 1, most))
