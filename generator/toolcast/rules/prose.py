"""Recognises what the English description of a field says, such as that it is required."""

import re
from collections.abc import Container
from typing import NamedTuple

_CHOICE = r"""['"`]?[\w.-]*\w['"`]?"""
_QUOTED = r"""['"`][\w.-]+['"`]"""
_SEPARATOR = r"( ?[,|] ?(or )?| or )"
_STRICT_SEPARATOR = r"(, (or )?| ?\| ?| or )"  # `a,b,c` is more often one value
_END = r"(?=\.( |$)|\)|$)"
_FLAGS = re.IGNORECASE | re.MULTILINE

_PLAIN_LIST = re.compile(
    rf"\b(one of(?=:| ['`\"])|(valid|allowed|possible) (values|options)( are)?):? ?[\[(]?"
    rf"{_CHOICE}({_SEPARATOR}{_CHOICE})+(?![\w-]|,? (etc|or a))"
    # Without such words, it takes three choices that end the sentence.
    rf"|((?<=: )|(?<=\()|\b(either|(can|may|must) be( one of)?|^one of) |(?={_QUOTED}))"
    rf"(?P<loose>{_CHOICE}({_STRICT_SEPARATOR}{_CHOICE}){{2,}}){_END}",
    _FLAGS,
)

# Words that announce a whole list.
_LEAD = (
    r"\b(one of( the following| these)?( values)?(?=:| ['`\"])|(options|choices)( are|(?=:))"
    r"|(valid|allowed|possible|supported|accepted|permitted|available) (values|options)( are)?)"
)
_ASIDE = r"( ?\([^()]{1,120}\))"
_MEANING = rf"""({_ASIDE}|( (for|to|if|means|[-–—])| ?=) [^,;.'"`()\n]{{1,120}}?)"""
_EXPLAINED = _QUOTED + _MEANING  # with `?` after it, the meaning is optional
# With no quotes to part them, items are matched only one way, or the search could take for ever.
_WHOLE_ITEM = rf"(?>{_CHOICE}({_MEANING}(?=[,;.)]|$| (or|and|\|) ))?)"
_BULLET = rf"""(^ *([-*•]|\d+[.)]) +| [-*•] +(?=['"`])){_CHOICE}(?=$|:| +[-–—(])"""
_LABELLED = rf"\b[\w-]+( [\w-]+){{0,3}} ?\({_QUOTED}\)"
_OTHER_LISTS = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        # Supported values: a (the default), b and c.
        rf"{_LEAD}:? {_WHOLE_ITEM}((?>,? (or|and) |[,;] | \| ){_WHOLE_ITEM})+{_END}",
        # Options: - a: does this. - b: does that.
        rf"{_LEAD}:?\s*?{_BULLET}[\s\S]*?{_BULLET}",
        # Local branches ('local'), remote ones ('remote') or all ('all').
        rf"{_LABELLED}(, {_LABELLED})*,? or {_LABELLED}{_END}",
        # 'asc' or 'desc'. 'a' (the default), 'b' for this, or 'c'.
        rf"(?<!, )(?<! or ){_EXPLAINED}?(, {_EXPLAINED}?)*,? or {_EXPLAINED}?{_END}",
        # 'a' for this, 'b' for that, 'c' for the rest. Two might only be special values.
        rf"(?<!, )(?<! or ){_EXPLAINED}([,;] {_EXPLAINED}){{2,}}{_END}",
        # Order: asc (the default), desc (newest first) or none.
        rf"(?<=: )[a-z_-]+{_ASIDE}(, [a-z_-]+{_ASIDE}?)+,? or [a-z_-]+{_ASIDE}?{_END}",
    )
]
# After such words, a list holds examples, forbidden values, or values that are sent together.
_NOT_A_LIST_OF_CHOICES = re.compile(
    r"\b(e\.?g|examples?|such as|like|includ\w+|etc|common\w*|typical\w*|separated|list of"
    r"|not|never|except|exclud\w+|avoid|without|other than)\b",
    re.IGNORECASE,
)
# After these, the values are another field's, or only some of this one's.
_ABOUT_SOMETHING_ELSE = re.compile(
    r"\b(required|optional for|ignored|when|if|unless|only (for|with)|used (for|with|by)"
    r"|also|special|usually|often|(start|end|begin|prefix|suffix|contain)\w*|returned)\b[^.:]*$"
    r"|\bexpression\b"
    r"|\b(for|with|from|in|or( the)?( \w+)?) $",
    re.IGNORECASE,
)
_ABSENCE = re.compile(
    r"\b(omit\w*|default\w*|absent|unset|missing|otherwise|without"
    r"|le(ft|ave) (\w+ )?(out|empty|blank)"
    r"|(not|none|if|when|unless) (is )?(given|provided|set|specified|supplied|present|passed)"
    r"|if (empty|no)|required (if|when|for|unless)|only(?![.,;)]|$)"
    # Everyone knows what it means to give no filter, or no cursor.
    r"|filter(s|ing)?|pagination|next page|previous (page|response))\b",
    re.IGNORECASE,
)


class Choices(NamedTuple):
    text: str
    is_certain: bool
    """Whether it is a plain list after words such as "one of", which say there are no others."""


def listed_choices(description: str, field_names: Container[object] = ()) -> Choices | None:
    """The part of a description that lists all the values of its field, if there is one.

    A list of `field_names`, as in "Give 'id' or 'name'", is no list of values.
    """
    if found := _PLAIN_LIST.search(description):
        if not found["loose"]:
            return Choices(found[0], is_certain=True)
        if _has_one_style(found["loose"]) and not _is_called_off(description[: found.end()]):
            return Choices(found[0], is_certain=False)
    # reStructuredText writes ``a`` and ``"a"``.
    text = re.sub(r"""``['"]?([\w.-]+)['"]?``""", r"'\1'", description)
    for found in filter(None, (pattern.search(text) for pattern in _OTHER_LISTS)):
        before, quoted = text[: found.start()], re.findall(_QUOTED, found[0])
        if not (
            _is_called_off(before)
            or _ABOUT_SOMETHING_ELSE.search(before)
            or re.search(r"\b(etc|others|more)$", found[0])
            or (quoted and all(each[1:-1] in field_names for each in quoted))
        ):
            return Choices(" ".join(found[0].split()), is_certain=False)
    return None


def _is_called_off(text: str) -> bool:
    return bool(_NOT_A_LIST_OF_CHOICES.search(text))


def _has_one_style(listed: str) -> bool:
    """True choices are written alike. In `ISO8601, 'now', '7d'`, the first is a kind of value."""
    choices = re.findall(_CHOICE, listed.replace(" or ", " "))
    return len({(each[0] in "'\"`", each[0].isupper()) for each in choices}) == 1


def says_what_absence_means(description: str) -> bool:
    return bool(_ABSENCE.search(description))


def says_required(description: str) -> bool:
    return bool(re.search(r"\(required\)|^required[.:]", description, re.IGNORECASE))


def gives_example(description: str) -> bool:
    return bool(re.search(r"\b(e\.g\b|examples?:|for example|such as)", description, re.IGNORECASE))
