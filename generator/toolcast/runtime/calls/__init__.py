"""The steps of a call, one in each file. A tool gets only those that apply to it.

A check is a module with `check(call)`. It may raise a Refusal at once, on the event loop, before
the call takes up any room. If it needs time it returns an awaitable, and the call goes on after it.

A stage is a module with `async run(call, proceed)`. It wraps the rest of a call, within its
timeout, and returns `await proceed(call)`, returns a reply without it, or raises a Refusal.
The same code serves plain and async handlers. For a plain one it runs on the handler's thread,
with no event loop. So it may await only `proceed` and the methods of `call`, and anything that it
shares between calls must be safe to use from several threads. The exceptions are the stages before
`thread`, which always run on the loop.
"""

import importlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import TypeAlias

from ..app.app import App
from ..contract.tool import Tool
from . import execute
from .call import Call, NextStage

Steps: TypeAlias = Mapping[str, Callable[[Tool, App], object]]
"""Modules in the order in which they run, each with when it applies. It is imported only then."""

CHECKS: Steps = {
    "scopes": lambda tool, app: tool.scopes,
    "arguments": lambda tool, app: True,
}
STAGES: Steps = {
    "around": lambda tool, app: app.around_call,
    "wait": lambda tool, app: tool.wait and app.watcher,
    "thread": lambda tool, app: app.starts_on_loop(tool) and not app.handlers[tool.method].is_async,
    "pages": lambda tool, app: tool.paginate,
    "content": lambda tool, app: tool.content and tool.kind == "tool",
    "resource": lambda tool, app: tool.kind == "resource",
    "prompt": lambda tool, app: tool.kind == "prompt",
    "replay": lambda tool, app: tool.idempotency and app.store,
    "write_back": lambda tool, app: (
        not tool.read_only or (tool.kind == "tool" and app.contract.gives_untrusted_text)
    ),
    "questions": lambda tool, app: tool.has_questions,
    "rate_limit": lambda tool, app: tool.rate_limit and app.store,
    "erasing": lambda tool, app: tool.hint("destructiveHint") and app.store,
}


@dataclass(frozen=True)
class Chain:
    checks: Sequence[Callable[[Call], Awaitable[None] | None]]
    run: NextStage


def compose(tool: Tool, app: App) -> Chain:
    def modules(steps: Steps) -> list[ModuleType]:
        names = (name for name, applies in steps.items() if applies(tool, app))
        return [
            importlib.import_module(
                f".{'render' if name in ('content', 'resource', 'prompt') else 'steps'}.{name}",
                __name__,
            )
            for name in names
        ]

    run: NextStage = execute.run
    for stage in reversed(modules(STAGES)):
        run = partial(stage.run, proceed=run)
    return Chain([each.check for each in modules(CHECKS)], run)
