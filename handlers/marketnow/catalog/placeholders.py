"""Telling a description that its publisher never filled in from a real one."""

import re

from .words import words

_LEFT_FROM_A_TEMPLATE = re.compile(
    r"describe what your|description of my|description (goes )?here|lorem ipsum"
)
_SAYS_NOTHING = re.compile(
    "a|an|and|basic|coming|context|created|demo|description|do|entry|example|for|functional|great"
    "|in|is|it|just|local|mcp|model|my|nan|no|non|none|not|now|of|ok|placeholder|progress|protocol"
    "|purposes|ready|sample|server|simple|soon|still|super|tbd|template|test|testing|that|the|this"
    "|todo|use|wip|work|yet"
)


def is_placeholder(description: str) -> bool:
    said = words(description)
    if _LEFT_FROM_A_TEMPLATE.search(" ".join(said)):
        return True
    return all(map(_SAYS_NOTHING.fullmatch, said))
