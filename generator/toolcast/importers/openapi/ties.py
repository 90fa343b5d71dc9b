"""Finds the parts of a tool that cannot follow a newer import, as they are tied to an edit.

The three tools are expanded, and are named as in `merge.py`.
"""

from collections.abc import Iterator
from typing import Any

from ...schema.values import ABSENT, JsonObject, KeyPath, mapping, text, without
from ...spec.backends.http.placement import FILENAME
from ..merge import is_same, value_at
from ..yaml_text import Commented, comments_of
from .deletions import deleted_from

DELETED_FIELDS = "deleted fields that this would let through"

_PAGING = ("http", "paging")


def held_by_edits(
    base: JsonObject, ours: JsonObject, theirs: JsonObject
) -> Iterator[tuple[KeyPath, str]]:
    """The path of each such part within the tool, and what the user did."""
    if any(deleted_from(base.get("output"), ours.get("output"))):
        # As content, an answer comes whole.
        if "content" not in ours and base.get("content", ABSENT) is ABSENT:
            yield ("content",), DELETED_FIELDS
        if "output" not in theirs:
            yield ("output",), DELETED_FIELDS
    # Half of one way of paging and half of another would lose rows.
    targets = [*_way_of(base).values(), *_way_of(theirs).values()]
    inputs = [("input", name) for tool in (base, theirs) for name in _inputs_to(targets, tool)]
    edited = [at for at in inputs if value_at(ours, at) not in (ABSENT, value_at(base, at))]
    is_edited = edited or not is_same(value_at(base, _PAGING), value_at(ours, _PAGING))
    rows = ("output", "fields", value_at(theirs, ("paginate", "items")))
    if "paginate" not in ours and value_at(ours, rows) is ABSENT is not value_at(base, rows):
        edit = "deleted its list"
    elif is_edited and _way_of(theirs) not in (_way_of(base), _way_of(ours)):
        edit = "edited how it pages"
    else:
        return
    yield from ((at, edit) for at in [("paginate",), _PAGING, *inputs])


def without_idle_inputs(base: JsonObject, ours: JsonObject, theirs: JsonObject) -> JsonObject:
    """`theirs`, without an input that would name a file which the user's tool does not send."""
    inputs, own = mapping(theirs.get("input")), mapping(ours.get("input"))
    idle = [
        name
        for name, field in inputs.items()
        if (to := text(field.get("to"))).startswith(FILENAME)
        and (files := _inputs_to([to.removeprefix(FILENAME)], base))
        and own.keys().isdisjoint([name, *files])
    ]
    kept = without(inputs, *idle)
    return Commented(theirs | {"input": kept}, comments_of(theirs)) if idle else theirs


def _way_of(tool: JsonObject) -> JsonObject:
    return without(mapping(value_at(tool, _PAGING)), "first", "filters_within")


def _inputs_to(targets: list[Any], tool: JsonObject) -> list[str]:
    """The inputs that go to these parameters. A target may have its place in front, or not."""
    inputs = mapping(tool.get("input"))
    places = {name: text(mapping(field).get("to")) or name for name, field in inputs.items()}
    return [name for name, to in places.items() if {to, to.partition(".")[2]} & {*targets}]
