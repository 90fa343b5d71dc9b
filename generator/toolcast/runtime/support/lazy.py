"""Lets a package export a name without loading its module, so that a server starts sooner."""

import importlib
from collections.abc import Callable, Mapping


def on_first_use(package: str, exports: Mapping[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`. `exports` has the names of each module, separated by spaces."""

    def find(name: str) -> object:
        for module, names in exports.items():
            if name in names.split():
                return getattr(importlib.import_module(f".{module}", package), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
