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
