"""The skills table. Every write goes through here, which keeps the search index in step."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

from marketnow_contract import models
from toolcast.runtime import Database, JsonObject, fingerprint

from ..values import dollars
from . import duplicates, index
from .categories import categorize
from .install import Install
from .words import slug

Status: TypeAlias = Literal["listed", "held", "rejected", "withdrawn", "removed"]
"""A publisher withdraws a skill. The operator removes one, and no import lists it again."""

SHOWN = "status = 'listed' AND duplicate_of IS NULL"
"""The skills that are searched and counted. A duplicate is only found by its ID or slug."""

_BATCH = 10_000
_ID = re.compile(r"mn-[a-z]+-[0-9]+")
_REPOSITORY = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?", re.IGNORECASE)
_FINGERPRINTED = ("id", "name", "description", "version", "install", "url")
_CONTENT = (
    *("name", "description", "category", "version", "url", "repository", "install", "package"),
    *("needs", "capabilities", "score", "audit", "content_sha256", "published_at"),
    "folder",
)
_INDEXED = {"name", "description", "status", *duplicates.Mark._fields}


@dataclass(frozen=True, kw_only=True)
class Listing:
    """What a source says of a skill."""

    source: Literal["registry", "submission"]
    key: str
    """Its name or ID in that source, which never changes."""
    slug: str
    name: str
    description: str
    published_at: str
    version: str | None = None
    url: str | None = None
    folder: str | None = None
    """Where in its repository the server is, if not at the top."""
    install: Install | None = None
    capabilities: Mapping[str, models.Capability] = field(default_factory=dict)
    audit: models.Audit | None = None
    content_sha256: str | None = None

    def columns(self) -> JsonObject:
        return {
            "source": self.source,
            "source_key": self.key,
            **text_columns(self.name, self.description),
            "version": self.version and storable(self.version, 100),
            "url": self.url,
            "repository": repository_at(self.url),
            "folder": self.folder and storable(self.folder, 200),
            "install": self.install and self.install.command,
            "package": self.install and self.install.package,
            "needs": json.dumps(self.install.needs if self.install else []),
            "capabilities": json.dumps(self.capabilities),
            "score": self.audit["score"] if self.audit else None,
            "audit": json.dumps(self.audit) if self.audit else None,
            "content_sha256": self.content_sha256,
            "published_at": self.published_at,
        }


def repository_at(url: str | None) -> str | None:
    """OWNER/REPO in lower case. Anyone can name any repository, so this proves no ownership."""
    found = _REPOSITORY.fullmatch((url or "").lower())
    return found[1] if found else None


def text_columns(name: str, description: str) -> JsonObject:
    name, description = storable(name, 100), storable(description, 500)
    return {"name": name, "description": description, "category": categorize(name, description)}


def storable(text: str, most: int) -> str:
    """Cut to size, without the NUL and lone surrogates that a database refuses."""
    return text[:most].replace("\0", "\ufffd").encode(errors="replace").decode()


def lock(db: Database) -> None:
    """Writers take turns, so that what one has read stays true until it commits."""
    if db.dialect == "postgresql":
        db.execute("LOCK TABLE marketnow_skills IN SHARE ROW EXCLUSIVE MODE")


def newest(db: Database) -> int:
    return int(db.execute("SELECT COALESCE(MAX(seq), 0) FROM marketnow_skills").scalar_one())


def add(
    db: Database,
    listings: Sequence[Listing],
    status: Status,
    advance: Callable[[], None] = lambda: None,
) -> list[str]:
    """Call `lock` first. Gives the new IDs, and calls `advance` once for each listing."""
    ids: list[str] = []
    rows: list[JsonObject] = []
    taken = _slugs_like(db, listings)
    for seq, listing in enumerate(listings, newest(db) + 1):
        row, name = listing.columns(), listing.slug
        while name in taken or _ID.fullmatch(name):
            name = f"{name}-{seq}"
        taken.add(name)
        ids.append(f"mn-{slug(row['category']).partition('-')[0]}-{seq:05}")
        rows.append(row | {"seq": seq, "id": ids[-1], "slug": name, "status": status})
        if len(rows) == _BATCH or len(ids) == len(listings):
            names, places = ", ".join(rows[0]), ", ".join(f":{column}" for column in rows[0])
            db.execute(f"INSERT INTO marketnow_skills ({names}) VALUES ({places})", rows)
            if status == "listed":
                index.add(
                    db, (SimpleNamespace(**each, duplicates_descriptions=None) for each in rows)
                )
            rows.clear()
        advance()
    return ids


def _slugs_like(db: Database, listings: Sequence[Listing]) -> set[str]:
    start = listings[0].slug if len(listings) == 1 else ""
    found = db.execute("SELECT slug FROM marketnow_skills WHERE slug LIKE :s", {"s": f"{start}%"})
    return set(found.scalars())


def update(db: Database, row: Any, listing: Listing, status: Status) -> bool:
    """Whether anything changed. The ID, slug and price stay."""
    columns = listing.columns()
    values = {name: columns[name] for name in _CONTENT} | {"status": status}
    if all(getattr(row, name) == value for name, value in values.items()):
        return False
    change(db, row.id, **values)
    return True


def change(db: Database, skill_id: str, **values: Any) -> None:
    """Call `lock` first, unless only the price changes."""
    before = find(db, skill_id, unlisted=True)
    assignments = ", ".join(f"{name} = :{name}" for name in values)
    after = db.execute(
        f"UPDATE marketnow_skills SET {assignments} WHERE id = :id RETURNING *",
        values | {"id": skill_id},
    ).one()
    if any(getattr(before, name) != getattr(after, name) for name in _INDEXED & values.keys()):
        index.remove(db, before)
        if after.status == "listed" and after.duplicate_of is None:
            index.add(db, [after])


def mark_duplicates(db: Database) -> int:
    """Call this after changing listings, under the same `lock`. Gives how many there now are."""
    rows = db.execute(
        """SELECT * FROM marketnow_skills
           WHERE COALESCE(duplicate_of, duplicates_descriptions) IS NOT NULL OR repository IN (
               SELECT repository FROM marketnow_skills GROUP BY repository HAVING COUNT(*) > 1
           )"""
    ).all()
    marks = duplicates.marks(row for row in rows if row.status == "listed")
    for row in rows:
        mark = marks.get(row.id, duplicates.Mark())
        if mark != (row.duplicate_of, row.duplicates_descriptions):
            change(db, row.id, **mark._asdict())
    return sum(bool(mark.duplicate_of) for mark in marks.values())


def from_source(db: Database, source: str, key: str) -> Any:
    return db.execute(
        "SELECT * FROM marketnow_skills WHERE source = :source AND source_key = :key",
        {"source": source, "key": key},
    ).first()


def find(db: Database, skill_id: str, *, unlisted: bool = False) -> Any:
    """By ID or slug, in either letter case."""
    row = db.execute(
        "SELECT * FROM marketnow_skills WHERE id = :id OR slug = :id", {"id": skill_id.lower()}
    ).first()
    if row is None or not (unlisted or row.status == "listed"):
        raise models.NotFoundError(f"No listed skill has the ID or slug {skill_id}.")
    return row


def as_skill(row: Any) -> models.Skill:
    return {
        "id": row.id,
        "name": row.name,
        "slug": row.slug,
        "description": row.description,
        "category": row.category,
        "price": dollars(row.price_cents),
        "currency": "USD",
        "install": row.install,
        "sentinel_score": row.score,
        "url": row.url,
    }


def fingerprint_of(row: Any) -> tuple[str, str]:
    """A skill's SHA-256, and what was hashed."""
    if row.content_sha256:
        return row.content_sha256, (
            "The reviewed archive: the RFC 8785 form of an object that maps each file's path "
            "to the hex SHA-256 of its bytes."
        )
    return fingerprint({name: getattr(row, name) for name in _FINGERPRINTED}), (
        "The listing only, as its code was never read: the RFC 8785 form of an object with "
        f"the record's {', '.join(_FINGERPRINTED)}."
    )


def counts_by_category(db: Database) -> dict[str, int]:
    found = db.execute(
        f"SELECT category, COUNT(*) FROM marketnow_skills WHERE {SHOWN} GROUP BY category"
    )
    return {category: count for category, count in found}


def totals(db: Database) -> Any:
    """How many are `listed`, `reviewed` among those, `held` and `rejected`."""
    return db.execute(
        f"""SELECT COUNT(*) FILTER (WHERE {SHOWN}) AS listed,
                  COUNT(score) FILTER (WHERE {SHOWN}) AS reviewed,
                  COUNT(*) FILTER (WHERE status = 'held') AS held,
                  COUNT(*) FILTER (WHERE status = 'rejected') AS rejected
           FROM marketnow_skills"""
    ).one()
