"""Output that several commands share: counts, warnings, JSON and progress."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

from ..spec import Spec
from ..spec.source.diagnostics import visible

_QUIET_SECONDS = 1
_LOG_EVERY_SECONDS = 3

MOST_TOOLS = 128


def counts(spec: Spec) -> str:
    """What a spec offers, such as `3 tools, 1 prompt`."""
    by_kind = {"tool": spec.tools, "resource": spec.resources, "prompt": spec.prompts}
    shown = (kind for kind in by_kind if by_kind[kind] or kind == "tool")
    return ", ".join(plural(len(by_kind[kind]), kind) for kind in shown)


def summary_of_import(spec: Spec) -> str:
    """What an import has made. If that is too much to list, this warns of it."""
    if len(spec.tools) > MOST_TOOLS:
        advice = "Serve them with --search, or set `server.search: true`"
        warn([f"model APIs take {MOST_TOOLS} tools, and this has {len(spec.tools)}. {advice}"])
    return f"{counts(spec)} of the {spec.name} server"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(visible(f"warning: {warning}"), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` steps.

    A short run shows nothing. A longer one shows a bar on a terminal, or a line now and then in a
    log.
    """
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

    with Progress(console=Console(file=sys.stderr), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)
