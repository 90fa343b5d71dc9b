"""Gives each caller a session of their own with one other server, and keeps it working."""

import asyncio
import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from ....schema.values import JsonObject
from ...handlers.invocation import Caller
from ...support import limits
from ...support.errors import upstream_error
from ...support.log import log
from ...support.scrubbing import private_message_of
from ...support.workers import cancel_and_wait
from ..http.account import Account
from ..http.credential import Credential
from ..settings import fill_url
from .declared import Command, McpUrl, Pin, name_for_files
from .failures import LostError
from .link import Transport
from .process import Process
from .session import Session
from .web import Web


@dataclass(eq=False)
class Seat:
    """One caller's place at the server."""

    caller: str
    settings: JsonObject | None = None
    """Those with which the session began."""
    session: Session | None = None
    preparing: asyncio.Task[Session | LostError] | None = None
    """The latest task that connects or lists. Its error is given again until `pause_until`."""
    pause_until: float = 0
    may_hang: bool = False
    """Whether a call has got no answer in time, since the server last listed its tools."""
    used_at: float = math.inf
    calls: int = 0


class Seats:
    def __init__(
        self,
        name: str,
        declared: Command | McpUrl,
        account: Account | None,
        settings: Callable[[], JsonObject],
    ) -> None:
        self.name, self.declared, self.account, self.settings = name, declared, account, settings
        self.first_seen: dict[str, Pin] = {}
        """For a tool that no lock file pins, what the server said of it first."""
        self.is_logged = True
        """False where the error itself reaches the operator."""
        self._is_modern = account is not None
        """The era to try first."""
        self._latest: Session | None = None
        self._seats: dict[Hashable, Seat] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        """Those of all links that have not ended."""

    def seat_of(self, caller: Caller) -> Seat:
        """Callers who have not signed in share a seat, unless they bring a token of their own."""
        mark = caller.marks.get(self.declared.caller_header or "", "")
        id = caller.id if caller.authenticated and not self.declared.shared else None
        key = asyncio.get_running_loop(), id, mark  # tests may call from several loops
        if key not in self._seats:
            self._make_room()
            self._seats[key] = Seat("anyone" if id is None else name_for_files(id))
        return self._seats[key]

    def _make_room(self) -> None:
        if len(self._seats) < self.declared.max_callers:
            return

        def last_use(key: Hashable) -> float:
            seat = self._seats[key]
            if seat.calls or (seat.preparing and not seat.preparing.done()):
                return math.inf
            return seat.used_at if seat.session and seat.session.is_open else -math.inf

        oldest = min(self._seats, key=last_use)
        if time.monotonic() - last_use(oldest) < limits.FORWARD_IDLE_SECONDS:
            log(problem=f"the upstream {self.name} has its max_callers, and none is idle")
            raise upstream_error("SERVER_UNAVAILABLE", "The other server has too many callers now.")
        if session := self._seats.pop(oldest).session:
            session.retire()

    async def session_at(self, seat: Seat, credential: Credential | None) -> Session:
        """An open session with a fresh list of tools. No call's end can stop the work on that."""
        session = seat.session
        if session and isinstance(web := session.link.transport, Web) and credential:
            web.credential = credential
        if session and seat.settings is not (settings := self.settings()):
            assert seat.settings is not None
            if self._start_of(seat.settings) != self._start_of(settings):  # a secret was replaced
                session.retire()
            seat.settings = settings
        if seat.preparing is None or seat.preparing.done():
            if session and session.is_open and session.is_fresh:
                return session
            if seat.preparing is None or time.monotonic() >= seat.pause_until:
                seat.preparing = asyncio.create_task(self._prepare(seat, credential))
        outcome = await asyncio.shield(seat.preparing)
        if isinstance(outcome, LostError):
            raise outcome.with_traceback(None)
        return outcome

    def _start_of(self, settings: JsonObject) -> object:
        return self.declared.carried(settings) if isinstance(self.declared, Command) else None

    async def _prepare(self, seat: Seat, credential: Credential | None) -> Session | LostError:
        if (session := seat.session) and session.is_open:
            try:
                await self._list_again(seat, session)
                return session
            except TimeoutError:
                self._log("it has stopped answering, so it is started again", session)
            except LostError as error:
                if session.is_open and error.status not in (400, 404):  # its state may be intact
                    self._log(error, session)
                    return error
            session.retire()
        return await self._connect(seat, credential)

    async def _list_again(self, seat: Seat, session: Session) -> None:
        """A server that is busy may take long. It counts as hung once a call has given up on it."""
        listing = asyncio.create_task(session.list_tools())
        try:
            while not (await asyncio.wait([listing], timeout=limits.FORWARD_PROBE_SECONDS))[0]:
                if seat.may_hang:
                    raise TimeoutError
            listing.result()
            seat.may_hang = False
        finally:
            listing.cancel()

    async def _connect(self, seat: Seat, credential: Credential | None) -> Session | LostError:
        """Try each era, a command that of 2025 first: many hang or exit on any other greeting."""
        seat.settings, seat.session, errors = self.settings(), None, dict[bool, LostError]()
        for is_modern in (self._is_modern, not self._is_modern):
            self._latest = session = Session(self._transport(seat, credential))
            self._tasks.add(session.link.task)
            session.link.task.add_done_callback(self._tasks.discard)
            try:
                async with asyncio.timeout(limits.FORWARD_START_SECONDS):
                    await session.greet(is_modern=is_modern)
                    await session.list_tools()
                seat.session, seat.may_hang, self._is_modern = session, False, is_modern
                session.link.task.add_done_callback(partial(self._log_end, session))
                return session
            except TimeoutError:
                late = f"it did not answer within {limits.FORWARD_START_SECONDS:g} seconds"
                errors = {False: LostError(self.with_last_words(late, session))}
                break
            except LostError as error:
                why = self.with_last_words(error, session)
                errors[is_modern] = LostError(why, status=error.status, wait_ms=error.wait_ms)
                if not session.is_open or error.status in (401, 403, 429):
                    errors = {False: errors[is_modern]}
                    break
            finally:
                if seat.session is not session:
                    session.link.close()
        self._log(failure := errors[False])  # most servers are of 2025, so that reason says most
        if failure.status != 401:  # which another credential may mend at once
            seat.pause_until = time.monotonic() + limits.FORWARD_PAUSE_SECONDS
        return failure

    def _transport(self, seat: Seat, credential: Credential | None) -> Transport:
        if isinstance(self.declared, Command):
            return Process(*self.declared.filled(self.settings(), seat.caller))
        assert self.account and credential
        return Web(fill_url(self.declared.url, self.settings()), self.account.pool, credential)

    def with_last_words(self, why: object, session: Session | None = None) -> str:
        """A reason, with the end of the output of this session's process, or of the latest one."""
        session = session or self._latest
        words = session.link.transport.last_words if session else ""
        return f"{why}; its output ends: {words}" if words else str(why)

    def _log_end(self, session: Session, _: object) -> None:
        if session.link.end != session.link.CLOSED:
            self._log(session.link.end, session)

    def _log(self, why: object, session: Session | None = None) -> None:
        reason = private_message_of(self.with_last_words(why, session) if session else why)
        if self.is_logged:
            log(problem=f"the upstream {self.name} failed: {reason}")

    async def close(self) -> None:
        loop = asyncio.get_running_loop()
        seats, self._seats = self._seats.values(), {}
        here = [each for each in seats if each.preparing and each.preparing.get_loop() is loop]
        await cancel_and_wait([each.preparing for each in here if each.preparing])
        for seat in here:
            if seat.session:
                seat.session.link.close()
        if tasks := [each for each in self._tasks if each.get_loop() is loop]:
            await asyncio.wait(tasks, timeout=limits.FORWARD_STOP_SECONDS)
