"""Finds an answer that holds what `output` declares further in: as a page of them, or in a member.

The cure is then one edit to the tool's own `output`. Its fields are right, and may be shared.
"""

from typing import Any, NamedTuple

from .....runtime import Tool
from .....schema.values import listed
from ....findings import THE_OUTPUT, Finding, Harm
from .calls import Exchange
from .census import places
from .names import expression, in_yaml
from .reading import Reading
from .signs import signs_in


class Wrapping(NamedTuple):
    keys: tuple[str, ...]
    """Where in the answer the declared value is, or the list of them."""
    is_list: bool

    @property
    def source(self) -> str:
        return expression(self.keys)

    @property
    def name(self) -> str:
        """A name for the one field of the mended output."""
        last = self.keys[-1] if self.keys else ""
        is_usable = last.isascii() and last.isidentifier() and last[0] != "_"
        return last if is_usable else "items" if self.is_list else "value"

    @property
    def finding(self) -> Finding:
        source = "" if self.source == self.name else f", from: {in_yaml(self.source)}"
        if self.is_list:
            where = f" in `{self.source}`" if self.keys else ""
            what = f"`output` declares one record, but the API sends a list of them{where}."
            field = f"{{type: array{source}, items: {{type: {THE_OUTPUT}}}}}"
        else:
            what = f"The API sends what `output` declares inside `{self.source}`."
            field = f"{{type: {THE_OUTPUT}{source}}}"
        edit = f"Move it into one field: `output: {{{self.name}: {field}}}`."
        return Finding(Harm.ROWS, what, edit, ("output",))


def wrapping_of(tool: Tool, answer: Exchange) -> Wrapping | None:
    reading, body = Reading(tool), answer.body
    if tool.paginate or reading.headers or not isinstance(body, dict | list):
        return None
    fields = reading.fields(reading.root)
    declared = {name: each for name, each in fields.items() if not reading.is_whole(each)}
    if len(declared) < len(fields) and isinstance(body, list):
        return None  # a field reads the whole list

    def found_in(value: Any) -> int:
        records = [each for each in listed(value) if isinstance(each, dict)]
        return sum(
            any(reading.member(name, shape, each) is not None for each in records)
            for name, shape in declared.items()
        )

    options: list[tuple[Any, Any]] = list(places(body)) if isinstance(body, dict) else [((), body)]
    keys, value = max(options, key=lambda each: found_in(each[1]), default=((), None))
    inside, is_list = found_in(value), isinstance(value, list)
    outside = sum(reading.member(name, shape, body) is not None for name, shape in declared.items())
    if not (inside > len(declared) / 2 or inside >= 3) or (inside == 1 and not is_list):
        return None
    # A page and its rows may share a name, such as `count` or `url`.
    is_a_page = is_list and inside > 2 * outside and signs_in(answer, expression(keys)).is_a_page
    is_read = not reading.names_read(reading.root).isdisjoint(keys[:1])
    return Wrapping(keys, is_list) if not outside or (is_a_page and not is_read) else None
