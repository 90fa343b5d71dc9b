"""What several commands show in the same way."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

from ..spec import Spec
from ..spec.diagnostics import visible

_QUIET_SECONDS = 1
_LOG_EVERY_SECONDS = 3


def counts(spec: Spec) -> str:
    """Such as `3 tools, 1 prompt`."""
    others = (("resource", spec.resources), ("prompt", spec.prompts))
    listed = [("tool", spec.tools), *(pair for pair in others if pair[1])]
    return ", ".join(plural(len(each), noun) for noun, each in listed)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(visible(f"warning: {warning}"), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Nothing for a short run; then a bar on a terminal, or a line now and then in a log."""
    done, due = 0, monotonic() + _QUIET_SECONDS
    show: Callable[[int], None] | None = None

    def step() -> None:
        nonlocal done, due, show
        done += 1
        if show:
            show(done)
        elif monotonic() > due and sys.stderr.isatty():
            show = stack.enter_context(_bar(label, total))
        elif monotonic() > due:
            due = monotonic() + _LOG_EVERY_SECONDS
            print(f"{label}: {done / total:.0%}", file=sys.stderr)

    with ExitStack() as stack:
        yield step


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console  # few runs last long enough to need it
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)
