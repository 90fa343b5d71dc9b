"""Search and recommendations: choosing and ordering the skills that score for a query."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from marketnow_contract import models
from toolcast.runtime import Database, JsonObject

from . import scoring, skills
from .query import Query, parse
from .scoring import Sql
from .words import slug

_ORDERS = {
    "relevance": "m.points {best}, COALESCE(s.score, -1) {best}, s.seq {oldest}",
    "newest": "s.published_at {best}, s.seq {best}",
    "price_asc": "s.price_cents, m.points DESC, s.seq",
    "price_desc": "s.price_cents DESC, m.points DESC, s.seq",
    "sentinel_desc": "COALESCE(s.score, -1) DESC, m.points DESC, s.seq",
}
_DIRECTIONS = {"desc": {"best": "DESC", "oldest": "ASC"}, "asc": {"best": "ASC", "oldest": "DESC"}}
# How many skills a recommendation is chosen from, and what is left of a concept once answered.
_SHORTLIST = 100
_ALREADY_ANSWERED = 0.6


@dataclass(frozen=True)
class Found:
    rows: Sequence[Any]
    total: int
    next_position: list[int] | None
    is_partial: bool
    corrections: dict[str, str]


@dataclass(frozen=True)
class Recommended:
    rows: list[tuple[Any, float]]
    """Each skill, with its share of the points that a perfect match would get."""
    corrections: dict[str, str]


def search(db: Database, args: models.SearchSkillsArgs, position: Any) -> Found:
    """A position is an offset and the newest skill at the first page. Later ones are left out."""
    offset, newest = position or (0, skills.newest(db))
    query = parse(db, args.query, newest) if args.query and args.query.strip() else None
    order = _ORDERS[args.sort_by].format_map(_DIRECTIONS[args.sort_order])
    wanted = _filter(newest, args.category, args.max_price)
    if query and args.sort_by == "relevance":
        # Someone who types a well-known server's name wants that one first.
        order = f"(s.source = 'starter' AND s.slug = :named) {args.sort_order}, {order}"
        wanted.values["named"] = slug(args.query or "")
    matches, is_partial = scoring.with_every_word(query) if query else scoring.EVERY_SKILL, False
    rows = _page(db, matches, wanted, order, args.limit, offset, with_total=bool(query))
    if query and not rows and not _count(db, matches, _filter(newest)):
        matches, is_partial = scoring.with_any_word(query), True
        rows = _page(db, matches, wanted, order, args.limit, offset, with_total=True)
    total = rows[0].total if query and rows else _count(db, matches, wanted)
    end = offset + len(rows)
    return Found(
        rows=rows,
        total=total,
        next_position=[end, newest] if rows and end < total else None,
        is_partial=is_partial and total > 0,
        corrections=query.corrections if query else {},
    )


def recommend(db: Database, task: str, limit: int) -> Recommended:
    newest = skills.newest(db)
    query = parse(db, task, newest)
    order = _ORDERS["relevance"].format_map(_DIRECTIONS["desc"])
    shortlist = _page(db, scoring.with_any_word(query), _filter(newest), order, _SHORTLIST, 0)
    best = islice(_varied(db, query, shortlist), limit) if shortlist else []
    perfect = scoring.perfect_points(query)
    rows = [(row, min(1, int(row.points) / perfect)) for row in best]
    return Recommended(rows, query.corrections)


def _varied(db: Database, query: Query, rows: Sequence[Any]) -> Iterator[Any]:
    """Best first, but a concept counts for less once an earlier skill has answered it well.

    "A picture for my slides" thus gets a skill for pictures too, and not only those for slides.
    """
    sql = scoring.by_concept(query, [row.seq for row in rows])
    points: dict[int, dict[int, int]] = defaultdict(dict)
    most: dict[int, int] = defaultdict(int)
    for seq, concept, earned in db.execute(sql.text, sql.values):
        points[seq][concept] = int(earned)
        most[concept] = max(most[concept], int(earned))
    shares, left = dict.fromkeys(most, 1.0), list(rows)

    def worth(row: Any) -> int:
        return sum(round(earned * shares[concept]) for concept, earned in points[row.seq].items())

    while left:
        yield (chosen := max(left, key=worth))
        left.remove(chosen)
        for concept, earned in points[chosen.seq].items():
            if 2 * earned >= most[concept]:
                shares[concept] = _ALREADY_ANSWERED


def _filter(newest: int, category: str | None = None, max_price: float | None = None) -> Sql:
    conditions = [skills.SHOWN, "s.seq <= :newest"]
    values: JsonObject = {"newest": newest, "category": category}
    if category:
        conditions.append("s.category = :category")
    if max_price is not None:
        conditions.append("s.price_cents <= :cents")
        values["cents"] = int(Decimal(str(max_price)) * 100)
    return Sql(" AND ".join(conditions), values)


def _joined(matches: Sql, wanted: Sql) -> str:
    # SQLite takes a CROSS JOIN in the order written, so it starts from the matches.
    return f"({matches.text}) m CROSS JOIN marketnow_skills s WHERE s.seq = m.seq AND {wanted.text}"


def _count(db: Database, matches: Sql, wanted: Sql) -> int:
    sql = f"SELECT COUNT(*) FROM {_joined(matches, wanted)}"
    return int(db.execute(sql, matches.values | wanted.values).scalar_one())


def _page(
    db: Database,
    matches: Sql,
    wanted: Sql,
    order: str,
    limit: int,
    offset: int,
    *,
    with_total: bool = False,
) -> Sequence[Any]:
    """Counting here saves scoring twice. Where nothing is scored, `_count` is faster."""
    total = "COUNT(*) OVER ()" if with_total else "NULL"
    return db.execute(
        f"""SELECT s.*, m.points, m.total FROM (
                SELECT m.seq, m.points, {total} AS total FROM {_joined(matches, wanted)}
                ORDER BY {order} LIMIT :limit OFFSET :offset
            ) m JOIN marketnow_skills s ON s.seq = m.seq ORDER BY {order}""",
        matches.values | wanted.values | {"limit": limit, "offset": offset},
    ).all()
