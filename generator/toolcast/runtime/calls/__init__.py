"""The steps of a call, one in each file. A tool gets only those that apply to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from ..app import App
from ..contract import Tool
from ..reply import Reply
from . import arguments, execute, paging, rate_limit, replay, scopes
from .call import Call, Proceed


class Check(Protocol):
    """A module that may refuse a call at once, on the event loop, before it takes up any room."""

    def applies(self, tool: Tool, app: App) -> bool: ...

    def check(self, call: Call) -> None:
        """Raise a Refusal to end the call."""


class Stage(Protocol):
    """A module that wraps the rest of a call, within its timeout.

    The same code serves plain and async handlers. For a plain one it runs on the handler's thread,
    with no event loop. So it may await only `proceed` and the methods of `call`, and anything that
    it shares between calls must be safe to use from several threads.
    """

    def applies(self, tool: Tool, app: App) -> bool: ...

    async def run(self, call: Call, proceed: Proceed) -> Reply:
        """Return `await proceed(call)`, return a reply without it, or raise a Refusal."""


CHECKS: list[Check] = [scopes, arguments]
STAGES: list[Stage] = [paging, replay, rate_limit]


@dataclass(frozen=True)
class Chain:
    checks: Sequence[Callable[[Call], None]]
    run: Proceed


def compose(tool: Tool, app: App) -> Chain:
    run: Proceed = execute.run
    for stage in reversed(STAGES):
        if stage.applies(tool, app):
            run = partial(stage.run, proceed=run)
    return Chain([each.check for each in CHECKS if each.applies(tool, app)], run)
