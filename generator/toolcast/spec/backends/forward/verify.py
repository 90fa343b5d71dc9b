"""The check of tools with `forward`: it compares the server's lists with the spec and the pin."""

import asyncio
import contextlib
import math
import os
from collections.abc import Callable
from dataclasses import replace

from ....runtime import JsonObject, Tool
from ....runtime.backends.forward import Forwarder
from ....runtime.backends.forward.declared import (
    Command,
    McpUrl,
    forward_of,
    forwarded_to,
    servers_of,
)
from ....runtime.backends.forward.failures import LostError
from ....runtime.calls.dispatch import Dispatcher
from ....runtime.contract.names import INCOMPLETE_FIELD, INVALID_FIELD
from ....runtime.handlers.invocation import Invocation
from ....runtime.handlers.reply import Reply
from ....runtime.store.unit_of_work import UnitOfWork
from ....runtime.support.errors import UpstreamError
from ....runtime.support.request_info import RequestInfo
from ....runtime.support.scrubbing import scrub, scrub_command
from ....runtime.support.secrets import mask
from ....runtime.wire.lists import LISTS
from ....runtime.wire.versions import SERVER_INFO_KEY
from ....schema.validation import Input
from ....schema.values import dumps, loads, map_strings, mapping, without_empty
from ...findings import Check, Difference, Harm, Server, Trial, some
from ..http.verify.check import why_no_account
from ..http.verify.names import in_short
from ..trials import reason_of, why_no_claims, why_no_record, why_unchecked
from .differences import differences
from .fit import misfits
from .lock import entries_of, read_lock

_LISTING = Tool(name="list", method="list", input=Input({}), parse=dict)
_NO_PIN = "No lock file pins its server. `toolcast import --forward --update` writes one."


class UnreachableError(Exception):
    """The server's lists could not be read. The text says why, and has no secret."""


