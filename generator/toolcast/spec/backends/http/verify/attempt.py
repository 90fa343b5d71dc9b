"""Tries one tool with one set of arguments."""

from dataclasses import dataclass, field, replace
from typing import Any

from .....runtime import Tool
from .....runtime.backends.denials import REFUSAL_FLAGS
from .....runtime.backends.http.operation import http_of
from .....runtime.contract.backends import USUAL
from .....schema.values import JsonObject, mapping
from ....findings import Finding, Harm, Section, Trial, some
from ...trials import why_no_record, why_unchecked
from . import inputs
from .admissions import admissions
from .calls import CALL_SECONDS, NOT_JSON, Called, Exchange, Runner
from .edited import with_list
from .lists import ListCheck, list_to_check
from .names import described, in_short
from .reading import GONE, Reading
from .values import Values
from .wrapping import wrapping_of

_ASK_LESS = "Take what the API refuses out of the request, or give the credentials the right to it."
_REFUSAL_EDITS = {
    "TIMEOUT": "Raise the tool's `timeout`.",
    "UPSTREAM_REFUSED": _ASK_LESS,
    "INVALID_ARGUMENT": "Add or correct the input that it asks for, or else delete the tool.",
    "SERVER_UNAVAILABLE": "Run verify again. If the API keeps failing, check `request`.",
}


@dataclass
class Attempt:
    runner: Runner
    tool: Tool
    arguments: JsonObject
    is_guess: bool
    trial: Trial = field(default_factory=Trial)
    results: list[Any] = field(default_factory=list)
    """What the tool gave, in which other tools may find their arguments."""
    first: Called = field(init=False)

    async def run(self) -> None:
        trial = self.trial
        called = await self.runner.call(self.tool, self.arguments)
        # Go on as if each refused input were mended, to find what lies behind it.
        for _ in range(inputs.PROBES):
            if not (mended := inputs.mend(self.tool, called, trial.findings)):
                break
            self.tool = mended
            called = await self.runner.call(self.tool, self.arguments)
        if self.is_guess:
            self.tool, called = await inputs.spare(self.runner, self.tool, called, trial)
            self.arguments = called.arguments
        trial.tried_with = _in_short(self.tool, self.arguments)
        self.first = called
        if called.is_refused:
            self._judge_refusal(called)
        else:
            await self._judge_answer(called)

    def _judge_refusal(self, called: Called) -> None:
        trial, status = self.trial, called.status or 0
        if found := inputs.refused(self.tool, called, is_guess=self.is_guess):
            trial.findings.append(found)
        elif called.is_unreached:
            reason = called.problem.removeprefix("no answer from the upstream: ")
            trial.why_not = why_unchecked(http_of(self.tool).upstream, reason)
            trial.is_unfinished = True
        elif called.code == "RESULT_TOO_LARGE":
            edit = "Have the API send less, with a parameter under `fixed` or with `paging`."
            trial.add(Harm.FAILS, called.reason, edit, ("http",))
        elif called.code == "UPSTREAM_BAD_ANSWER" and not status:
            edit = "No edit mends a broken answer. Check the API, and any proxy in front of it."
            trial.add(Harm.FAILS, called.reason, edit, ("http",))
        elif called.code == "FORBIDDEN" and not called.exchanges:
            trial.why_not = called.reason
        elif called.code == "FORBIDDEN":
            guess = ", or the guessed arguments" if self.is_guess and self.arguments else ""
            trial.why_not = f"The API refuses these credentials{guess} (status {status})."
        elif called.code == "TIMEOUT" and self.tool.timeout > CALL_SECONDS:
            trial.why_not = f"The API gave no whole answer within {CALL_SECONDS:g} seconds."
        elif self.is_guess and (status or called.code != "SERVER_UNAVAILABLE"):
            answer = f"status {status}" if status >= 300 else called.code
            trial.why_not = f"Guessed arguments got {answer}. Add an example that works."
            trial.needs = list(self.arguments)
        elif why := why_no_record(self.tool, self.arguments, called.code):
            trial.why_not = why
        elif not status and called.code == "SERVER_UNAVAILABLE":
            edit, name = "Check the API's URL, and that it is running.", http_of(self.tool).upstream
            at = ("upstream",) if name == USUAL else ("upstreams", name)
            trial.add(Harm.REFUSED, called.reason, edit, Section(at))
        else:
            edit = "Correct `request` or the example, or delete the tool if this API lacks it."
            edit = _REFUSAL_EDITS.get(called.code or "", edit)
            trial.add(Harm.REFUSED, called.reason, edit, ("http", "request"))
        if trial.findings:
            trial.why_not = None

    async def _judge_answer(self, called: Called) -> None:
        tool, trial, answer = self.tool, self.trial, called.answers[0]
        found = len(trial.findings)
        self.results = [called.result] if not called.error else []
        if answer.status == 202 and not called.error:
            trial.why_not = "The API is still preparing its answer (status 202). Run verify again."
        elif not called.error and (flag := _refusing_flag(answer)):
            trial.why_not = f"The API answered `{flag}: false`. Add an example that works."
        elif not tool.output:
            trial.findings += _without_output(tool, called)
        elif called.code == "UPSTREAM_BAD_ANSWER" and not answer.content.strip():
            what, edit = "The API's answer has no body.", "Delete `output`, or correct `request`."
            trial.add(Harm.FAILS, what, edit, ("output",))
        elif answer.body is NOT_JSON or _is_read_as_text(tool):
            trial.findings += _not_json(answer) if called.error else []
        else:
            await self._compare(called)
        new = trial.findings[found:]
        if called.error:
            edit = "Correct `output` to what the API sends."
            if called.code == "RESULT_TOO_LARGE":
                edit, new = "Add `paginate`, declare fewer fields, or raise `max_result_chars`.", []
            causes = [replace(each, harm=Harm.FAILS) for each in new]
            failure = Finding(Harm.FAILS, called.reason, edit, ("output",))
            trial.findings[found:] = causes or [failure, *trial.findings[found:]]

    async def _compare(self, called: Called) -> None:
        tool, trial, values = self.tool, self.trial, Values(self.tool)
        if wrapping := wrapping_of(tool, called.answers[-1]):
            trial.findings.append(wrapping.finding)
            if wrapping.is_list and tool.kind == "tool":  # once mended, it may need paging too
                mended = with_list(tool, wrapping.name, wrapping.source)
                await self._walk(mended, wrapping.name, Values(mended), called)
            return
        was_walked = bool(tool.paginate)
        if tool.paginate:
            await self._walk(tool, tool.paginate.items, values, called)
        else:
            values.compare(called.answers[-1], GONE if called.error else called.result)
            if items := list_to_check(tool, called):
                check = ListCheck(self.runner, tool, items, self.arguments)
                was_walked = not (await check.run(values, trial, called))[0].error
        found = values.findings()
        if any(each.harm is Harm.ROWS for each in found):  # no paging mends a misread list
            trial.findings = [each for each in trial.findings if each.at[:1] != ("http",)]
        trial.findings += found
        said = admissions(called.result)
        if said.refused:
            trial.add(Harm.VALUES, said.refused, _ASK_LESS, ("http",))
        if said.lost and not (trial.findings or was_walked):
            what = f"The result says that it is incomplete: {said.lost}"
            edit = "Declare what it names under `output`, or page the list with `paginate`."
            trial.add(Harm.ROWS, what, edit, ("output",))
        intended = (each for result in self.results for each in admissions(result).intended)
        trial.notes += [*dict.fromkeys(intended), *values.notes()]

    async def _walk(self, tool: Tool, items: str, values: Values, called: Called) -> None:
        check = ListCheck(self.runner, tool, items, self.arguments)
        calls = await check.run(values, self.trial, called)
        self.results = [each.result for each in calls if each.result]


