"""What today's manual shows to users."""

import functools
import re

from tests.support.processes import ROOT

_FOR_DEVELOPERS = ("architecture.md",)


@functools.cache
def _words_by_page():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    texts = [page.read_text("utf-8") for page in pages if page.name not in _FOR_DEVELOPERS]
    code = (" ".join(re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL)) for text in texts)
    return [set(re.findall(r"--[a-z0-9-]+|\w+", each)) for each in code]


def shows(words):
    """Whether one page has all of these names or flags, written as code."""
    return any(page.issuperset(words) for page in _words_by_page())
