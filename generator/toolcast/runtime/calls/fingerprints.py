"""Telling whether a call has the same arguments as the one that a key or a cursor came from."""

from collections.abc import Iterator
from itertools import islice

from ...schema.defaults import spellings
from ...schema.values import dumps, fingerprint
from .. import limits
from .call import Call


class Fingerprints:
    """Hashes of a call's arguments, apart from the named ones.

    `current` leaves out every argument that has its default value. So sending a default equals
    omitting it, and a later spec that adds a defaulted input gets the same hash.

    Iterating also gives the hashes with some of the defaults written out. Runtime 0.1 stored all
    those that its spec had, and an earlier spec may have had no default for an argument.
    """

    def __init__(self, call: Call, *without: str) -> None:
        values = call.tool.input.accept(call.arguments)
        self._shape = call.tool.input.shape
        self._values = {name: value for name, value in values.items() if name not in without}
        self.current = fingerprint(next(spellings(self._shape, self._values)))

    def __iter__(self) -> Iterator[str]:
        yield self.current
        affordable = limits.SPELLINGS_BYTES // len(dumps(self._values))
        most = max(2, min(limits.SPELLINGS, affordable))
        yield from map(fingerprint, islice(spellings(self._shape, self._values), 1, most))
