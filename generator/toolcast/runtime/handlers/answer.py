"""What the upstream answered."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..contract.media import bare_media_type
from ..support.parsing import parse

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


@dataclass
class Answer:
    """The upstream's HTTP response, with its whole body. `ctx.upstream` returns these."""

    status: int
    headers: Mapping[str, str] = field(repr=False)
    """Names match in any case."""
    content: bytes = field(repr=False)
    url: str = field(repr=False)
    """The URL that answered, after any redirects. Its query may hold a secret."""
    links: Mapping[str, str] = field(repr=False)
    """The URLs in the Link header, by relation. One that says it has no results is left out."""
    encoding: str
    """The charset that Content-Type names, or else UTF-8."""
    is_success: bool = True
    """False for any status but 2xx, and where the body is taken for a refusal."""
    _unusable: Callable[[str], Exception] = field(default=ValueError, repr=False)
    """Makes the error for a body that cannot be read, from the reason."""
    _memory: int = field(default=0, repr=False)
    """How much of the memory that callers share is held for it."""

    @property
    def text(self) -> str:
        """The body as text. Bytes that cannot be decoded become U+FFFD."""
        try:
            return self.content.decode(self.charset, errors="replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise self._unusable("names a charset that is not one for text") from None

    @property
    def charset(self) -> str:
        """That of the body's byte order mark, or else `encoding`."""
        marked = (name for mark, name in _BOMS.items() if self.content.startswith(mark))
        return self.encoding if "32" in self.encoding else next(marked, self.encoding)

    @property
    def media_type(self) -> str:
        """The Content-Type without its parameters, in lower case. Empty if there is none."""
        return bare_media_type(self.headers.get("content-type", ""))

    def json(self) -> Any:
        """The body as JSON, or None after a 204. Raises UPSTREAM_BAD_ANSWER if it is not JSON.

        JSON Lines gives a list. A value may be NaN or hold a lone surrogate, if the API sent that.
        """
        return self._value

    @cached_property
    def _value(self) -> Any:
        if self.status == 204:
            return None
        try:
            return parse(self.content, self.media_type, self.encoding)
        except ValueError as error:
            fault = str(error)
        if not self.content.strip():
            raise self._unusable("is empty, where JSON was expected")
        if self.media_type == "text/html":
            raise self._unusable("is a web page, not JSON; the server may have the wrong URL")
        raise self._unusable(f"is not JSON ({fault})")


def links_in(lines: list[str]) -> dict[str, str]:
    """The URLs of an answer's Link headers, by relation. The first of each relation counts."""
    if not lines:
        return {}
    import weblinking

    return {
        relation.strip("'"): link.uri.strip()
        for link in reversed(weblinking.parse(lines))
        for relation in link.rels
        # Sentry gives a next link on the last page too. With `anchor`, it is another list's link.
        if link.get("results") != "false" and not link.anchor
    }
