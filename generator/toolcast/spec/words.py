"""Taking names apart, and keeping them distinct."""

import re


def words(name: str) -> list[str]:
    return re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", name)


def claim(wanted: str, taken: set[str], separator: str = "") -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted.rstrip('_')}{separator}{number}"
    taken.add(name)
    return name


def snake_case(name: str, stem: str) -> str:
    """The nearest identifier. `stem` leads one that would not start with a letter."""
    snake = name if re.fullmatch(r"[a-z][a-z0-9_]*", name) else "_".join(words(name)).lower()
    return snake if snake[:1].isalpha() else f"{stem}_{snake}".rstrip("_")
