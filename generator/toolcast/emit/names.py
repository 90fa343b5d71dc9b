"""Turning a spec's names into Python identifiers that do not collide."""

import keyword
from collections.abc import Collection, Iterable

from ..runtime.backends.python.loading import AROUND_CALL, MIGRATIONS, VERIFIER
from ..schema.values import KeyPath
from ..spec import Spec
from ..spec.words import claim, snake_case, words

_RESERVED_METHODS = {VERIFIER, AROUND_CALL, MIGRATIONS, "models", "abstractmethod", "self"}


def pascal(name: str) -> str:
    text = "".join(word.capitalize() for word in words(name))
    return text if text[:1].isalpha() else f"Type{text}"


def identifiers(names: Iterable[str], reserved: Collection[str], stem: str) -> dict[str, str]:
    """A distinct snake_case identifier for each name.

    A name that is one already keeps it, even if an earlier name converts to the same. `stem` is put
    in front of one that would not start with a letter.
    """
    wanted = {}
    for name in names:
        snake = snake_case(name, stem)
        wanted[name] = f"{snake}_" if keyword.iskeyword(snake) or snake in reserved else snake
    taken = {name for name, snake in wanted.items() if name == snake}
    return {
        name: name if name == snake else claim(snake, taken, "_") for name, snake in wanted.items()
    }


def method_names(spec: Spec) -> dict[KeyPath, str]:
    """The method of each tool, resource and prompt, by its path in the spec.

    Tools are named first, so that a new resource never renames a tool's method.
    """
    names = identifiers((tool.key for tool in spec.tools), _RESERVED_METHODS, "tool")
    methods = {tool.at: names[tool.key] for tool in spec.tools}
    others = {each.at: f"{each.kind}_{each.key}" for each in (*spec.resources, *spec.prompts)}
    taken = set(names.values())
    wanted = identifiers(others.values(), taken, "")
    return methods | {at: claim(wanted[name], taken, "_") for at, name in others.items()}