class ServerCheck:
    def __init__(self, server: Server, name: str) -> None:
        self._server, self._name = server, name
        self._declared = declared = servers_of(server.contract)[name]
        self._tools = forwarded_to(name, server.contract.callables)
        self.planned = [
            tool for tool in self._tools if _is_callable(tool) and not why_no_claims(tool, server)
        ]
        self.differences: list[Difference] = []
        self.unlisted: dict[str, str] = {}
        """Why the resources or the prompts could not be listed."""
        settings = server.config.values
        if isinstance(declared, Command):
            self.target = scrub_command(declared.filled(settings, "anyone")[0])
        else:
            self.target = scrub(declared.base_url(settings))
        # Nothing here needs the store, or the user's handlers.
        tools = [replace(tool, rate_limit=None, confirm=None) for tool in self.planned]
        contract = replace(server.contract, tools=tools, resources=(), prompts=(), lines=())
        self._dispatcher = Dispatcher(contract, object(), db=server.db, config=server.config)
        self._dispatcher.app.known_secret = os.urandom(32)

    def describe(self, tool: Tool) -> str:
        return f"{forward_of(tool).target}, with its examples"

    async def run(self, step: Callable[[], None]) -> dict[str, Trial]:
        try:
            trials = self._compare(await self._list())
            for tool in self.planned:
                await self._try_examples(tool, trials[tool.label])
                step()
            return trials
        except UnreachableError as error:
            why = why_unchecked(self._name, error)
            return {tool.label: Trial(why_not=why, is_unfinished=True) for tool in self._tools}
        finally:
            await self._dispatcher.shut_down()

    async def fetch(self) -> JsonObject:
        """What the server lists, as a lock file keeps it. Raises UnreachableError."""
        try:
            return await self._list()
        finally:
            await self._dispatcher.shut_down()

    async def _list(self) -> JsonObject:
        server, declared = self._server, self._declared
        if isinstance(declared, McpUrl) and (why := why_no_account(declared, server)):
            raise UnreachableError(why)
        seats = await self._dispatcher.app.backends.get(Forwarder).seats(self._name)
        seats.is_logged = False
        work, listed = UnitOfWork(None, False, False, 0), JsonObject()
        call = Invocation(_LISTING, {}, server.caller, "in-process", RequestInfo(), None, work)
        try:
            async with asyncio.timeout(server.timeout):
                credential = (
                    await seats.account.credential(call, math.inf) if seats.account else None
                )
                session = await seats.session_at(seats.seat_of(server.caller), credential)
                for member in LISTS:
                    try:
                        listed[member] = await session.entries(member)
                    except LostError as error:
                        if member == "tools" or not session.is_open:
                            raise
                        self.unlisted[member] = scrub(str(error))
        except (LostError, UpstreamError) as error:
            raise UnreachableError(scrub(str(error))) from None
        except TimeoutError:
            late = f"it did not answer within {server.timeout:g} seconds"
            raise UnreachableError(scrub(seats.with_last_words(late))) from None
        greeting = session.greeting
        info = greeting.get("serverInfo") or mapping(greeting.get("_meta")).get(SERVER_INFO_KEY)
        about = {"server": mapping(info), "instructions": str(greeting.get("instructions") or "")}
        # A server may list its settings, and the lock file gets committed.
        masked = map_strings(without_empty(about) | listed, mask)
        return mapping(loads(dumps(masked), exact=False))

    def _compare(self, listed: JsonObject) -> dict[str, Trial]:
        project = self._server.project
        locked = read_lock(project).get(self._name) if project else None
        pinned, entries, trials = locked.entries if locked else {}, entries_of(listed), {}
        self.differences = (
            list(differences(self._name, locked.listed, listed, self._tools)) if locked else []
        )
        for tool in self._tools:
            key = tool.kind, forward_of(tool).target
            trials[tool.label] = trial = Trial(notes=[] if locked else [_NO_PIN])
            unlisted = (why for name, why in self.unlisted.items() if name.startswith(tool.kind))
            if why := next(unlisted, None):
                trial.why_not, trial.is_unfinished = f"Its list cannot be read: {why}", True
            elif tool.kind == "resource" and key not in entries and key not in pinned:
                trial.why_not = "The server does not list its URI."
            else:
                found = misfits(tool, entries.get(key), pinned.get(key))
                trial.findings += [replace(each, what=_as_sentence(each.what)) for each in found]
                if _is_callable(tool) and (why := why_no_claims(tool, self._server)):
                    trial.notes.append(f"Its examples were not called. {why}")
        return trials

    async def _try_examples(self, tool: Tool, trial: Trial) -> None:
        """As with an API, the tool is not tried if no example comes to an answer to judge."""
        reasons = []
        for number, example in enumerate(() if trial.findings else tool.examples):
            reply = await self._dispatcher.call(tool.name, example.arguments, self._server.caller)
            at = ("examples", number)
            if why := _why_no_verdict(tool, example.arguments, reply):
                reasons.append(why)
                trial.is_unfinished |= reply.error == "RATE_LIMITED"
            elif reply.error == "UPSTREAM_BAD_ANSWER" and tool.output:
                edit = "Correct `output` to what the server sends."
                trial.add(Harm.FAILS, reason_of(reply.body), edit, ("output",))
            elif reply.error:
                edit = "Correct the example, or the tool."
                trial.add(Harm.REFUSED, reason_of(reply.body), edit, at)
            elif loss := _loss_in(reply):
                trial.add(Harm.VALUES, loss, "Declare it in `output` or `content`.", at)
            if trial.findings:
                trial.tried_with = in_short(example.arguments.items())
                return
        if len(reasons) == len(tool.examples):
            trial.why_not = reasons[0]


def server_checks(server: Server) -> list[Check]:
    used = {tool.forward.upstream for tool in server.contract.callables if tool.forward}
    return [ServerCheck(server, name) for name in servers_of(server.contract) if name in used]


def _is_callable(tool: Tool) -> bool:
    return tool.kind == "tool" and tool.read_only and bool(tool.examples)


def _as_sentence(clause: str) -> str:
    """A clause that starts with an argument's name keeps its case."""
    return f"T{clause[1:]}." if clause.startswith("the ") else f"{clause}."


def _why_no_verdict(tool: Tool, arguments: JsonObject, reply: Reply) -> str | None:
    if reply.error in ("FORBIDDEN", "RATE_LIMITED"):
        return reason_of(reply.body)
    return why_no_record(tool, arguments, reply.error)


def _loss_in(reply: Reply) -> str | None:
    """Notes are in the result if it has room for them, and otherwise in a last block."""
    notes, last = mapping(reply.body), reply.content[-1]
    if "_meta" not in last and last is not reply.content[0]:
        with contextlib.suppress(ValueError):
            notes |= mapping(loads(last.get("text", "")))
    invalid = notes.get(INVALID_FIELD)
    return notes.get(INCOMPLETE_FIELD) or (invalid and f"It leaves out {some(invalid)}.")
