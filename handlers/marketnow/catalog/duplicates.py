"""Finding the listings that repeat another listing of the same server.

One repository may hold several servers, and anyone can name any repository. So a listing is only
ever the duplicate of one from the same publisher, or of one that is known to be the owner's.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from .placeholders import is_placeholder

_MOST_BORROWED_CHARS = 1000


class Mark(NamedTuple):
    """Two columns of a skill."""

    duplicate_of: str | None = None
    duplicates_descriptions: str | None = None
    """Search finds an original by these too, if its own publisher wrote them."""


def marks(listed: Iterable[Any]) -> dict[str, Mark]:
    """By ID, for each of these rows that is a duplicate or has one."""
    by_repository, by_original = defaultdict(list), defaultdict(list)
    for row in listed:
        if row.repository:
            by_repository[row.repository].append(row)
    found = {}
    for rows in by_repository.values():
        for row, original in _within_a_repository(rows):
            if row is not original:
                found[row.id] = Mark(duplicate_of=original.id)
                # Otherwise anyone could add words to a listing by naming its repository.
                if _publisher(row) == _publisher(original):
                    by_original[original.id].append(row.description)
    for skill_id, descriptions in by_original.items():
        text = " ".join(each for each in descriptions if not is_placeholder(each))
        found[skill_id] = Mark(duplicates_descriptions=text[:_MOST_BORROWED_CHARS])
    return found


def is_from_owner(row: Any) -> bool:
    """A registry gives the namespace io.github.NAME only to that GitHub account."""
    return bool(row.source == "starter" or _publisher(row) == f"io.github.{_owner(row)}")


def is_from_owners_domain(row: Any) -> bool:
    """Such as com.acme for acme/tides. That is likely the owner, but it is no proof."""
    return bool(row.source == "registry" and _domain_name(row) == _owner(row) != "github")


def _within_a_repository(rows: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each row, and the row to show for it: a described one, then the owner's, then the oldest."""
    rows.sort(key=lambda row: (is_placeholder(row.description), not is_from_owner(row), row.seq))
    firsts: dict[Hashable, Any] = {}
    for row in rows:
        firsts.setdefault(_identity_for_its_publisher(row), row)
    servers_by_publisher = Counter(map(_publisher, firsts.values()))
    owners: dict[Hashable, Any] = {}
    shown = {}
    for identity, row in firsts.items():
        signs = list(_signs(row, is_only_one=servers_by_publisher[_publisher(row)] == 1))
        alike = (owners[sign] for sign in signs if sign in owners)
        shown[identity] = next((other for other in alike if _may_be_one(row, other)), row)
        if shown[identity] is row and is_from_owner(row):
            for sign in signs:
                owners.setdefault(sign, row)
    return ((row, shown[_identity_for_its_publisher(row)]) for row in rows)


def _identity_for_its_publisher(row: Any) -> Hashable:
    """A publisher's listings are different servers, but for two cases."""
    if is_from_owner(row) and not is_placeholder(row.description):
        return _publisher(row), row.folder, row.description  # published again under a new name
    if _is_hosted_copy(row):
        return _publisher(row), row.folder, row.package  # deployed again
    return str(row.id)


def _is_hosted_copy(row: Any) -> bool:
    """A hosting service names what it runs for its owner, as in ai.host/acme-tides."""
    is_the_hosts_own = _owner(row).startswith(_domain_name(row))
    return _short_name(row).startswith(f"{_owner(row)}-") and not is_the_hosts_own


def _signs(row: Any, *, is_only_one: bool) -> Iterator[Hashable]:
    """Two publishers' listings that share any of these are taken for one server."""
    if row.package:
        yield "package", row.package
    yield "name", _short_name(row)
    if is_only_one or row.folder:
        yield "folder", row.folder


def _may_be_one(row: Any, other: Any) -> bool:
    if _publisher(row) == _publisher(other):
        return False
    if row.folder and other.folder and row.folder != other.folder:
        return False
    # One server may be on both npm and PyPI, but two packages on npm are two servers.
    packages = {row.package, other.package} - {None}
    return len({package.partition(":")[0] for package in packages}) == len(packages)


def _publisher(row: Any) -> str:
    return str(row.source_key.lower().partition("/")[0] if row.source == "registry" else row.source)


def _domain_name(row: Any) -> str:
    """`acme` for the namespace com.acme.mcp."""
    return _publisher(row).partition(".")[2].partition(".")[0]


def _short_name(row: Any) -> str:
    return str(row.source_key.lower().rpartition("/")[2])


def _owner(row: Any) -> str:
    return str(row.repository.partition("/")[0])
