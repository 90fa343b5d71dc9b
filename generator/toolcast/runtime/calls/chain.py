"""Joins the steps that a tool needs, its back end and its renderer into one function."""

import importlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import NamedTuple, TypeAlias

from ..app.app import App
from ..backends.backend import Backend
from ..contract.tool import Tool
from ..handlers.reply import Reply
from .call import Call, NextStage
from .render.outcome import Outcome

Check: TypeAlias = Callable[[Call], Awaitable[None] | None]
Steps: TypeAlias = Mapping[str, Callable[[Tool, App], object]]
"""Modules in the order in which they run, each with when it applies. It is imported only then."""

CHECKS: Steps = {
    "steps.scopes": lambda tool, app: tool.scopes,
    "steps.arguments": lambda tool, app: True,
    "steps.claims": lambda tool, app: tool.claims and app.config,  # a mock has no use for them
    "steps.prepare": lambda tool, app: app.keeps_tokens and not tool.read_only,
}
STAGES: Steps = {
    "steps.around": lambda tool, app: app.around_call,
    "steps.wait": lambda tool, app: tool.wait and app.store,
    "steps.thread": lambda tool, app: (
        app.starts_on_loop(tool) and app.backends.of(tool).blocks(tool)
    ),
    "steps.paging": lambda tool, app: tool.paginate,
    "steps.replay": lambda tool, app: tool.idempotency and app.store,
    "steps.write_back": lambda tool, app: (
        not tool.read_only or (tool.kind == "tool" and app.catalogue.declared.gives_untrusted_text)
    ),
    "steps.questions": lambda tool, app: tool.has_questions,
    "steps.rate_limit": lambda tool, app: tool.rate_limit and app.store,
    "steps.erasing": lambda tool, app: tool.hint("destructiveHint") and app.store,
    "steps.job": lambda tool, app: tool.job and app.store,
    "execute": lambda tool, app: True,
    "steps.answers": lambda tool, app: tool.ask,
}


class Chain(NamedTuple):
    tool: Tool
    backend: Backend
    checks: Sequence[Check]
    run: NextStage


def compose(tool: Tool, app: App, ending: NextStage | None = None) -> Chain:
    """`ending` takes the place of the back end, for a tool of toolcast's own."""

    def modules(steps: Steps) -> list[ModuleType]:
        return [_module(name) for name, applies in steps.items() if applies(tool, app)]

    run = ending or _ending(tool)
    for stage in reversed(modules(STAGES)):
        run = partial(stage.run, proceed=run)
    return Chain(tool, app.backends.of(tool), [each.check for each in modules(CHECKS)], run)


def _ending(tool: Tool) -> NextStage:
    """What runs the back end and renders its result."""
    if tool.paginate:
        from . import pages

        return pages.run
    has_content = tool.kind == "tool" and tool.content
    name = "content" if has_content else "results" if tool.kind == "tool" else tool.kind
    renderer = _module(f"render.{name}")
    render: Callable[[Outcome], Reply] = renderer.render

    async def run(call: Call) -> Reply:
        outcome = await call.run_backend()
        is_slow = has_content and renderer.is_slow(outcome)
        return await call.blocking(render, outcome) if is_slow else render(outcome)

    return run


def _module(name: str) -> ModuleType:
    return importlib.import_module(f".{name}", __package__)
