"""The SQL that gives skills points for a query. Each statement selects `seq` and `points`.

A skill earns points for each concept that it answers: the weight of a term times the term's
prominence in the skill. The best term counts in full, and any others for a quarter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from toolcast.runtime import JsonObject

from .index import FULL_PROMINENCE
from .query import Query

# Points are whole numbers, so that both databases add them up to the same sums.
_WEIGHT_SCALE = 100


@dataclass(frozen=True)
class Sql:
    text: str
    values: JsonObject


EVERY_SKILL = Sql("SELECT seq, 0 AS points FROM marketnow_skills", {})
_NO_SKILL = Sql(f"{EVERY_SKILL.text} WHERE FALSE", {})


def with_every_word(query: Query) -> Sql:
    if query.is_idiom or not query.words or not all(word.literal for word in query.words):
        return _NO_SKILL
    concepts = [word.literal for word in sorted(query.words, key=lambda word: word.skills)]
    # Only the skills that have the rarest word need to be looked up under the others.
    rarest = f"SELECT seq FROM marketnow_index_terms WHERE {_is_any_term(0, concepts[0])}"
    among = f"seq IN ({rarest})" if len(concepts) > 1 else "TRUE"
    return _summed(concepts, among, least=len(concepts))


def with_any_word(query: Query) -> Sql:
    concepts = _with_related_terms(query)
    return _summed(concepts, "TRUE", least=1) if concepts else _NO_SKILL


def by_concept(query: Query, seqs: Sequence[int]) -> Sql:
    """The parts of what `with_any_word` gives these skills, each with its `concept`."""
    return _by_concept(_with_related_terms(query), f"seq IN ({', '.join(map(str, seqs))})")


def perfect_points(query: Query) -> float:
    return (
        sum(each.weight for each in query.words + query.phrases) * _WEIGHT_SCALE * FULL_PROMINENCE
    )


def _with_related_terms(query: Query) -> list[dict[str, float]]:
    concepts = (each.literal | each.related for each in query.words + query.phrases)
    return list(filter(None, concepts))


def _summed(concepts: list[dict[str, float]], among: str, least: int) -> Sql:
    parts = _by_concept(concepts, among)
    if len(concepts) == 1:
        return parts
    text = f"""SELECT seq, SUM(points) AS points FROM ({parts.text}) parts
               GROUP BY seq HAVING COUNT(*) >= {least}"""
    return Sql(text, parts.values)


def _by_concept(concepts: list[dict[str, float]], among: str) -> Sql:
    selects = []
    values: JsonObject = {}
    for number, weights in enumerate(concepts):
        terms = _parameters(number, weights)
        values |= terms
        cases = (
            f"WHEN :{name} THEN {round(weights[t] * _WEIGHT_SCALE)}" for name, t in terms.items()
        )
        points, grouping = f"prominence * CASE term {' '.join(cases)} END", ""
        if len(terms) > 1:
            points, grouping = f"(3 * MAX({points}) + SUM({points})) / 4", "GROUP BY seq"
        selects.append(
            f"""SELECT seq, {number} AS concept, {points} AS points FROM marketnow_index_terms
                WHERE {_is_any_term(number, weights)} AND {among} {grouping}"""
        )
    return Sql(" UNION ALL ".join(selects), values)


def _parameters(concept: int, weights: Mapping[str, float]) -> dict[str, str]:
    return {f"term_{concept}_{number}": term for number, term in enumerate(weights)}


def _is_any_term(concept: int, weights: Mapping[str, float]) -> str:
    return f"term IN ({', '.join(f':{name}' for name in _parameters(concept, weights))})"
