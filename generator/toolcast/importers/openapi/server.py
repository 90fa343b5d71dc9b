"""Converts what a document says of the whole API to a spec's `server`, and to base URLs."""

import re
from collections import Counter
from collections.abc import Iterable

from ...runtime.backends.http.request import PLACEHOLDER
from ...runtime.backends.http.urls import url_fault
from ...schema.values import JsonObject, listed, mapping, text, without_empty
from ...spec.references import literally
from .excerpt import Excerpt
from .names import namespace_of
from .prose import plain

URL_SETTING = "url"


def server_section(excerpt: Excerpt, name: str) -> JsonObject:
    info = mapping(excerpt.root.get("info"))
    section = {
        "name": name,
        "version": "0.1.0",
        "namespace": namespace_of(name),
        "title": plain(info.get("title"), 80),
        "instructions": literally(plain(info.get("description"), 400)),
        "contract": "report",
    }
    return without_empty(section)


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


def url_setting(url: str, about: str = "The API's whole base URL") -> JsonObject:
    """The setting for a base URL. It has a default only if the document's URL is complete."""
    setting = {"type": "string", "format": "uri"}
    if url.isascii() and "{" not in url and not url_fault(url):
        return setting | {"default": url, "description": f"{about}."}
    if url:
        about += f", which {'ends in' if url.startswith('/') else 'has the form'} {plain(url, 200)}"
    return setting | {"description": f"{about}."}
