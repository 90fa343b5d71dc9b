"""A client that calls a server's tools in the test's own process."""

import asyncio
import contextvars
import tempfile
from collections.abc import Callable, Collection, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from ..runtime import Caller, Contract, JsonObject, Tool
from ..runtime.app.catalogue import Selection
from ..runtime.app.config import Config
from ..runtime.app.resources import find_resource
from ..runtime.backends.forward import Forwarder
from ..runtime.backends.http import Requests
from ..runtime.backends.http.account import Account
from ..runtime.backends.python.loading import load_handlers
from ..runtime.calls.dispatch import Dispatcher, unwrapped
from ..runtime.calls.render.errors import error_reply
from ..runtime.calls.render.showing.results import spelt_result
from ..runtime.handlers.reply import Reply
from ..runtime.protocol.reading import arguments_from_text
from ..runtime.support.errors import Refusal
from ..runtime.support.request_info import RequestInfo
from ..runtime.support.workers import running_loop
from ..schema.values import dumps, loads
from . import stand_ins
from .stand_ins import StandIn

T = TypeVar("T")


class CallError(Exception):
    """A call ended with an error. `code` is its code, and `body` the whole error object."""

    def __init__(self, body: JsonObject) -> None:
        super().__init__(f"{body['error']}: {body['message']}")
        self.code: str = body["error"]
        self.body = body


