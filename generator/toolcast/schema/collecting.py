"""Collecting things into groups, and along the links between them."""

from collections.abc import Callable, Iterable
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    """For each key, all the values that are paired with it."""
    groups: dict[K, list[T]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def reachable(starts: Iterable[T | None], follow: Callable[[T], Iterable[T | None]]) -> list[T]:
    """These and all that `follow` leads to from them, each once, the nearest first."""
    found: dict[T, None] = {}
    pending = list(starts)
    for each in pending:  # the list grows as it is read
        if each is not None and each not in found:
            found[each] = None
            pending += follow(each)
    return list(found)
