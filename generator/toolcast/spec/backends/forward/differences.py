"""Every difference between what a server listed when it was pinned, and what it lists now."""

from collections.abc import Iterable, Iterator
from typing import Any

from ....runtime.backends.forward.declared import forward_of
from ....runtime.contract.tool import DeclaredTool
from ....runtime.wire.lists import LISTS
from ....schema.documents import dotted
from ....schema.values import ABSENT, JsonObject, KeyPath, as_text, members_of, same, without
from ...findings import Difference
from .lock import entries_of


def differences(
    upstream: str, pinned: JsonObject, listed: JsonObject, tools: Iterable[DeclaredTool]
) -> Iterator[Difference]:
    """The order of a list does not count, and neither does a list that could not be read."""
    yield from _within(upstream, without(pinned, *LISTS), without(listed, *LISTS), ())
    was, now = entries_of(without(pinned, *LISTS.keys() - listed.keys())), entries_of(listed)
    used = {(each.kind, forward_of(each).target) for each in tools}
    for key in was | now:
        subject = f"{upstream}: {' '.join(key)}"
        if key not in now:
            yield Difference(subject, "is gone")
        elif key not in was:
            yield Difference(
                subject, "is new", new=as_text(now[key].get("description", "")) or None
            )
        else:
            found = _within(subject, was[key], now[key], ())
            yield from (each._replace(is_unused=key not in used) for each in found)


def _within(subject: str, old: Any, new: Any, path: KeyPath) -> Iterator[Difference]:
    if old is ABSENT:
        yield Difference(subject, f"gained {dotted(path)}", new=as_text(new))
    elif new is ABSENT:
        yield Difference(subject, f"lost {dotted(path)}", old=as_text(old))
    elif _have_members_alike(old, new):
        before, after = members_of(old), members_of(new)
        for key in before | after:
            yield from _within(
                subject, before.get(key, ABSENT), after.get(key, ABSENT), (*path, key)
            )
    elif not same(old, new):
        yield Difference(subject, f"changed {dotted(path)}", as_text(old), as_text(new))


def _have_members_alike(old: Any, new: Any) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(isinstance(each, dict) for each in old)
    return isinstance(old, dict) and isinstance(new, dict)
