"""Splitting names into words, the verbs among those, and making names that do not collide."""

import re
import unicodedata
from functools import lru_cache

READING = {"get", "list", "search", "find", "read", "fetch", "show", "describe", "query", "view"}
READING |= {"lookup", "check", "count", "verify", "validate", "preview", "inspect", "status"}
READING |= {"diff", "compare", "estimate"}
DESTROYING = {"delete", "remove", "drop", "destroy", "purge", "erase", "truncate", "wipe"}


def words(name: str) -> list[str]:
    """The words of a name in any style: `getHTTPStatus` has `get`, `HTTP` and `Status`."""
    return re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", name)


def claim(wanted: str, taken: set[str], separator: str = "") -> str:
    """`wanted`, with a number after it if that is taken. The result is added to `taken`."""
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted.rstrip('_')}{separator}{number}"
    taken.add(name)
    return name


def snake_case(name: str, stem: str) -> str:
    """A name in snake_case. If that would not start with a letter, `stem` is put in front."""
    snake = name if re.fullmatch(r"[a-z][a-z0-9_]*", name) else "_".join(words(name)).lower()
    return snake if snake[:1].isalpha() else f"{stem}_{snake}".rstrip("_")


@lru_cache(maxsize=4096)
def snake(name: str) -> str:
    """A name's words in lower-case ASCII, joined by `_`. It may be empty, or start with a digit."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"(?<=[A-Z]{2})s(?![a-z])", "S", plain)  # so that `IDs` is one word
    return "_".join(words(plain)).lower()
