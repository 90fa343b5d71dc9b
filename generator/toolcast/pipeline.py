"""Builds a spec's package in memory, and audits it.

The steps are: render the code, import it, send it probes, run the rules, and add TOOLS.md and
AUDIT.md. Loading the spec and writing the files are left to the caller.
"""

import asyncio
import dataclasses
import datetime
import sys
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from .emit.package import notice, render_package
from .emit.reference import tools_md
from .emit.reports import markdown_report
from .rules import Audit, Subject, run_rules
from .rules.outcomes import Outcome, probe_mock
from .runtime import Contract
from .runtime.calls.dispatch import Dispatcher
from .spec import Spec

STEPS_PER_TOOL = 2
_build_numbers = count()


@dataclass(frozen=True)
class Build:
    """A spec, its audit, and the text of each file of its package by file name."""

    spec: Spec
    audit: Audit
    files: dict[str, str]

    @property
    def is_refused(self) -> bool:
        """Whether `generate` must write nothing, because an enforced rule has failed."""
        return self.spec.enforce and bool(self.audit.failures)


def build(
    spec: Spec,
    *,
    today: datetime.date | None = None,
    strict: Sequence[str] = (),
    step: Callable[[], None] = lambda: None,
) -> Build:
    """Write nothing to disk. To show progress, `step` is called `STEPS_PER_TOOL` times a tool."""
    files = render_package(spec, step)
    with import_package(files) as contract:
        probes = asyncio.run(_probe(contract, step))
    audit = run_rules(Subject(spec, probes, today, strict))
    files["TOOLS.md"] = tools_md(spec, notice(spec))
    files["AUDIT.md"] = markdown_report(audit, notice(spec))
    return Build(spec, audit, files)


@contextmanager
def import_package(files: Mapping[str, str]) -> Iterator[Contract]:
    """Import a rendered package from memory, so that what is probed is what will be written."""
    name = f"_toolcast_build_{next(_build_numbers)}"
    package = sys.modules[name] = types.ModuleType(name)
    package.__path__ = []
    parts = ("files", "schemas", "models", "validators", "registry")
    order = [part for part in parts if f"{part}.py" in files]
    try:
        for part in order:
            module = sys.modules[f"{name}.{part}"] = types.ModuleType(f"{name}.{part}")
            module.__package__ = name
            exec(compile(files[f"{part}.py"], f"<generated {part}.py>", "exec"), vars(module))  # noqa: S102
            setattr(package, part, module)
        yield package.registry.CONTRACT
    finally:
        for key in (name, *(f"{name}.{part}" for part in order)):
            sys.modules.pop(key, None)


async def _probe(contract: Contract, step: Callable[[], None]) -> dict[str, list[Outcome]]:
    mock = Dispatcher(dataclasses.replace(contract, repair=False), handlers=None)
    outcomes = {}
    for tool in contract.callables:
        outcomes[tool.label] = await probe_mock(tool, mock)
        step()
    return outcomes
