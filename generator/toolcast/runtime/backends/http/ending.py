"""The sentences for `incomplete`, where a list has ended before all of its rows were given."""

from .evidence import Evidence

DOUBTS = {
    "repeats": "The API gave earlier rows again in place of the next ones, so some may be missing.",
    "moved": "The API's rows moved between its pages, so some may be missing.",
    "again": "Some values came on two pages. If they should all differ, others may be missing.",
    "empty": "The API kept giving empty pages, so there may be rows after them.",
    "larger": "The API has more rows, but named no next page where this tool looks for one.",
    "range": "The API looks no further than this, so there may be more rows.",
}
"""A cursor carries the key of a doubt until the end, where a total may still settle it."""


def is_confirmed(evidence: Evidence, count: int) -> bool:
    """Whether the API's own total says that `count` rows are all."""
    return evidence.is_total_sure and evidence.total == count


def why_not_all(evidence: Evidence, count: int, doubt: str = "") -> str | None:
    """Why a list that ended after `count` rows may have more, or None if nothing says so."""
    if evidence.total is not None and count < evidence.total:
        at_least = "" if evidence.is_total_sure else "at least "
        return f"The API counts {at_least}{evidence.total} rows, and only {count} could be read."
    if evidence.has_more or (evidence.promises_more and not is_confirmed(evidence, count)):
        return f"The API says that it has more than the {count} rows that could be read."
    is_settled = is_confirmed(evidence, count) and doubt != "again"  # those were counted twice
    return DOUBTS[doubt] if doubt and not is_settled else None
