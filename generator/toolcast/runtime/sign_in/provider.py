"""Asking an identity provider for its signing keys."""

from typing import Any
from urllib.parse import urlsplit

import httpx2

from ...schema.values import JsonObject, cut, loads
from ..support import limits
from ..support.version import VERSION

_OAUTH = "/.well-known/oauth-authorization-server"
_OPENID = "/.well-known/openid-configuration"
_HEADERS = {"accept": "application/json", "user-agent": f"toolcast/{VERSION}"}


class ProviderError(Exception):
    """The provider gave no keys. The text is for the operator's log."""


async def fetch_keys(issuer: str, jwks_url: str | None) -> list[Any]:
    """The entries of the provider's key set. Without `jwks_url`, its metadata gives the URL."""
    async with httpx2.AsyncClient(headers=_HEADERS, timeout=None) as client:
        url = jwks_url or await _discover(client, issuer)
        keys = (await _document(client, url)).get("keys")
    if not isinstance(keys, list):
        raise ProviderError(f"{url} has no `keys`")
    return keys


async def _discover(client: httpx2.AsyncClient, issuer: str) -> str:
    """Find the key set's URL in the metadata of RFC 8414 or OpenID Connect, in MCP's order."""
    parts = urlsplit(issuer)
    origin, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    problems = []
    for place in dict.fromkeys([_OAUTH + path, _OPENID + path, path + _OPENID]):
        try:
            return _keys_url(await _document(client, origin + place), issuer)
        except ProviderError as problem:
            problems.append(str(problem))
    raise ProviderError("; ".join(dict.fromkeys(problems)))


def _keys_url(metadata: JsonObject, issuer: str) -> str:
    named, url = metadata.get("issuer"), metadata.get("jwks_uri")
    if named != issuer:
        raise ProviderError(f"the issuer calls itself {cut(repr(named), 200)}, not {issuer!r}")
    if not (isinstance(url, str) and urlsplit(url).scheme in ("https", urlsplit(issuer).scheme)):
        raise ProviderError(
            "the issuer's metadata has no `jwks_uri` that is as safe as its own URL"
        )
    return url


async def _document(client: httpx2.AsyncClient, url: str) -> JsonObject:
    """Fetch a JSON object. Redirects are followed only within the same origin."""
    request = client.build_request("GET", url)
    for _ in range(limits.REDIRECTS + 1):
        response = await client.send(request, stream=True)
        try:
            if response.next_request is None:
                return await _read(response, url)
        finally:
            await response.aclose()
        here, there = request.url, response.next_request.url
        if (here.scheme, here.netloc) != (there.scheme, there.netloc):
            raise ProviderError(f"{url} redirects to another origin, {there.host}")
        request = response.next_request
    raise ProviderError(f"{url} redirects more than {limits.REDIRECTS} times")


async def _read(response: httpx2.Response, url: str) -> JsonObject:
    if not response.is_success:
        raise ProviderError(f"{url} answers with status {response.status_code}")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limits.KEY_DOCUMENT_BYTES:
            raise ProviderError(f"{url} is over {limits.KEY_DOCUMENT_BYTES} bytes")
    try:
        return dict(loads(body.decode("utf-8-sig")))
    except (ValueError, TypeError):
        raise ProviderError(f"{url} is not a JSON object") from None
