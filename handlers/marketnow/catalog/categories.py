"""A skill's category, from the words of its name and description. See `categories.toml`."""

import tomllib
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import get_args

from marketnow_contract.models import Category

from .placeholders import is_placeholder
from .stems import stem
from .words import compounds, words

CATEGORIES: tuple[Category, ...] = get_args(Category)
_VOTES = {"sure": 3, "likely": 1}


def categorize(name: str, description: str) -> Category:
    votes: Counter[Category] = Counter()
    for text in (name, "" if is_placeholder(description) else description):
        terms = [*map(stem, words(text))]
        signs = {*terms, *map(" ".join, pairwise(terms)), *map(stem, map("".join, compounds(text)))}
        for sign in signs & _signs().keys():
            category, count = _signs()[sign]
            votes[category] += count
    return max(_table(), key=votes.__getitem__) if votes else "Other"


@cache
def _table() -> dict[Category, dict[str, str]]:
    table = tomllib.loads(Path(__file__).with_name("categories.toml").read_text("utf-8"))
    return {CATEGORIES[CATEGORIES.index(name)]: signs for name, signs in table.items()}


@cache
def _signs() -> dict[str, tuple[Category, int]]:
    """For each stem or pair of stems, the category that it votes for, and how many times."""
    return {
        " ".join(map(stem, words(sign))): (category, _VOTES[certainty])
        for category, signs in _table().items()
        for certainty, listed in signs.items()
        for sign in listed.split()
    }
