"""Reading one of a server's lists, which comes in pages."""

from typing import Any

from ...schema.values import JsonObject, dumps, mapping
from ..support.secrets import masked_start
from .jsonrpc import METHOD_NOT_FOUND

LISTS = {
    "tools": "tools/list",
    "resources": "resources/list",
    "resourceTemplates": "resources/templates/list",
    "prompts": "prompts/list",
}
"""Each list's member in a result, and the method that gives it."""

MAX_PAGES = 1000
MAX_ENTRIES = 20_000
MAX_BYTES = 32 * 1024 * 1024


class ListReader:
    """Send `method` with `params` and `take` the response, until `params` is None."""

    def __init__(self, member: str, *, may_lack: bool) -> None:
        """With `may_lack`, a server that does not know the method has an empty list."""
        self.method = LISTS[member]
        self.params: JsonObject | None = {}
        self._member, self._may_lack = member, may_lack
        self._pages: list[list[Any]] = []
        self._bytes = 0

    @property
    def entries(self) -> list[Any]:
        return [entry for page in self._pages for entry in page]

    def take(self, response: JsonObject) -> None:
        """Raises ValueError, with the reason, if the list cannot be read."""
        sent, self.params = mapping(self.params).get("cursor"), None
        result, error = mapping(response.get("result")), response.get("error")
        page = result.get(self._member)
        if error and self._may_lack and error["code"] == METHOD_NOT_FOUND:
            return
        # "" is a cursor like any other, but some servers put it on their last page. Sent back, it
        # makes those fail or start again.
        if sent == "" and (error or page == self._pages[0]):
            return
        if error:
            raise ValueError(f"{self.method} failed: {masked_start(error['message'], 200)}")
        if type(page) is not list:
            raise ValueError(f"the answer to {self.method} holds no list of {self._member}")
        self._pages.append(page)
        self._bytes += len(dumps(page))
        cursor = result.get("nextCursor")
        if cursor is None or cursor == sent == "":
            return
        is_too_long = len(self._pages) == MAX_PAGES or sum(map(len, self._pages)) > MAX_ENTRIES
        if is_too_long or self._bytes > MAX_BYTES or cursor == sent:
            raise ValueError(f"the pages of {self.method} do not end")
        self.params = {"cursor": cursor}