def _in_short(tool: Tool, arguments: JsonObject) -> str:
    """The arguments, with those in the path first."""
    targets = http_of(tool).inputs
    names = sorted(arguments, key=lambda name: "path" not in targets.get(name, ())[:1])
    return in_short((name, arguments[name]) for name in names)


def _is_read_as_text(tool: Tool) -> bool:
    reading = Reading(tool)
    fields = reading.fields(reading.root).values()
    return bool(fields) and all(reading.is_whole(e) and e.is_only("string") for e in fields)


def _refusing_flag(answer: Exchange) -> str | None:
    """An output that shows such a flag passes a refusal on as a result, which proves nothing."""
    body = mapping(answer.body)
    return next((name for name in REFUSAL_FLAGS if body.get(name) is False), None)


def _content_for(answer: Exchange) -> str:
    is_binary = b"\0" in answer.content or "\ufffd" in answer.text
    return f"`content: {{{'file' if is_binary else 'text'}: {{untrusted: true}}}}`"


def _without_output(tool: Tool, called: Called) -> list[Finding]:
    answer = called.answers[0]
    if tool.content and called.code == "UPSTREAM_BAD_ANSWER":
        what = f"The API sends {answer.media_type or 'something'}, which `content` does not take."
        return [Finding(Harm.FAILS, what, f"Write {_content_for(answer)}.", ("content",))]
    if tool.content or tool.kind == "resource" or answer.body in (None, {}, []):
        return []
    body, edit = answer.body, "Add `output: {answer: {from: '@', untrusted: true}}`."
    sent = some(body, 8) if isinstance(body, dict) else described(body)
    if body is NOT_JSON:
        sent, edit = answer.media_type or "text", f"Add {_content_for(answer)}."
    return [Finding(Harm.ROWS, f"The result is only `success`, though the API sends {sent}.", edit)]


def _not_json(answer: Exchange) -> list[Finding]:
    what = f"The API answers with {answer.media_type or 'something'} that is not JSON."
    edit = f"Replace `output`, and any `paginate`, with {_content_for(answer)}."
    if answer.media_type == "text/html":
        edit = f"Check the API's URL. If a web page is what this should give: {edit}"
    return [Finding(Harm.FAILS, what, edit, ("output",))]
