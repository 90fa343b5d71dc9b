"""What `toolcast import` prints, in the same words for every kind of source."""

from collections.abc import Iterable, Sequence

from ..spec import Diagnostic, Spec
from ..spec.lists.tools import server_name
from ..spec.source.diagnostics import visible
from .output import plural, summary_of_import, warn

SKIP_HINT = "Pass --skip-invalid to go on without them."


def chosen_name(given: str | None, usual: str) -> str:
    """The server's name: that of `--name`, with a warning if it must change, or else `usual`."""
    name = server_name(given or usual)
    if given and given != name:
        warn([f"the server is named {name}, since its name is also its package's"])
    return name


def summary(spec: Spec, skipped: int, noun: str) -> str:
    """What a first import has made, how many of `noun` it skipped, and the settings to give."""
    text = summary_of_import(spec) + (f", and {plural(skipped, noun)} skipped" if skipped else "")
    if (config := spec.config) and (required := config.fields.shape.required):
        variables = (variable for name, variable in config.variables.items() if name in required)
        text += f"\nIt needs {', '.join(variables)} to start."
    return text


def kept_lines(settled: Iterable[Diagnostic]) -> list[str]:
    """A line for each conflict that `--settle mine` has ended."""
    return [visible(f"kept yours at {each.message}") for each in settled]


def totals(changes: str, conflicts: Sequence[Diagnostic], breaks: Sequence[Diagnostic]) -> str:
    return f"{changes}, {plural(len(conflicts), 'conflict')}, {plural(len(breaks), 'break')}"


def how_to_settle(source: str) -> str:
    """`source` is `the document` or `the server`."""
    return (
        f"To settle a conflict, give the spec {source}'s value. To settle all that are left, run "
        "this with `--update --settle mine` to keep yours, or `--update --settle theirs` to take "
        f"{source}'s."
    )
