"""The two requests of GitHub's REST API that a review needs."""

import os
import time
from dataclasses import dataclass
from typing import Any

import httpx2

from marketnow_contract import models
from toolcast.runtime import Checker, ToolError

from ..catalog.words import short_slug
from ..values import json_or_none
from ..web import body_within

ARCHIVE_MIB = 25
_METADATA_BYTES = 1 << 20
_METADATA = Checker(
    {
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "full_name": {"type": "string", "pattern": "^[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+$"},
            "description": {"type": ["string", "null"]},
        },
        "required": ["id", "full_name"],
    }
)
_NO_SUCH_REPOSITORY = "GitHub has no public repository at this URL."


@dataclass(frozen=True, kw_only=True)
class Repository:
    id: int
    """It stays the same through renames and transfers, and is never given to another repository."""
    full_name: str
    description: str
    is_archived: bool
    has_licence: bool
    tarball: bytes | None
    """None if it has no commit."""

    @property
    def slug(self) -> str:
        return short_slug(self.full_name)


def fetch(repo_url: str) -> Repository:
    owner, name = repo_url.split("/")[3:]
    name = name.removesuffix(".git") if name.removesuffix(".git").strip(".") else name
    headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    headers["User-Agent"] = "marketnow"
    if token := os.environ.get("MARKETNOW_GITHUB_TOKEN", "").strip():
        headers["Authorization"] = f"Bearer {token}"  # the client drops it when the host changes
    api = os.environ.get("MARKETNOW_GITHUB_API") or "https://api.github.com"
    try:
        with httpx2.Client(base_url=api, headers=headers, follow_redirects=True, timeout=30) as web:
            about = _metadata(_get(web, f"/repos/{owner}/{name}", _METADATA_BYTES))
            # An empty repository has no archive, but a size of 0 may be out of date.
            empty = (400, 409) if about.get("size") == 0 else ()
            tarball = _get(web, f"/repos/{about['full_name']}/tarball", ARCHIVE_MIB << 20, *empty)
    except httpx2.HTTPError as error:
        raise models.ReviewUnavailableError("GitHub could not be reached, or broke off.") from error
    if tarball is None and about.get("size") != 0:
        raise models.ReviewUnavailableError("GitHub gave no archive of the repository.")
    return Repository(
        id=int(about["id"]),
        full_name=about["full_name"],
        description=about.get("description") or "",
        is_archived=bool(about.get("archived")),
        has_licence=bool(about.get("license")),
        tarball=tarball,
    )


def _get(web: httpx2.Client, path: str, most_bytes: int, *absent: int) -> bytes | None:
    with web.stream("GET", path) as response:
        if response.status_code in (404, 451, *absent):  # 451: taken down
            return None
        if response.status_code == 403 and b'"block"' in (body_within(response, 4096) or b""):
            return None  # also taken down; any other 403 is a rate limit
        if response.status_code != 200:
            raise _refusal(response)
        if (body := body_within(response, most_bytes)) is None:
            raise models.RepositoryTooLargeError(f"Its download is over {most_bytes >> 20} MiB.")
        return body


def _metadata(body: bytes | None) -> Any:
    if body is None:
        raise models.NotFoundError(_NO_SUCH_REPOSITORY)
    about = json_or_none(body)
    if _METADATA.problems(about):
        raise models.ReviewUnavailableError("GitHub's answer could not be understood.")
    if about.get("private"):  # the operator's token may see it, but the caller must not
        raise models.NotFoundError(_NO_SUCH_REPOSITORY)
    return about


def _refusal(response: httpx2.Response) -> ToolError:
    status, headers = response.status_code, response.headers
    if status == 401:
        return models.ReviewUnavailableError("GitHub refused this server's token.")
    wait, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if wait.isdecimal():
        seconds = float(wait)
    elif headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        seconds = int(reset) - time.time()
    else:
        return models.ReviewUnavailableError(f"GitHub answered {status}.")
    return models.ReviewUnavailableError(
        "GitHub asks this server to wait.", retry_after_ms=round(max(seconds, 1) * 1000)
    )
