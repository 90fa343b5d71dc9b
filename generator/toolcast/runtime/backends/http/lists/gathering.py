"""The result of one call of a paged tool, as it fills with rows."""

from collections.abc import Iterable
from typing import Any

from .....schema.documents import dotted
from .....schema.hidden import escape_unneeded, mark_hidden
from .....schema.numbers import long_numbers
from .....schema.projection import LEFT_OUT
from .....schema.values import JsonObject, dumps, dumps_if_plain
from ....contract.names import UNTRUSTED_FIELD
from ....handlers.invocation import Invocation
from ....handlers.notes import note_losses
from ...failures import projecting
from ..client import Client
from ..output import Output
from .pages import ApiPage

_SPARE = 500  # what a page leaves free, for a usual cursor and for notes


class Room:
    """What is left of a page. Should this err, the page is measured and fetched again."""

    def __init__(self, call: Invocation) -> None:
        cursor = len(call.values.get("cursor", ""))  # the next one will be about as long
        self._characters = call.budget - _SPARE
        self._bytes = call.tool.page_bytes(call.request_info.is_rest) - cursor - _SPARE

    @property
    def left(self) -> float:
        return min(self._characters, self._bytes)

    def take(self, value: Any, under: str = "") -> None:
        """Count a value as a host would show it. `under` is the start of its path."""
        plain = dumps_if_plain(value)
        exact = (plain or dumps(value)).decode()
        text = escape_unneeded(exact)
        self._characters -= len(text) + 1
        if len(text) != len(exact):
            text = dumps(_marked(value)).decode()
        self._bytes -= len(text.encode()) + 1
        for path, number in () if plain else long_numbers(value):  # `exact_numbers` repeats it
            self._bytes -= len(f'"{under}[99].{dotted(path)}":"{number}",')


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {mark_hidden(key): _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_marked, value))
    return mark_hidden(value) if isinstance(value, str) else value


class Gathering:
    def __init__(self, output: Output, upstream: Client) -> None:
        self._output = output
        self._upstream = upstream
        self._projection = output.projection(upstream)
        self._room = Room(upstream.call)
        self.fields: JsonObject | None = None
        """The output's other fields, which come from the first page that is read."""
        self.rows: list[Any] = []
        self.is_full = False

    def add(self, page: ApiPage, indexes: Iterable[int] = ()) -> list[int]:
        """Add these rows of a page until the result is full. Returns those that are passed.

        The first row is taken whatever its size, and is cut later. A bad row is passed too.
        """
        output, losses, passed = self._output, self._projection.losses, []
        if self.fields is None:
            self.fields, lost = output.fields(page.answer, page.answer.json(), self._upstream)
            added = {output.items: [], UNTRUSTED_FIELD: output.tool.untrusted}
            self._room.take(self.fields | added)
            losses += lost
        path = (output.items, "*")
        with projecting(self._upstream.call, self._upstream.unusable):
            for index in indexes:
                if self.is_full:
                    break
                count = len(losses)
                row = self._projection.item(output.row_shape, page.rows[index], path)
                if row is not LEFT_OUT:
                    self._room.take(row, output.items)
                    is_over = self._room.left < 0
                    self.is_full = is_over or len(self.rows) + 1 == self._upstream.call.limit
                    if is_over and self.rows:
                        del losses[count:]
                        break
                    self.rows.append(row)
                passed.append(index)
        return passed

    def result(self) -> JsonObject:
        output = self._output
        if not output.fits_page(self.rows):
            raise self._upstream.unusable(f"has rows that break the bounds of {output.items}")
        result = (self.fields or {}) | {output.items: self.rows}
        note_losses(self._upstream.call.notes, output.shape, result, self._projection.losses)
        return result
