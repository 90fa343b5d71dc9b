"""Finds which of many changes spoil a spec, in few loads of that spec.

One load reports all its problems, and each problem's place and words point to a change. So the
number of loads does not grow with the number of changes that are refused.
"""

import re
from collections.abc import Callable
from itertools import chain, islice
from typing import NamedTuple

from ..schema.collecting import grouped
from ..schema.values import KeyPath

_ENTRY = 2
"""The length of the path of one tool or type."""


class Problem(NamedTuple):
    path: KeyPath
    message: str
    is_certain: bool = False
    """Whether no change under its path can be made."""
    types: tuple[str, ...] = ()
    """The types that are used nearest to its place."""


Trial = Callable[[list[KeyPath]], list[Problem]]
"""Makes some of the changes, and gives the problems of the result."""


def refusals(changes: list[KeyPath], problems_of: Trial) -> dict[KeyPath, str]:
    """The changes that cannot be made, with the reasons. The last good trial has all the others."""
    refused: dict[KeyPath, str] = {}
    blamed: dict[Problem, list[KeyPath]] = {}
    doubtful: list[KeyPath] = []
    while problems := problems_of(changes):
        suspects = _Suspects(changes).of_all(problems)
        if not suspects:
            doubtful, changes = [*changes, *doubtful], []
            break
        for problem, paths in suspects.items():
            doubtful += blamed.get(problem, ())  # it is still there without these
            blamed[problem] = paths
            refused |= dict.fromkeys(paths, problem.message)
        changes = [path for path in changes if path not in refused]
    for path in doubtful:
        refused.pop(path, None)
    if doubtful:
        refused |= _by_halves(list(dict.fromkeys(doubtful)), changes, problems_of)
    return refused


class _Suspects:
    def __init__(self, changes: list[KeyPath]) -> None:
        self._under = grouped((p[:end], p) for p in changes for end in range(len(p) + 1))
        self._by_name = grouped((path[-1], path) for path in changes)

    def of_all(self, problems: list[Problem]) -> dict[Problem, list[KeyPath]]:
        """The changes to leave out next. A mere guess waits until there is nothing better."""
        if likely := {each: paths for each in problems if (paths := self._likely(each))}:
            return likely
        one_for_each_entry = {each.path[:_ENTRY]: each for each in problems}.values()
        return {each: paths[:1] for each in one_for_each_entry if (paths := self._near(each))}

    def _likely(self, problem: Problem) -> list[KeyPath]:
        """A change at the problem's place, or else the nearest to something that it names."""
        if problem.is_certain:
            return self._under.get(problem.path, [])
        words = re.findall(r"[\w-]+", problem.message)
        near = self._near(problem)
        at_place = (path for path in near if path == problem.path[: len(path)])
        named = (path for path in near if path[-1] in words)
        # A tool or a type may be named from anywhere.
        entries = (p for word in words for p in self._by_name.get(word, ()) if len(p) == _ENTRY)
        return list(islice(chain(at_place, named, entries), 1))

    def _near(self, problem: Problem) -> list[KeyPath]:
        """The changes to the smallest changed part of its tool or type, and those to its types."""
        parts = (problem.path[:end] for end in range(len(problem.path), _ENTRY - 1, -1))
        own = next((self._under[part] for part in parts if part in self._under), [])
        return own + [p for name in problem.types for p in self._under.get(("types", name), ())]


def _by_halves(paths: list[KeyPath], made: list[KeyPath], problems_of: Trial) -> dict[KeyPath, str]:
    """Add to `made` those of these changes that work. A set that fails is tried again in halves."""
    if not (problems := problems_of([*made, *paths])):
        made += paths
        return {}
    if len(paths) == 1:
        return {paths[0]: problems[0].message}
    # The changes to one field may only work together, so those are split up last.
    depth = 1
    while len(groups := list(dict.fromkeys(path[:depth] for path in paths))) == 1:
        depth += 1
    half = set(groups[: len(groups) // 2])
    first = _by_halves([path for path in paths if path[:depth] in half], made, problems_of)
    return first | _by_halves([p for p in paths if p[:depth] not in half], made, problems_of)
