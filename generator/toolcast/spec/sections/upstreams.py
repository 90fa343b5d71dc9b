"""Resolving `upstream` and `upstreams`: the other systems that a server reaches."""

import keyword
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...runtime.contract.backends import USUAL, UpstreamInfo
from ...schema.documents import dotted
from ...schema.values import JsonObject, KeyPath
from ..backends.forward.upstream import resolve_command, resolve_mcp_url
from ..backends.http.upstream import credentials_in, resolve_api
from ..backends.sql.upstream import resolve_database, secrets_in
from ..model import ConfigSpec
from ..source.document import Document


class _Kind(NamedTuple):
    resolve: Callable[[JsonObject, KeyPath, ConfigSpec | None, Document], UpstreamInfo]
    keys: Sequence[str]


_CREDENTIALS, _SHARING = ("headers", "query", "basic", "auth"), ("shared", "max_callers")
_KINDS = {
    "url": _Kind(resolve_api, (*_CREDENTIALS, "message", "failed", "download_origins")),
    "command": _Kind(resolve_command, ("env", *_SHARING)),
    "mcp": _Kind(resolve_mcp_url, (*_CREDENTIALS, *_SHARING)),
    "database": _Kind(resolve_database, ()),
}
"""By the key that makes an upstream one of that kind."""
_ANY_KEY = {key for name, kind in _KINDS.items() for key in (name, *kind.keys)}


def _declared(spec: JsonObject, document: Document) -> Iterator[tuple[str, JsonObject, KeyPath]]:
    if "upstream" in document.root.members:  # even if it is malformed, tools may refer to it
        yield USUAL, spec.get("upstream", {}), ("upstream",)
    for name, declared in spec.get("upstreams", {}).items():
        yield name, declared, ("upstreams", name)


def settings_sent_as_credentials(spec: JsonObject, document: Document) -> set[str]:
    upstreams, config = [each for _, each, _ in _declared(spec, document)], spec.get("config", {})
    return {name for each in upstreams for name in credentials_in(each) | secrets_in(each, config)}


def resolve_upstreams(
    spec: JsonObject, config: ConfigSpec | None, document: Document
) -> dict[str, UpstreamInfo]:
    """By name. The one under `upstream` has the name USUAL."""
    found: dict[str, UpstreamInfo] = {}
    for name, declared, at in _declared(spec, document):
        if name in found or keyword.iskeyword(name):
            why = "the name of the one under `upstream`" if name in found else "a word of Python's"
            document.report(at, "bad-name", f"{name} is {why}", "Choose another name.", key=True)
        key = _kind_of(at, document)
        own = {name: each for name, each in declared.items() if name in (key, *_KINDS[key].keys)}
        found[name] = _KINDS[key].resolve(own, at, config, document)
    return found


def _kind_of(at: KeyPath, document: Document) -> str:
    """The key that says what an upstream is. Keys of any other kind are reported."""
    node = document.node(at)
    key = next((each for each in _KINDS if each in node.members), None)
    if key is None and isinstance(node.value, dict):
        hint = "An API has a `url`. An MCP server has a `command` or, as `mcp`, its URL."
        document.report(
            at, "missing-key", f"{dotted(at)} needs {' or '.join(_KINDS)}", hint, key=True
        )
    for other in node.members:
        if key and other in _ANY_KEY and other not in (key, *_KINDS[key].keys):
            message = f"an upstream with `{key}` cannot have `{other}`"
            document.report((*at, other), "conflict", message, "Remove one.", key=True)
    return key or "url"
