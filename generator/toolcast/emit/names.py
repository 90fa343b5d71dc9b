"""Python names for a spec's names, converted once and never colliding."""

import keyword
from collections.abc import Collection, Iterable

from ..runtime.handlers import MIGRATIONS, VERIFIER
from ..schema.values import KeyPath
from ..spec import Spec
from ..spec.words import claim, snake_case, words

_RESERVED_METHODS = {VERIFIER, MIGRATIONS, "models", "abstractmethod", "self"}


def pascal(name: str) -> str:
    text = "".join(word.capitalize() for word in words(name))
    return text if text[:1].isalpha() else f"Type{text}"


def identifiers(names: Iterable[str], reserved: Collection[str], stem: str) -> dict[str, str]:
    """snake_case for each name. One that is usable as it stands keeps it, whatever its order."""
    wanted = {}
    for name in names:
        snake = snake_case(name, stem)
        wanted[name] = f"{snake}_" if keyword.iskeyword(snake) or snake in reserved else snake
    taken = {name for name, snake in wanted.items() if name == snake}
    return {
        name: name if name == snake else claim(snake, taken, "_") for name, snake in wanted.items()
    }


def method_names(spec: Spec) -> dict[KeyPath, str]:
    """By place in the spec. Tools come first, so a new resource never renames their methods."""
    names = identifiers((tool.key for tool in spec.tools), _RESERVED_METHODS, "tool")
    methods = {tool.at: names[tool.key] for tool in spec.tools}
    others = {each.at: f"{each.kind}_{each.key}" for each in (*spec.resources, *spec.prompts)}
    taken = set(names.values())
    wanted = identifiers(others.values(), taken, "")
    return methods | {at: claim(wanted[name], taken, "_") for at, name in others.items()}
