"""Converts the OAuth flow that a document declares to an upstream's `auth`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin

from ...runtime.backends.http.urls import url_fault
from ...schema.values import JsonObject, mapping, text, without_empty
from .credentials import Credentials
from .excerpt import Excerpt
from .loose import UnsupportedError, texts
from .prose import plain

_NAMES_IN_SWAGGER = {"application": "clientCredentials", "accessCode": "authorizationCode"}
# An upstream has one way to get a token. The first of these needs the least from an operator.
_PREFERRED = ("clientCredentials", "password", "authorizationCode")


class _Flow(NamedTuple):
    kind: str
    scheme: str
    url: str


def auth_of(
    excerpt: Excerpt, requests: Iterable[str], credentials: Credentials, base: str | None
) -> JsonObject:
    """Empty if no flow gives a token. It adds its settings to `credentials`.

    They are optional, so an operator who has a token already can still give just that. If there are
    several servers, `base` is the usual one's URL, and a relative token URL is not left to each.
    """
    needed = scopes_by_scheme(excerpt, requests)
    flows = [each for each in flows_of(excerpt) if each.scheme in needed or not needed]
    if not flows:
        return {}
    flow = min(flows, key=lambda each: _PREFERRED.index(each.kind))
    url, scopes = _url_setting(flow, base, credentials), sorted(needed.get(flow.scheme, ()))
    add = credentials.add_setting
    if flow.kind == "password":
        form = {
            "grant_type": "password",
            "username": add("username", "The user to log in as, for tokens", secret=False),
            "password": add("password", "That user's password"),
            "scope": " ".join(scopes),
        }
        return {"login": {"request": f"POST {url}", "form": without_empty(form)}}
    client = {
        "token_url": url,
        "client_id": add("client_id", "The OAuth client that fetches tokens", secret=False),
        "client_secret": add("client_secret", "That client's secret"),
    }
    if flow.kind == "clientCredentials":
        return {"client_credentials": without_empty(client | {"scopes": scopes})}
    token = add("refresh_token", "A refresh token that a user has granted that client")
    return {"refresh_token": client | {"token": token}}


def flows_of(excerpt: Excerpt) -> Iterator[_Flow]:
    for name, written in mapping(excerpt.root.get("securitySchemes")).items():
        try:
            scheme = excerpt.follow(written)
        except UnsupportedError:  # this is noted with the credentials
            continue
        declared = mapping(scheme.get("flows")) or {text(scheme.get("flow")): scheme}
        for kind, flow in declared.items() if scheme.get("type") == "oauth2" else ():
            kind, flow = _NAMES_IN_SWAGGER.get(kind, kind), mapping(flow)
            refresh_url = kind == "authorizationCode" and text(flow.get("refreshUrl"))
            if kind in _PREFERRED and (url := refresh_url or text(flow.get("tokenUrl"))):
                yield _Flow(kind, name, url)


def scopes_by_scheme(excerpt: Excerpt, requests: Iterable[str]) -> dict[str, set[str]]:
    """The schemes that these operations name, each with the scopes that they need of it."""
    needed: dict[str, set[str]] = {}
    for request in requests:
        ways = [mapping(way) for way in excerpt.security_of(request)]
        for name in {name for way in ways for name in way}:
            scopes = texts(next(way[name] for way in ways if name in way))  # any one way will do
            needed.setdefault(name, set()).update(filter(_is_scope, scopes))
    return needed


def _is_scope(word: str) -> bool:
    """As RFC 6749 spells one, and with nothing that a spec would take for a setting."""
    return bool(re.fullmatch(r"[!#%-\[\]-z|~]+", word))


def _url_setting(flow: _Flow, base: str | None, credentials: Credentials) -> str:
    url = flow.url
    if base is not None and "://" not in url:
        with suppress(ValueError):
            url = f"{{host}}/{url.lstrip('/')}" if url_fault(base) else urljoin(f"{base}/", url)
    whole = url if "://" in url else f"http://api/{url}"
    is_usable = url.isascii() and "{" not in url and not url_fault(whole, may_have_query=True)
    about = "Where tokens are fetched" + ("" if is_usable else f", in the form {plain(url, 200)}")
    default = url if is_usable else None
    placeholder = credentials.add_setting("token_url", about, secret=False, default=default)
    credentials.schemes[placeholder[1:-1]] = flow.scheme
    return placeholder
