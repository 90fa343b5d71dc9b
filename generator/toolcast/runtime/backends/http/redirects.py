"""Where a read may be redirected: within the API's origin, or to one of `download_origins`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from urllib.parse import urljoin

from ...handlers.answer import Answer
from .request import READS, Request

REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_KEPT_HEADERS = ("accept", "range")
_ORIGIN = re.compile(r"https?://[a-z0-9.:_\[\]-]{1,260}")


class Download(Request):
    """A request that was redirected out of the API's origin. It carries no credential or body."""


def origin_of(link: str, base: str = "") -> tuple[str, str] | None:
    """A link's origin and its whole URL. None if it is no HTTP URL, or holds a password."""
    import httpx2

    try:
        url = httpx2.URL(urljoin(base, link))
    except (ValueError, httpx2.InvalidURL):
        return None
    origin = f"{url.scheme}://{url.netloc.decode()}"
    is_plain = _ORIGIN.fullmatch(origin) and not url.userinfo
    return (origin, str(url.copy_with(fragment=None))) if is_plain else None


def redirected(request: Request, answer: Answer, api_url: str, allowed: Iterable[str]) -> Request:
    """The request that follows a redirect. If none may, a ValueError says what the answer does."""
    found, own = origin_of(answer.headers["location"], answer.url), origin_of(api_url)
    if not (found and own):
        raise ValueError("redirects to something that this server cannot follow")
    origin, url = found
    # Once it has left, another host chooses the URL, so the credentials stay behind for good.
    if origin == own[0] and not isinstance(request, Download):
        request = replace(request, target=url, query=[])
        return replace(request, method="GET", content=None) if answer.status == 303 else request
    if origin != own[0] and not any(_matches(origin, pattern) for pattern in allowed):
        raise ValueError(
            f"redirects to another origin, {origin}. This server follows it there, without "
            "credentials, only if the spec lists it in upstream.download_origins"
        )
    if request.method not in READS and answer.status in (307, 308):
        raise ValueError("asks for the request's body to be sent to another origin")
    headers = {name: request.headers[name] for name in _KEPT_HEADERS if name in request.headers}
    return Download("HEAD" if request.method == "HEAD" else "GET", url, headers=headers)


def _matches(origin: str, pattern: str) -> bool:
    pattern = pattern.lower().rstrip("/")
    pattern = pattern.removesuffix(":443" if pattern.startswith("https:") else ":80")
    return fnmatchcase(origin, pattern.replace("[", "[[]"))
