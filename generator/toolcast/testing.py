"""For handler authors: an in-process client, and one ready test of the whole contract."""

import asyncio
import contextvars
import tempfile
import warnings
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from .rules.outcomes import run_probes, sender
from .rules.probes import valid_call
from .runtime import Caller, Contract, JsonObject
from .runtime.dispatch import Dispatcher
from .runtime.handlers import load_handlers
from .schema.values import dumps, loads

T = TypeVar("T")

# An example may name a record that an empty store lacks, but it must not end in one of these.
_FAULTS = {"INTERNAL_ERROR", "NOT_IMPLEMENTED", "INVALID_ARGUMENT", "FORBIDDEN"}
_FAULTS |= {"TIMEOUT", "RESULT_TOO_LARGE", "SERVER_UNAVAILABLE"}
_MADE_UP = "a call made up from its schema"


class CallError(Exception):
    """A tool answered with an error. `body` is the whole error object."""

    def __init__(self, body: JsonObject) -> None:
        super().__init__(f"{body['error']}: {body['message']}")
        self.code: str = body["error"]
        self.body = body


class Client:
    """Calls go through the real dispatch. Without `db`, the store is a new, temporary one.

    `call` and `error` work anywhere, and run async handlers on an event loop of the client's own.
    Use `call_async` where handlers must share the loop of an async test.
    """

    def __init__(
        self,
        contract: Contract,
        handlers: object | None = None,
        *,
        db: str | None = None,
        caller: Caller | None = None,
    ) -> None:
        handlers = load_handlers(contract) if handlers is None else handlers
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.db = db or str(Path(self._folder.name, "store.db"))
        self.dispatcher = Dispatcher(contract, handlers, db=self.db)
        self.caller: Caller | str = caller or self.dispatcher.local
        """Who calls: a Caller, or a bearer token for the handlers' verifier. Tests may set it."""
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._names = {tool.method: tool.name for tool in contract.tools}

    def call(self, tool: str, arguments: JsonObject | None = None, /, **more: Any) -> Any:
        """Call a tool by its published name or its handler's. An error raises CallError."""
        return self._run(self.call_async(tool, arguments, **more))

    async def call_async(
        self, tool: str, arguments: JsonObject | None = None, /, **more: Any
    ) -> Any:
        name = tool if tool in self.dispatcher.contract.by_name else self._names.get(tool, tool)
        sent = loads(dumps({**(arguments or {}), **more}))
        reply = await self.dispatcher.call(name, sent, self.caller)
        if (body := reply.body) is None:
            return reply.content
        if reply.error:
            raise CallError(body)
        return body

    def error(self, tool: str, arguments: JsonObject | None = None, /, **more: Any) -> JsonObject:
        """The error object of a call that should fail."""
        try:
            result = self.call(tool, arguments, **more)
        except CallError as error:
            return error.body
        raise AssertionError(f"{tool} succeeded with {result!r}")

    def close(self) -> None:
        _outside_any_loop(self._runner.close)
        self.dispatcher.close()
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        context = contextvars.copy_context()
        return _outside_any_loop(partial(self._runner.run, coroutine, context=context))


def _outside_any_loop(function: Callable[[], T]) -> T:
    """A thread can run only one event loop, so an async test needs another thread for ours."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function).result()
    return function()


def check_contract(client: Client) -> None:
    """Run every example in the spec and every probe against the handlers. Examples do write.

    A read-only tool with no example gets a call made up from its schema. A warning names the tools
    that never came to a result, so that nothing is known of theirs.
    """
    problems, untried = [], []
    for tool in client.dispatcher.contract.tools:
        calls = {f"example {n}": each.arguments for n, each in enumerate(tool.examples, 1)}
        if not calls and tool.read_only:
            calls = {_MADE_UP: valid_call(tool.input.shape, ()) or {}}
        succeeded = False
        for label, arguments in calls.items():
            try:
                client.call(tool.name, arguments)
                succeeded = True
            except CallError as error:
                if error.code in ({"INTERNAL_ERROR"} if label == _MADE_UP else _FAULTS):
                    problems.append(f"{tool.name}, {label}: {error}")
        untried += [] if succeeded else [tool.name]
        probing = run_probes(tool, tool.input.shape, sender(client.dispatcher))
        problems += [
            f"{tool.name} accepted {outcome.probe.sent}, against {outcome.constraint}"
            for outcome in client._run(probing)
            if outcome.probe and outcome.verdict == "accepted" and not outcome.probe.is_repairable
        ]
    if problems:
        raise AssertionError("\n".join(problems))
    if untried:
        advice = "Give each an example, and first store the records that it names."
        warnings.warn(f"No call of {', '.join(untried)} came to a result. {advice}", stacklevel=2)
