"""Recognises what the English description of a field says, such as that it is required."""

import re

_ABSENCE = re.compile(
    r"\b(omit\w*|default\w*|absent|unset|missing|otherwise|without"
    r"|le(ft|ave) (\w+ )?(out|empty|blank)"
    r"|(not|none|if|when|unless) (is )?(given|provided|set|specified|supplied|present|passed)"
    r"|if (empty|no)|required (if|when|for|unless)|only(?![.,;)]|$)"
    # Everyone knows what it means to give no filter, or no cursor.
    r"|filter(s|ing)?|pagination|next page|previous (page|response))\b",
    re.IGNORECASE,
)


def says_what_absence_means(description: str) -> bool:
    return bool(_ABSENCE.search(description))


def says_required(description: str) -> bool:
    return bool(re.search(r"\(required\)|^required[.:]", description, re.IGNORECASE))


def gives_example(description: str) -> bool:
    return bool(re.search(r"\b(e\.g\b|examples?:|for example|such as)", description, re.IGNORECASE))
