"""One request to the upstream, and how values are written into its path, query and headers."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from ....schema.values import as_text
from ...support.errors import InvalidArgumentError

PLACEHOLDER = re.compile(r"\{(\+?)([^{}]+)\}")
PATH = re.compile(r"(/(?!\.\.?(/|$))([\w.~:@!$&'()*+,;=-]|%[0-9A-Fa-f]{2}|\{[^{}/]+\})*)+")
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
SEPARATORS = {"comma": ",", "space": " ", "pipe": "|"}
_URL_START = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_COOKIE_SAFE = "!#$%&'()*+/:<=>?@[]^`{|}"  # with letters and digits, what RFC 6265 allows
READS = ("GET", "HEAD")
BYTES = "application/octet-stream"
JSON = "application/json"
FORM = "application/x-www-form-urlencoded"

Pairs = list[tuple[str, str]]


@dataclass
class Request:
    method: str
    target: str
    """An encoded path below the API's URL, or a whole URL that the API itself gave."""
    query: Pairs = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    """The names are in lower case."""
    content: bytes | None = None
    errors: Mapping[int, str] = field(default_factory=dict)
    """The error code for an HTTP status, in place of the usual one."""
    cookies: Pairs = field(default_factory=list)

    def set_header(self, name: str, value: Any, label: str) -> None:
        """`label` is what an error message calls the value."""
        text = _joined(value, ",", label).strip(" \t")
        if CONTROL.search(text):
            raise InvalidArgumentError(f"{label} cannot hold a line break or a control character.")
        self.headers[name.lower()] = text

    def add_cookie(self, name: str, value: Any, label: str) -> None:
        text = ",".join(quote(each, _COOKIE_SAFE) for each in _items(value, ",", label))
        self.cookies.append((name, text))

    def headers_with(self, usual: Mapping[str, str]) -> dict[str, str]:
        """Its own headers over the upstream's. Its cookies join theirs, and never replace one."""
        headers = {**usual, **self.headers}
        if self.cookies:
            own = (f"{name}={text}" for name, text in self.cookies)
            headers["cookie"] = cookie_header([headers.get("cookie", ""), *own])
        return headers

    def set_body(self, content: bytes, media_type: str) -> None:
        self.content = content
        self.headers.setdefault("content-type", media_type)


class BareRequest(Request):
    """It carries none of the upstream's headers and query, as it may go to another host."""


def cookie_header(texts: Iterable[str]) -> str:
    """One Cookie header with the cookies of all these. Of two with one name, the first stays."""
    cookies: dict[str, str] = {}
    for pair in filter(None, (each.strip() for text in texts for each in text.split(";"))):
        cookies.setdefault(pair.partition("=")[0], pair)
    return "; ".join(cookies.values())


def fill_path(template: str, values: Mapping[str, Any]) -> str:
    """Put the values into a path, encoded. A value that would lead to another path is refused."""

    def encode(found: re.Match[str]) -> str:
        keeps_slashes, name = found.groups()
        text = _joined(values[name], ",", name)
        # Encoded, a URL is one segment, so the empty parts between its slashes do no harm.
        is_url = not keeps_slashes and _URL_START.match(text)
        if leaves_its_folder(re.sub("/+", "/", text).rstrip("/") if is_url else text):
            message = f'{name} cannot be empty, "." or "..", nor have such a part between slashes.'
            raise InvalidArgumentError(message)
        return quote(text, safe="/" if keeps_slashes else "")

    return PLACEHOLDER.sub(encode, template)


def leaves_its_folder(text: str) -> bool:
    """Some servers decode a path before they route it, and some take a backslash for a slash."""
    return bool({"", ".", ".."}.intersection(re.split(r"[/\\]", text)))


def pairs(name: str, value: Any, style: str | None, label: str) -> Iterator[tuple[str, str]]:
    """A value as the entries of a query or a form. `label` is what an error message calls it."""
    if style == "explode" and isinstance(value, dict):
        for key, item in value.items():
            yield from pairs(key, item, None, label)
    elif style == "deep" and isinstance(value, dict):
        for key, item in value.items():
            yield from pairs(f"{name}[{key}]", item, style, label)
    elif style == "deep" and isinstance(value, list):
        for index, item in enumerate(value):
            yield from pairs(f"{name}[{index}]", item, style, label)
    elif not isinstance(value, list | tuple):
        yield name, text_of(value)
    elif style in SEPARATORS:
        yield name, _joined(value, SEPARATORS[style], label)
    else:
        yield from ((name, text_of(item)) for item in value)


def all_pairs(values: Mapping[str, Any]) -> Pairs:
    return [pair for name, value in values.items() for pair in pairs(name, value, None, name)]


def encoded(entries: Pairs) -> str:
    return urlencode(entries, quote_via=quote)  # not every server reads + as a space


def text_of(value: Any) -> str:
    return "" if value is None else as_text(value)


def _joined(value: Any, separator: str, label: str) -> str:
    return separator.join(_items(value, separator, label))


def _items(value: Any, separator: str, label: str) -> list[str]:
    if not isinstance(value, list | tuple):
        return [text_of(value)]
    items = [text_of(item) for item in value]
    if any(separator in item for item in items):
        message = f'An item of {label} cannot hold "{separator}": the API would take it for two.'
        raise InvalidArgumentError(message)
    return items
