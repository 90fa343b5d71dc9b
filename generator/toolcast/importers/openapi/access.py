"""Checks a spec's `upstream` against the API's address and its ways of signing in."""

import re
from collections.abc import Iterator, Sequence

from ...runtime.backends.http.request import PLACEHOLDER
from ...runtime.upstream import Api
from ...schema.values import JsonObject, KeyPath, cut, mapping, text
from ...spec import Spec
from .credentials import Credentials, sent_by
from .excerpt import Excerpt
from .fit import Misfit
from .flows import flows_of
from .loose import UnsupportedError
from .operation import ParameterKey
from .server import base_urls

_ORIGIN = re.compile(r"^(\{[^/]*|[^/]*//[^/]*)")


def access_misfits(
    spec: Spec, excerpt: Excerpt, name: str, requests: Sequence[str]
) -> Iterator[Misfit]:
    """Where the upstream of this name does not fit the operations with these requests."""
    at, upstream = _upstream(spec, name)
    own, sent = _spec_urls(spec, upstream), sent_by(upstream)
    for urls in dict.fromkeys(tuple(base_urls(excerpt, excerpt.operations[r])) for r in requests):
        message = f"the API is at {cut(urls[0], 200)}"
        has_fixed_host = "{" not in own[0] and "://" in own[0]
        if not set(map(_path, own)) & set(map(_path, urls)):
            yield Misfit((*at, "url"), _path(urls[0]), message)
        elif has_fixed_host and own[0] not in urls:
            yield Misfit((*at, "url"), "host", message)
    misfits = (m for each in requests for m in _sign_in_misfits(excerpt, each, sent, at))
    yield from dict.fromkeys(misfits)
    api, endpoints = spec.all_upstreams[name], [flow.url for flow in flows_of(excerpt)]
    if isinstance(api, Api) and api.auth and endpoints and not api.auth.caller_header:
        fetched_at = _spec_urls(spec, {"url": api.auth.url.removeprefix(".")})
        if not any(url.endswith(each.rstrip("/")) for url in fetched_at for each in endpoints):
            message = f"tokens are fetched at {cut(endpoints[0], 200)}"
            yield Misfit((*at, "auth"), endpoints[0], message)


def covered_credentials(spec: Spec, excerpt: Excerpt, name: str) -> set[ParameterKey]:
    """The parameters that an upstream sends, and those for which an import sends one of these.

    An API may take its token in a form or a query as well as in a header.
    """
    sent, imported = set(sent_by(_upstream(spec, name)[1])), Credentials.of(excerpt)
    places = set(sent_by(imported.upstream))
    return sent | (imported.keys - places if sent & places else set())


def _upstream(spec: Spec, name: str) -> tuple[KeyPath, JsonObject]:
    """Where it is written, and how."""
    assert spec.document
    is_named = name in mapping(spec.document.root.value.get("upstreams"))
    at = ("upstreams", name) if is_named else ("upstream",)
    return at, mapping(spec.document.node(at).value)


def _spec_urls(spec: Spec, upstream: JsonObject) -> list[str]:
    """An upstream's base URL, with each setting at its default.

    If the whole URL is a setting with no default, these are the URLs that its description mentions.
    """
    settings = spec.config.fields.shape.properties if spec.config else {}
    url = PLACEHOLDER.sub(
        lambda found: text(settings[found[2]].get("default")) or found[0], text(upstream.get("url"))
    )
    whole = PLACEHOLDER.fullmatch(url)
    words = text(settings[whole[2]].get("description")).split() if whole else []
    return [word.rstrip("./") for word in words if "/" in word] or [url.rstrip("/")]


def _path(url: str) -> str:
    return _ORIGIN.sub("", url)


def _sign_in_misfits(
    excerpt: Excerpt, request: str, sent: dict[ParameterKey, list[str]], at: KeyPath
) -> Iterator[Misfit]:
    """An operation lists its ways of signing in. `upstream` must send all of one way."""
    ways = [mapping(w) for w in excerpt.security_of(request)]
    if ways and not any(all(_is_sent(excerpt, name, sent) for name in way) for way in ways):
        names = cut(" or ".join(" with ".join(way) for way in ways), 200)
        yield Misfit(at, names, f"the API signs in by {names}, which is not sent")


def _is_sent(excerpt: Excerpt, name: str, sent: dict[ParameterKey, list[str]]) -> bool:
    schemes, wanted = mapping(excerpt.root.get("securitySchemes")), Credentials()
    if name not in schemes:
        return True  # this is a mistake in the document, not in the spec
    try:
        wanted.add(name, excerpt.follow(schemes[name]))
    except UnsupportedError:
        return False
    # A setting that is the whole value may hold any prefix, such as "Bearer ".
    return any(
        own.startswith("{") or template.partition("{")[0].lower() in own.lower()
        for place, (template,) in sent_by(wanted.upstream).items()
        for own in sent.get(place, ())
    )
