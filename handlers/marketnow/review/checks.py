"""The static review: findings, a score and an outcome. It only matches patterns."""

import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from marketnow_contract import models

from ..catalog.install import Install
from ..values import timestamp
from . import hooks
from .archive import Archive
from .github import Repository
from .manifests import install_of

SEARCHED_MIB = 2
_ALL_SEARCHED_MIB = 32
LISTING_AS_A_PATH = "(the listing's name and description)"
_PENALTIES = {"low": 1, "medium": 2, "high": 4, "critical": 10}
_LISTED_FROM, _HELD_FROM = 7, 3

_SIGNS = tomllib.loads(Path(__file__).with_name("signs.toml").read_text("utf-8"))
_FINDINGS = _SIGNS["findings"]
_PATTERNS = {
    r: re.compile(f["pattern"], re.VERBOSE) for r, f in _FINDINGS.items() if "pattern" in f
}
_CAPABILITIES = {name: re.compile(p, re.VERBOSE) for name, p in _SIGNS["capabilities"].items()}
_MCP_SERVER = re.compile(_SIGNS["mcp_server"], re.VERBOSE)
_MEDIA_START = re.compile(_SIGNS["media_start"].encode(), re.VERBOSE)
_FILE_STARTS = {
    rule: re.compile(p.encode(), re.VERBOSE) for rule, p in _SIGNS["file_starts"].items()
}


@dataclass(frozen=True)
class Review:
    audit: models.Audit
    capabilities: dict[str, models.Capability]
    outcome: Literal["listed", "held", "rejected"]


@dataclass(frozen=True)
class Scan:
    """The paths at which each finding and capability was seen."""

    seen: dict[str, list[str]]
    archive: Archive
    install: Install | None

    def review(self, listing_text: str) -> Review:
        seen = self.seen | {
            rule: [LISTING_AS_A_PATH, *self.seen.get(rule, [])]
            for rule, pattern in _PATTERNS.items()
            if pattern.search(listing_text)
        }
        findings = [
            models.Finding(
                rule=rule,
                severity=f["severity"],
                message=f["message"],
                paths=_first_few(seen[rule]),
            )
            for rule, f in _FINDINGS.items()
            if rule in seen
        ]
        penalties = [_PENALTIES[finding["severity"]] for finding in findings]
        score = max(0, 10 - sum(penalties))
        audit = models.Audit(
            score=score,
            commit=self.archive.commit,
            files=len(self.archive.files),
            reviewed_at=timestamp(),
            findings=findings,
        )
        capabilities = {
            name: models.Capability(status="detected", evidence=_first_few(seen[name]))
            for name in _CAPABILITIES
            if name in seen
        }
        # One high finding costs enough to hold a skill, and a critical one to reject it.
        if score >= _LISTED_FROM:
            return Review(audit, capabilities, "listed")
        return Review(audit, capabilities, "held" if score >= _HELD_FROM else "rejected")


def is_suspect(text: str) -> bool:
    return any(pattern.search(text) for pattern in _PATTERNS.values())


def scan(repository: Repository, archive: Archive) -> Scan:
    sizes = [len(data) for path, data in archive.files.items() if not _is_media(path, data)]
    if sum(size for size in sizes if size <= SEARCHED_MIB << 20) > _ALL_SEARCHED_MIB << 20:
        raise models.RepositoryTooLargeError(f"It has over {_ALL_SEARCHED_MIB} MiB to search.")
    seen = defaultdict(list)
    for path, data in archive.files.items():
        signs = _in_link(path, data) if path in archive.links else _in_file(path, archive)
        for sign in signs:
            seen[sign].append(path)
    top = [path.lower().removeprefix(".github/").removeprefix("docs/") for path in archive.files]
    has_licence = any(path.startswith(("licen", "copying", "unlicen")) for path in top)
    install = install_of(repository.full_name, archive, repository.slug)
    about_the_whole = {
        "unreviewed-install": bool(install and not install.is_pinned),
        "not-an-mcp-server": "mcp-server" not in seen,
        "no-licence": not (repository.has_licence or has_licence),
        "no-readme": not any(path.startswith("readme") for path in top),
        "archived": repository.is_archived,
    }
    return Scan(
        {**seen, **{rule: [] for rule, found in about_the_whole.items() if found}}, archive, install
    )


def _is_media(path: str, data: bytes) -> bool:
    is_named_so = path.rpartition(".")[2].lower() in _SIGNS["media"].split()
    return is_named_so and bool(_MEDIA_START.match(data))


def _in_link(path: str, target: bytes) -> Iterator[str]:
    place = posixpath.normpath(posixpath.join(posixpath.dirname(path), target.decode()))
    if place.partition("/")[0] in ("", ".."):
        yield "escaping-link"


def _in_file(path: str, archive: Archive) -> Iterator[str]:
    name, data = posixpath.basename(path).lower(), archive.files[path]
    binary = [rule for rule, start in _FILE_STARTS.items() if start.match(data)]
    yield from binary
    if binary or _is_media(path, data):
        return
    if len(data) > SEARCHED_MIB << 20:
        yield "unread-file"
        return
    text = data.replace(b"\0", b"").decode(errors="replace")  # a NUL must not hide a word
    yield from (rule for rule, found in _PATTERNS.items() if found.search(f"{path}\n{text}"))
    if name.rpartition(".")[2] in _SIGNS["code"].split():
        yield from (name for name, found in _CAPABILITIES.items() if found.search(text))
        if _MCP_SERVER.search(text):
            yield "mcp-server"
    yield from hooks.findings(path, archive.files)
    if name == ".gitmodules" or (name == ".gitattributes" and "export-ignore" in text):
        yield "incomplete-archive"


def _first_few(paths: list[str]) -> list[str]:
    return [path[-200:] for path in paths[:5]]
