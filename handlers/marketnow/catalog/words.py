"""Splitting text into plain words, and making slugs. Migrations import `words` and `slug`."""

import re
import unicodedata

# Chinese and Japanese have no spaces, so each character is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|\b(?:c\+\+|[cf]#)|[^\W_\u3040-\u9fff]+")
_ACCENT = re.compile("[\u0300-\u036f\u3099\u309a]")
_HYPHENATED = re.compile(r"(?<![\w-])([a-z]+)[-\u2010\u2011]([a-z]+)(?![\w-])", re.IGNORECASE)
_FULL_NAMES = {
    "c++": "cpp",
    "c#": "csharp",
    "f#": "fsharp",
    "postgres": "postgresql",
    "k8s": "kubernetes",
    "mongo": "mongodb",
    "db": "database",
}
_LONGEST = 64


def words(text: str) -> list[str]:
    """In lower case, without accents or punctuation."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return [_FULL_NAMES.get(word, word[:_LONGEST]) for word in _WORD.findall(plain.casefold())]


def compounds(text: str) -> list[tuple[str, str]]:
    """The halves of words such as to-do and e-mail, where one half is too short to stand alone."""
    pairs = _HYPHENATED.findall(text.lower())
    return [(first, second) for first, second in pairs if min(len(first), len(second)) <= 2]


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))


def short_slug(text: str) -> str:
    """A listing's slug. It is never empty, and leaves room for a number if it is taken."""
    return slug(text)[:100].rstrip("-") or "skill"
