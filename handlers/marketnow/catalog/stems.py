"""English word endings, cut off so that scrape, scraper and scraping are one search term.

The index stores these stems, so a change here needs a migration that rebuilds it. The databases'
own stemmers are not used, as they differ from each other and both turn "going" into "go".
"""

import re
from functools import lru_cache

# Without their endings these would become words that mean something else.
_KEPT_WHOLE = re.compile(
    "accounting|billing|booking|browser|canvas|computer|container|customer|engineer|filing"
    "|letter|marketing|meeting|news|parking|question|rating|recording|server|summer"
    "|taxing|training|visitor|windows"
)
_ENDINGS = (
    re.compile(r"(.{3,}[^p])ly"),
    re.compile(r"(.{5,})ment"),
    re.compile(r"(.{4,}[st])ion"),
    re.compile(r"(?=.*[aeiouy].*...)(.{3,})ing"),
    re.compile(r"(?=.*[aeiouy].*..)(.{2,}[^e])ed"),
    re.compile(r"(.{4,})[eo]r"),
)
_DOUBLED = re.compile(r".{2,}([bdgmnprt])\1")
# After such a syllable a final e tells two words apart, as in plan and plane.
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    if len(word) < 4 or not (word.isascii() and word.isalpha()) or _KEPT_WHOLE.fullmatch(word):
        return word
    if word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    for ending in _ENDINGS:
        if _KEPT_WHOLE.fullmatch(word):
            return word
        if found := ending.fullmatch(word):
            word = _respelled(found[1])
    if len(word) < 4:
        return word
    if word.endswith("e") and not _SHORT_SYLLABLE.fullmatch(word[:-1]):
        word = word[:-1]
    # Query meets queries, and analyze meets analyse.
    return word[:-1] + {"y": "i", "z": "s"}.get(word[-1], word[-1])


def _respelled(start: str) -> str:
    """Undo what an ending does to the spelling: scanning is from scan, and coding from code."""
    if _DOUBLED.fullmatch(start):
        return start[:-1]
    return f"{start}e" if _SHORT_SYLLABLE.fullmatch(start) else start
