"""All that reads a tool's keys: its traits, and then the back ends."""

from functools import cache

from ..runtime.contract.tool import Kind
from .backends import BACKENDS
from .traits import TRAITS, Trait

READERS = [*TRAITS, *BACKENDS]


@cache
def traits_of(kind: Kind) -> list[Trait]:
    return [trait for trait in READERS if kind in trait.kinds]
