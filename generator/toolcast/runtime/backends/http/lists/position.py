"""Where a walk through the API's list stands. It travels in the cursor as a JSON list."""

from typing import Any, NamedTuple

from ..evidence import Evidence
from .trail import Trail


class Position(NamedTuple):
    place: Any
    """A page number, an offset, the API's cursor or a URL. None before the first page."""
    size: int
    """The page size that the API is asked for."""
    skip: int = 0
    """How many rows of that page are passed already."""
    previous_digest: str = ""
    """The digest of the page before. For a list that comes whole, the mark of `rest_of`."""
    seen: int = 0
    """How many of the API's rows are passed in all, each counted once."""
    head: str = ""
    tail: str = ""
    memory: str = ""
    total: int | None = None
    is_total_sure: bool = False
    has_more: bool | None = None
    """Whether the page before said that there is more."""
    doubt: str = ""
    """One of `DOUBTS`."""
    barren: int = 0
    """How many pages in a row have had no new rows."""
    has_twins: bool = False
    """Whether some page has had two rows alike. From then on, a row that comes again is kept."""
    route: list[Any] | None = None
    """If `place` is too long for a cursor: an earlier place, and how many pages it lies back."""

    @property
    def has_begun(self) -> bool:
        return bool(self.seen or self.barren or self.head)

    @property
    def trail(self) -> Trail:
        return Trail(self.head, self.tail, self.memory)

    @property
    def evidence(self) -> Evidence:
        """What the pages before have said."""
        return Evidence(self.total, self.is_total_sure, has_next=bool(self.has_more))

    def packed(self) -> list[Any]:
        """Without the defaults at its end, since a model must copy each character of a cursor."""
        values = list(self)
        for name, default in reversed(self._field_defaults.items()):
            if getattr(self, name) != default:
                break
            values.pop()
        return values
