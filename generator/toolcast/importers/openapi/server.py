"""Converts what a document says of the whole API to a spec's `server`, `config` and `upstream`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...runtime.config import FILE_SUFFIX, OWN_FLAGS
from ...runtime.upstream.api import url_fault
from ...runtime.upstream.request import PLACEHOLDER
from ...schema.values import JsonObject, cut
from ...spec.references import literally
from ...spec.upstream import FRAMING_HEADERS, HEADER_NAME
from ...spec.words import claim
from .excerpt import Excerpt
from .loose import UnsupportedError, listed, mapping, text
from .names import identifier, namespace_of
from .operation import Operation, ParameterKey
from .prose import plain, sentences

URL_SETTING = "url"


def server_section(excerpt: Excerpt, name: str) -> JsonObject:
    info = mapping(excerpt.root.get("info"))
    about = {
        "title": plain(info.get("title"), 80),
        "instructions": literally(plain(info.get("description"), 400)),
    }
    given = {key: words for key, words in about.items() if words}
    return {
        "name": name,
        "version": "0.1.0",
        "namespace": namespace_of(name),
        **given,
        "contract": "report",
    }


def base_urls(excerpt: Excerpt, operation: JsonObject) -> list[str]:
    """Where an operation is served, with each variable at its default. These may be relative."""
    root = excerpt.root
    if "swagger" in root:
        schemes = list(map(text, listed(root.get("schemes"))))
        scheme = "http" if "http" in schemes and "https" not in schemes else "https"
        host = f"{scheme}://{text(root['host'])}" if text(root.get("host")) else ""
        return [f"{host}/{text(root.get('basePath')).lstrip('/')}".rstrip("/")]
    servers = listed(operation.get("servers") or root.get("servers"))
    return [_url_with_defaults(mapping(server)) for server in servers] or [""]


def _url_with_defaults(server: JsonObject) -> str:
    variables = mapping(server.get("variables"))

    def default(found: re.Match[str]) -> str:
        return text(mapping(variables.get(found[2])).get("default", found[0]))

    return PLACEHOLDER.sub(default, text(server.get("url"))).rstrip("/")


def usual_url(excerpt: Excerpt, requests: Iterable[str]) -> str:
    """The base URL that most of these operations have."""
    counts = Counter(base_urls(excerpt, excerpt.operations[request])[0] for request in requests)
    return counts.most_common(1)[0][0] if counts else base_urls(excerpt, {})[0]


def _is_complete(url: str) -> bool:
    return url.isascii() and "{" not in url and not url_fault(url)


def url_setting(url: str) -> JsonObject:
    """The setting for the base URL. It has a default only if the document's URL is complete."""
    setting, about = {"type": "string", "format": "uri"}, "The API's whole base URL"
    if _is_complete(url):
        return setting | {"default": url, "description": f"{about}."}
    if url:
        about += f", which {'ends in' if url.startswith('/') else 'has the form'} {plain(url, 200)}"
    return setting | {"description": f"{about}."}


@dataclass
class Credentials:
    """The settings and the `upstream` for a document's security schemes.

    Each scheme gives an optional secret, which is sent if it is set.
    """

    config: JsonObject = field(default_factory=dict)
    headers: dict[str, list[str]] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    basic: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _taken: set[str] = field(
        default_factory=lambda: {URL_SETTING, *(f[2:].replace("-", "_") for f in OWN_FLAGS)}
    )

    @classmethod
    def of(cls, excerpt: Excerpt) -> "Credentials":
        found = cls()
        for name, written in mapping(excerpt.root.get("securitySchemes")).items():
            try:
                found.add(name, excerpt.follow(written))
            except UnsupportedError as error:
                found.notes.append(f"left out the security scheme {cut(name)}: {error}")
        if ("header", "authorization") not in found.keys and _takes_authorization(excerpt):
            found.add("authorization", {"type": "apiKey", "in": "header", "name": "Authorization"})
        return found

    @property
    def keys(self) -> set[ParameterKey]:
        """The headers and query parameters that carry credentials."""
        headers = [*self.headers, *(["Authorization"] if self.basic else [])]
        return {("header", name.lower()) for name in headers} | {("query", n) for n in self.query}

    @property
    def upstream(self) -> JsonObject:
        headers = {
            name: texts if len(texts) > 1 else texts[0] for name, texts in self.headers.items()
        }
        members = {
            "url": f"{{{URL_SETTING}}}",
            "headers": headers,
            "query": self.query,
            "basic": self.basic,
        }
        return {key: value for key, value in members.items() if value}

    def add(self, name: str, scheme: JsonObject) -> None:
        kind, place, key = (text(scheme.get(each)) for each in ("type", "in", "name"))
        how = text(scheme.get("scheme")).lower() if kind == "http" else kind
        about = plain(scheme.get("description"), 200)
        is_header = HEADER_NAME.fullmatch(key) and key.lower() not in FRAMING_HEADERS
        if how == "basic" and not self.basic:
            user = self._add_setting(
                f"{name} user", "The user's name for Basic authentication", secret=False
            )
            self.basic = [
                user,
                self._add_setting(f"{name} password", "That user's password", about),
            ]
        elif how in ("bearer", "oauth2", "openIdConnect"):
            self._add_header(
                "Authorization", "Bearer " + self._add_setting(name, "A bearer token", about)
            )
        elif kind == "apiKey" and place == "header" and is_header:
            self._add_header(
                key, self._add_setting(name, f"The whole value of the {key} header", about)
            )
        elif kind == "apiKey" and place == "cookie" and is_header and "$" not in key:
            self._add_header(
                "Cookie", f"{key}=" + self._add_setting(name, f"The {key} cookie", about)
            )
        elif kind == "apiKey" and place == "query" and key and key not in self.query:
            self.query[key] = self._add_setting(
                name, f"The query parameter {plain(key, 64)}", about
            )
        elif how != "basic" and key not in self.query:
            raise UnsupportedError(f"toolcast cannot sign in with {cut(how) or 'it'}")

    def _add_header(self, name: str, template: str) -> None:
        name = next((known for known in self.headers if known.lower() == name.lower()), name)
        self.headers.setdefault(name, []).append(template)

    def _add_setting(self, name: str, *about: str, secret: bool = True) -> str:
        """Add a setting under a free name, and return its placeholder, as in `{token}`."""
        key = claim(identifier(name, "key").removesuffix(FILE_SUFFIX.lower()), self._taken, "_")
        marks = {"secret": True} if secret else {}
        self.config[key] = {
            "type": "string",
            **marks,
            "optional": True,
            "description": sentences(*about),
        }
        return f"{{{key}}}"


def _takes_authorization(excerpt: Excerpt) -> bool:
    """Whether `Authorization` is a plain parameter. It must still not be an input."""
    for request in excerpt.operations:
        try:
            parameters = Operation(excerpt, request).parameters()
        except UnsupportedError:
            continue
        if ("header", "authorization") in {each.key for each in parameters}:
            return True
    return False
