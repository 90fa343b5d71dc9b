"""One search index for both databases, marks on duplicate listings, and better categories.

It takes only pure functions from the catalogue's code, whose SQL will follow later revisions.
"""

import json
import re
from itertools import islice
from types import SimpleNamespace

import sqlalchemy as sa
from alembic import op

from marketnow.catalog import duplicates, index
from marketnow.catalog.categories import categorize
from marketnow.catalog.skills import repository_at

revision = "0003"
down_revision = "0002"

_FULL_TEXT_INDEX = {
    "sqlite": (
        "DROP TRIGGER marketnow_index_add",
        "DROP TRIGGER marketnow_index_change",
        "DROP TABLE marketnow_index",
    ),
    "postgresql": (
        "ALTER TABLE marketnow_skills DROP COLUMN words",
        "DROP TEXT SEARCH CONFIGURATION marketnow",
        "DROP TEXT SEARCH DICTIONARY marketnow_stem",
    ),
}
_BATCH = 20_000


def upgrade() -> None:
    db = op.get_bind()
    for statement in _FULL_TEXT_INDEX[db.dialect.name]:
        op.execute(statement)
    op.drop_column("marketnow_skills", "name_words")
    op.drop_column("marketnow_skills", "other_words")
    for name in ("folder", "duplicate_of", "duplicates_descriptions"):
        op.add_column("marketnow_skills", sa.Column(name, sa.Text))
    op.drop_index("marketnow_skills_by_category")
    # Compared byte by byte, which is faster, and orders words as SQLite does.
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "marketnow_index_terms",
        sa.Column("term", text, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("prominence", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "marketnow_index_words", sa.Column("word", text, primary_key=True), sqlite_with_rowid=False
    )
    _describe_again(db)
    _name_what_starters_need(db)
    _mark_duplicates(db)
    _fill_the_index(db)
    op.create_index(
        "marketnow_skills_by_category",
        "marketnow_skills",
        ["status", "category", "duplicate_of", "score"],
    )
    if db.dialect.name == "postgresql":
        op.execute("ANALYZE marketnow_skills, marketnow_index_terms, marketnow_index_words")


def _describe_again(db: sa.Connection) -> None:
    """A starter's category was chosen for it. `repository` now holds any that a listing names."""
    rows = db.execute(sa.text("SELECT * FROM marketnow_skills WHERE source <> 'starter'"))
    changes = []
    for row in rows.all():
        category, repository = categorize(row.name, row.description), repository_at(row.url)
        if (category, repository) != (row.category, row.repository):
            changes.append({"id": row.id, "category": category, "repository": repository})
    _update(db, changes, "category", "repository")


def _name_what_starters_need(db: sa.Connection) -> None:
    """A placeholder such as <folder> in a starter's command was not among its needs."""
    changes: list[dict[str, object]] = []
    for row in db.execute(sa.text("SELECT * FROM marketnow_skills WHERE source = 'starter'")).all():
        if placeholders := re.findall(r"<([\w-]+)>", row.install):
            needs = json.dumps([*json.loads(row.needs), *placeholders])
            changes.append({"id": row.id, "needs": needs})
    _update(db, changes, "needs")


def _mark_duplicates(db: sa.Connection) -> None:
    """Folders were not stored, so only listings with one package or description count as one.

    The next import finds the rest.
    """
    rows = db.execute(sa.text("SELECT * FROM marketnow_skills WHERE status = 'listed'"))
    listed = [SimpleNamespace(**r._asdict() | {"folder": r.package or r.description}) for r in rows]
    changes = [{"id": key, **mark._asdict()} for key, mark in duplicates.marks(listed).items()]
    _update(db, changes, "duplicate_of", "duplicates_descriptions")


def _update(db: sa.Connection, changes: list[dict[str, object]], *columns: str) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    if changes:
        db.execute(sa.text(f"UPDATE marketnow_skills SET {assignments} WHERE id = :id"), changes)


def _fill_the_index(db: sa.Connection) -> None:
    shown = "SELECT * FROM marketnow_skills WHERE status = 'listed' AND duplicate_of IS NULL"
    rows, words = iter(db.execute(sa.text(shown)).all()), set()
    insert_terms = """INSERT INTO marketnow_index_terms
        SELECT t.key, CAST(s.key AS INTEGER), CAST(CAST(s.value AS TEXT) AS INTEGER)
        FROM json_each(:terms) t, json_each(t.value) s"""
    while batch := list(islice(rows, _BATCH)):
        entries = index.entries(batch)
        words |= entries.words
        terms = json.dumps(entries.terms, sort_keys=True, ensure_ascii=False)
        db.execute(sa.text(insert_terms), {"terms": terms})
    db.execute(
        sa.text("INSERT INTO marketnow_index_words SELECT key FROM json_each(:words)"),
        {"words": json.dumps(dict.fromkeys(words), ensure_ascii=False)},
    )