class Client:
    """Calls a server's tools in this process, with the same checks as a running server.

        with Client(CONTRACT) as client:
            note = client.call("add_note", text="Buy milk")
            assert client.error("get_note", id=999)["error"] == "NOT_FOUND"

    - `contract`: the generated package's `CONTRACT`.
    - `handlers`: the handlers object. By default, the spec's `server.handlers` makes it.
    - `db`: the store, as a path or URL. By default it is a new, temporary one.
    - `caller`: who makes the calls. By default it is "local", who has every scope.
    - `config`: the values of the spec's settings. They are never read from the environment.
    - `upstream`: a stand-in for the spec's API. It is either another base URL, or a function that
      takes an `httpx2.Request` and returns an `httpx2.Response`. For several upstreams, give one
      for all, or a dict by name. No token is fetched for a stand-in: it gets
      `token-of-the-server`, or with `exchange` one such as `token-of-ada`. For an MCP server
      that is a `command`, it is another command, as a list. For a database, it is another one.
    - `headers`: what the caller brings for `caller_header`, and the `Authorization` to exchange.
      With these or a `caller`, upstreams see a call as one over HTTP.
    - `answers`: what the user answers, by the question's key: the filled-in form, True for yes or
      False for no. The key of a tool's `confirm` is "confirm", and that of another server's
      question is "forward". Without `answers`, this is a client that cannot ask its user.
    - `toolsets`: the toolsets to serve. Unlike on a real server, all are on by default.
    - `read_only`: serve only the tools that change nothing.
    - `search`: add the tools of `--search`.
    - `schema_profile`: take arguments as a server with this `--schema-profile` does.

    `call`, `error`, `read` and `prompt` work in both plain and async tests, and run async handlers
    on the client's own event loop. If the handlers must share the loop of an async test, use
    `call_async`, and open the client with `async with` if they have a lifespan.
    """

    def __init__(
        self,
        contract: Contract,
        handlers: object | None = None,
        *,
        db: str | None = None,
        caller: Caller | None = None,
        config: Mapping[str, Any] = {},
        upstream: StandIn | Mapping[str, StandIn] | None = None,
        headers: Mapping[str, str] = {},
        answers: Mapping[str, JsonObject | bool] | None = None,
        toolsets: Collection[str] = ("all",),
        read_only: bool = False,
        search: bool = False,
        schema_profile: str | None = None,
    ) -> None:
        standing_in = stand_ins.by_name(contract, upstream)
        contract = stand_ins.with_addresses(contract, standing_in)
        settings = Config(contract, config)
        for name, each in contract.all_upstreams.items():
            if each.needs_store(settings.values) and not (db or name in standing_in):
                raise ValueError(
                    f"the upstream {name} may replace its refresh token, which a temporary store "
                    "would lose. Give the Client `db`, or an `upstream` to stand in"
                )
        handlers = load_handlers(contract, settings.typed) if handlers is None else handlers
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.db = db or str(Path(self._folder.name, "store.db"))
        """The store's path or URL, with which another Client can open the same store."""
        self.dispatcher = Dispatcher(
            contract,
            handlers,
            db=self.db,
            config=settings,
            selection=Selection(toolsets, read_only, schema_profile=schema_profile, search=search),
        )
        self.answers = answers
        """A test may change this between calls."""
        self.questions: list[str] = []
        """The message of each question that has been asked."""
        self.headers = headers
        """A test may change these between calls."""
        self._stood_in = set(standing_in)
        stand_ins.put_in_place(self._all_accounts, standing_in)
        self._is_closed = False
        self.caller: Caller | str = caller or self.dispatcher.local
        """A Caller, or a bearer token for the handlers to verify. A test may change it."""
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        served = (*contract.tools, *self.dispatcher.contract.own_tools)
        self._names = {tool.method: tool.name for tool in served}

    @property
    def _accounts(self) -> dict[str, Account]:
        """The server's account at each API, by the upstream's name."""
        backends = self.dispatcher.app.backends
        return backends.get(Requests).accounts if self.dispatcher.contract.all_upstreams else {}

    @property
    def _all_accounts(self) -> dict[str, Account]:
        """The accounts at APIs, and at the MCP servers that are reached by a URL."""
        return self._accounts | self._forwarder.accounts

    @property
    def _forwarder(self) -> Forwarder:
        return self.dispatcher.app.backends.get(Forwarder)

    def call(self, tool: str, arguments: JsonObject | None = None, /, **more: Any) -> Any:
        """Call a tool by its published name, or by the name of its handler's method.

        Give the arguments as a dict, as keywords, or both. It returns the tool's output, with any
        content blocks under "content". For a tool that returns only content, it returns the list of
        blocks. An error raises CallError. A tool with `job` answers as a job.
        """
        return self._run(self.call_async(tool, arguments, **more))

    async def call_async(
        self, tool: str, arguments: JsonObject | None = None, /, **more: Any
    ) -> Any:
        """Like `call`, but async handlers run on the current event loop."""
        contract = self.dispatcher.contract
        name = tool if tool in contract.by_name else self._names.get(tool, tool)
        name, sent = unwrapped(contract, name, {**(arguments or {}), **more})
        reply = await self._reply(name, sent or {}, RequestInfo(takes_jobs=True))
        called = contract.by_name[name]
        # A test gets content as a model does, and fields as the handler gave them.
        reply = spelt_result(called, reply, contract.budget(called), only_blocks=True)
        return reply.content if reply.encoded_body is None else reply.as_one_object()

    def read(self, uri: str) -> JsonObject:
        """Read a resource. It returns a dict of `uri`, `mimeType`, and `text` or `blob`."""
        contract = self.dispatcher.contract
        try:
            resource, texts = find_resource(contract.resources, uri)
        except Refusal as refusal:
            raise CallError(error_reply(contract, "resource", refusal).as_one_object()) from None
        values = arguments_from_text(resource, texts)
        return self._run(self._reply(resource, values, RequestInfo(uri=uri))).content[0]

    def prompt(
        self, name: str, arguments: JsonObject | None = None, /, **more: Any
    ) -> list[JsonObject]:
        """Get a prompt's messages, by its published name or its key in the spec."""
        for prompt in self.dispatcher.contract.prompts:
            if name == prompt.name or f"prompt_{name}" == prompt.method:
                values = arguments_from_text(prompt, {**(arguments or {}), **more})
                return self._run(self._reply(prompt, values)).content
        raise LookupError(f"no prompt is named {name}")

    async def _reply(
        self, target: str | Tool, arguments: JsonObject, request_info: RequestInfo | None = None
    ) -> Reply:
        ask = None if self.answers is None else self._answer
        sent = loads(dumps(arguments))
        reply = await self.dispatcher.call(target, sent, await self._who(), request_info, ask)
        for account in self._all_accounts.values():  # the loop stops between calls
            await account.settle()
        if reply.error:
            raise CallError(reply.as_one_object())
        return reply

    async def _who(self) -> Caller | str:
        """The caller, with what the HTTP transport would have found in their request."""
        dispatcher, caller = self.dispatcher, self.caller
        is_local = caller is dispatcher.local and not self.headers
        if is_local or not dispatcher.contract.caller_headers:
            return caller
        await dispatcher.open()
        headers = {name.lower(): text for name, text in self.headers.items()}
        if isinstance(token := caller, str):
            headers["authorization"] = token
            try:
                caller = await dispatcher.identify(token)
            except Refusal:
                return token  # so that the call gives the error
        assert isinstance(caller, Caller)
        return await dispatcher.app.with_credentials(caller, headers)

    async def _answer(self, key: str, params: JsonObject) -> JsonObject | None:
        self.questions.append(params["message"])
        key = key.partition(".")[0]  # a job makes each of its questions' keys unique
        if (answer := (self.answers or {}).get(key)) is None:
            return None
        if answer is False:
            return {"action": "decline"}
        return {"action": "accept", "content": {} if answer is True else loads(dumps(answer))}

    def error(self, tool: str, arguments: JsonObject | None = None, /, **more: Any) -> JsonObject:
        """Make a call that should fail, and return its error object. It takes what `call` does."""
        try:
            result = self.call(tool, arguments, **more)
        except CallError as error:
            return error.body
        raise AssertionError(f"{tool} succeeded with {result!r}")

    def close(self) -> None:
        """Stop the handlers and delete the temporary store. Leaving a `with` block does this."""
        was_closed, self._is_closed = self._is_closed, True
        try:
            if not was_closed:
                self._run(self.dispatcher.shut_down())
        finally:
            _outside_any_loop(self._runner.close)
            self.dispatcher.close()
            self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        await self.dispatcher.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        with self:
            await self.dispatcher.shut_down()

    def _run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        context = contextvars.copy_context()
        return _outside_any_loop(partial(self._runner.run, coroutine, context=context))


def _outside_any_loop(function: Callable[[], T]) -> T:
    """A thread can run only one event loop, so an async test needs another thread for ours."""
    if running_loop():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function).result()
    return function()
