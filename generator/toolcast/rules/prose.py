"""Recognises what the English description of a field says, such as a list of its values."""

import re
from typing import NamedTuple

_ABSENCE = re.compile(
    r"\b(omit\w*|default\w*|absent|unset|missing|otherwise|without"
    r"|le(ft|ave) (\w+ )?(out|empty|blank)"
    r"|(not|none|if|when|unless) (is )?(given|provided|set|specified|supplied|present|passed)"
    r"|if (empty|no)|required (if|when|for|unless)|only(?![.,;)]|$)"
    # Everyone knows what it means to give no filter, or no cursor.
    r"|filter(s|ing)?|pagination|next page|previous (page|response))\b",
    re.IGNORECASE,
)
_CHOICE = r"""['"`]?[\w.-]*\w['"`]?"""
_QUOTED = r"""['"`][\w.-]+['"`]"""
_SEPARATOR = r"( ?[,|] ?(or )?| or )"
_STRICT_SEPARATOR = r"(, (or )?| ?\| ?| or )"  # `a,b,c` is more often one value
_CHOICES = re.compile(
    rf"\b(one of(?=:| ['`\"])|(valid|allowed|possible) (values|options)( are)?):? ?[\[(]?"
    rf"{_CHOICE}({_SEPARATOR}{_CHOICE})+(?![\w-]|,? (etc|or a))"
    # Without such words, it takes three choices that end the sentence.
    rf"|((?<=: )|(?<=\()|\b(either|(can|may|must) be( one of)?|^one of) |(?={_QUOTED}))"
    rf"(?P<loose>{_CHOICE}({_STRICT_SEPARATOR}{_CHOICE}){{2,}})(?=\.( |$)|\)|$)",
    re.IGNORECASE | re.MULTILINE,
)
# After such words, a list holds examples, forbidden values, or values that are sent together.
_NOT_A_LIST_OF_CHOICES = re.compile(
    r"\b(e\.?g|examples?|such as|like|includ\w+|etc|common\w*|typical\w*|separated|list of"
    r"|not|never|except|exclud\w+|avoid|without|other than)\b",
    re.IGNORECASE,
)


def says_what_absence_means(description: str) -> bool:
    return bool(_ABSENCE.search(description))


class Choices(NamedTuple):
    text: str
    is_certain: bool
    """Whether words such as "one of" say that there are no others."""


def listed_choices(description: str) -> Choices | None:
    """The part of a description that lists all the values of its field, if there is one."""
    found = _CHOICES.search(description)
    if not found:
        return None
    if found["loose"]:
        choices = re.findall(_CHOICE, found["loose"].replace(" or ", " "))
        # True choices are all written in one style. In `ISO8601, 'yesterday', '7d'` they are not,
        # because the first names a kind of value.
        styles = {(each[0] in "'\"`", each[0].isupper()) for each in choices}
        if len(styles) > 1 or _NOT_A_LIST_OF_CHOICES.search(description[: found.end()]):
            return None
    return Choices(found[0], is_certain=not found["loose"])


def says_required(description: str) -> bool:
    return bool(re.search(r"\(required\)|^required[.:]", description, re.IGNORECASE))


def gives_example(description: str) -> bool:
    return bool(re.search(r"\b(e\.g\b|examples?:|for example|such as)", description, re.IGNORECASE))
