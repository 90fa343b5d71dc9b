"""Finds the inputs that a spec requires, although the API does not need them.

A document may mark every input as required. An agent must then send values that the API refuses.
"""

from dataclasses import dataclass

from .....runtime import Tool
from .....runtime.backends.http.operation import http_of
from ....findings import Finding, Harm, Trial
from .arguments import made_up_inputs
from .calls import Called, Caller
from .edited import with_optional
from .inputs import PROBES, is_bad_request, mentioned, refused

_ON_PURPOSE = 2
"""So many texts may be required on purpose, as a search's filter is, and be hard to guess."""


@dataclass(frozen=True)
class Spared:
    """A call that worked without some required inputs, after one with them was refused."""

    tool: Tool
    called: Called
    needless: list[str]
    refusal: Called

    def add_to(self, trial: Trial) -> None:
        fields, names = self.tool.input.shape.properties, ", ".join(self.needless)
        are_texts = all(fields[name].is_only("string") for name in self.needless)
        if are_texts and len(self.needless) <= _ON_PURPOSE:
            trial.notes.append(
                f"The API does not need {names}, and refused a guess, so the call went without. "
                "Add `optional: true`, or an example that works."
            )
            return
        what = "The API refuses a call with all required inputs, and takes one with fewer."
        edit = f"Add `optional: true` to the inputs that it does not need: {names}."
        trial.findings.append(Finding(Harm.INPUT, what + self.refusal.quote(), edit, ("input",)))


async def spare(caller: Caller, tool: Tool, refusal: Called) -> Spared | None:
    """Repeat a refused guess without its made-up values, but for those that the API asks for."""
    made_up = [name for name in made_up_inputs(tool) if name in refusal.arguments]
    needless = [name for name in made_up if name in http_of(tool).inputs]
    if not (needless and is_bad_request(refusal)):
        return None
    if any(refused(tool, refusal, is_guess=True)):  # the refusal has a surer cause
        return None
    loose = with_optional(tool, made_up)
    needed = {name: value for name, value in refusal.arguments.items() if name not in made_up}
    for _ in range(PROBES):
        called = await caller.call(loose, needed)
        if not called.is_refused:
            return Spared(loose, called, needless, refusal)
        missed = mentioned(tool, called, needless) if is_bad_request(called) else []
        if not missed or len(missed) == len(needless):
            break
        needed = needed | {name: refusal.arguments[name] for name in missed}
        needless = [name for name in needless if name not in missed]
    return None
