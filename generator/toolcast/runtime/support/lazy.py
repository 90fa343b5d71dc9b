"""Ways to import less, and more cheaply, so that a server starts sooner."""

import contextlib
import gc
import importlib
from collections.abc import Callable, Iterator, Mapping


@contextlib.contextmanager
def no_collection() -> Iterator[None]:
    """Pause garbage collection. What imports make stays in use, so it would find nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # This makes every object old, or the next allocation would have them all scanned at once.
        if not gc.get_freeze_count():  # what the program has frozen must stay so
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def on_first_use(package: str, exports: Mapping[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`. `exports` has the names of each module, separated by spaces."""

    def find(name: str) -> object:
        for module, names in exports.items():
            if name in names.split():
                return getattr(importlib.import_module(f".{module}", package), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
