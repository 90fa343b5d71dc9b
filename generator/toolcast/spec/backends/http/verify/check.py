"""Goes round an API's `read` tools, until the results lead to no new arguments."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from .....runtime import Tool
from .....runtime.backends.backend import Setup
from .....runtime.backends.http import accounts_for
from .....runtime.backends.http.account import Account
from .....runtime.backends.http.api import Api
from .....runtime.backends.http.operation import http_of
from .....runtime.backends.http.request import READS
from .....runtime.store.unit_of_work import LazyStore
from .....runtime.support.scrubbing import scrub
from .....schema.values import JsonObject
from ....borrowing import why_no_refresh_token
from ....findings import Check, Difference, Harm, Server, Trial
from ...trials import why_no_claims
from ..reads import sign_of_change
from .arguments import Known, has_substance, made_up_inputs
from .attempt import Attempt
from .calls import Runner, StopError, ToolLimitError
from .inputs import try_optional

_GUESSES_PER_ROUND = 3
_REFUSALS = 8
"""How many of one tool's guesses the API may refuse."""
_SEARCH_REQUESTS = 1_000
"""How many requests a run may spend on further IDs, for the tools whose answers were empty."""
_EMPTY = "Its answers were empty, so nothing was compared. Add data, or an example that finds some."
_SILENCES = 3
"""After this many calls in a row with no answer, the API is taken to be down."""


@dataclass
class _Progress:
    """How far one tool has come."""

    tool: Tool
    tried: list[JsonObject] = field(default_factory=list)
    refusals: int = 0
    best: Attempt | None = None
    stopped: str | None = None
    """Why it may not be called again."""

    @property
    def is_settled(self) -> bool:
        return bool(self.stopped or (self.best and _worth(self.best) > 1))

    def add(self, attempt: Attempt) -> None:
        self.refusals += not _worth(attempt)
        best = self.best
        if best and _worth(best) > 1:  # one more example
            known = {(each.at, each.edit) for each in best.trial.findings}
            found = attempt.trial.findings
            best.trial.findings += [each for each in found if (each.at, each.edit) not in known]
            best.trial.is_unfinished |= attempt.trial.is_unfinished
        elif best is None or _worth(attempt) > _worth(best) or attempt.trial.is_unfinished:
            self.best = attempt


class ApiCheck:
    def __init__(
        self, server: Server, name: str, account: Account, working: Mapping[str, JsonObject] = {}
    ) -> None:
        """It tries the tools of the upstream `name`. `working` has arguments known to work."""
        self._runner = Runner(server, account)
        self._working = working
        self._known = Known()
        self.differences: list[Difference] = []
        self._silences_left = _SILENCES
        self._search_left = _SEARCH_REQUESTS
        self.target = scrub(account.pool.url)
        tools = [t for t in server.contract.callables if t.http and t.http.upstream == name]
        self._held_back = {
            tool.label: Trial(why_not=why)
            for tool in tools
            if (why := _why_never_called(tool, not account.pool.is_stood_in))
            or (why := _what_is_lacking(tool, server, account))
        }
        self.planned = [tool for tool in tools if tool.label not in self._held_back]

    def describe(self, tool: Tool) -> str:
        return f"{http_of(tool).method} {http_of(tool).path}"

    async def run(self, step: Callable[[], None] = lambda: None) -> dict[str, Trial]:
        # A short path lists what a longer one needs.
        tools = sorted(self.planned, key=lambda tool: self.describe(tool).count("{"))
        progress, stopped = [_Progress(tool) for tool in tools], None
        try:
            await self._go_round(progress, step)
        except StopError as error:
            stopped = str(error)
        finally:
            await self._runner.close()
        return self._held_back | {each.tool.label: self._trial(each, stopped) for each in progress}

    async def _go_round(self, progress: list[_Progress], step: Callable[[], None]) -> None:
        for each in progress:
            for example in each.tool.examples:
                await self._try(each, example.arguments, is_guess=False)
            if not each.tool.examples and each.tool.label in self._working:
                await self._try(each, self._working[each.tool.label], is_guess=True)
            await self._guess(each)
            step()
        while any([await self._guess(each) for each in progress]):
            pass
        for attempt in (each.best for each in progress):
            if attempt and not attempt.first.error:
                with suppress(ToolLimitError):
                    found = await try_optional(self._runner, attempt.tool, attempt.arguments)
                    attempt.trial.findings += found

    async def _guess(self, progress: _Progress) -> bool:
        """Try a few new guesses. False if there was none, or no need for one."""
        before = len(progress.tried)
        for arguments in self._known.guesses(progress.tool) if self._may_guess(progress) else ():
            if not self._may_guess(progress) or len(progress.tried) - before >= _GUESSES_PER_ROUND:
                break
            if arguments not in progress.tried:
                await self._try(progress, arguments, bool(arguments))
        return len(progress.tried) > before

    def _may_guess(self, progress: _Progress) -> bool:
        if progress.is_settled or progress.refusals >= len(progress.tool.examples) + _REFUSALS:
            return False
        return len(progress.tried) < _REFUSALS or self._search_left > 0

    async def _try(self, progress: _Progress, arguments: JsonObject, is_guess: bool) -> None:
        attempt = Attempt(self._runner, progress.tool, arguments, is_guess)
        before = self._runner.requests
        progress.tried.append(arguments)
        try:
            await attempt.run()
        except ToolLimitError as error:
            progress.stopped = str(error)
            return
        progress.add(attempt)
        if len(progress.tried) > _REFUSALS:
            self._search_left -= self._runner.requests - before
        for result in attempt.results[:2] + attempt.results[2:][-1:]:
            self._known.learn(progress.tool, attempt.arguments, result)
        if attempt.first.exchanges:
            self._silences_left = _SILENCES
        elif attempt.first.code in ("SERVER_UNAVAILABLE", "TIMEOUT"):
            progress.stopped = "The API did not answer."  # another guess would take as long
            self._silences_left -= 1
            if not self._silences_left:
                why = attempt.trial.why_not if attempt.first.is_unreached else None
                raise StopError(why or "The API did not answer the calls before it.")

    def _trial(self, progress: _Progress, stopped: str | None) -> Trial:
        if progress.best is None:
            if why := progress.stopped or stopped:
                return Trial(why_not=why, is_unfinished=True)
            why = "No result had a value for these inputs. Add an example that has one."
            return Trial(why_not=why, needs=self._known.unknown(progress.tool))
        if _worth(progress.best) == 1 and not progress.best.trial.findings:
            needs = [n for n in made_up_inputs(progress.tool) if n in progress.best.arguments]
            return Trial(why_not=_EMPTY, needs=needs, notes=progress.best.trial.notes)
        return progress.best.trial


def api_checks(server: Server) -> list[Check]:
    """One for each API. Tokens go in the server's own store, as a provider may replace them."""
    contract = server.contract
    if not any(tool.http for tool in contract.callables):
        return []
    store = LazyStore(server.db, contract.name, None)
    accounts = accounts_for(Setup(contract, server.config, store.open))
    return [ApiCheck(server, name, account) for name, account in accounts.items()]


def _what_is_lacking(tool: Tool, server: Server, account: Account) -> str | None:
    """Why the tool cannot be called as the run's caller."""
    if why := why_no_claims(tool, server):
        return why
    return None if account.pool.is_stood_in else why_no_account(account.api, server)


def why_no_account(api: Api, server: Server) -> str | None:
    """Why the run's caller has no credential for an upstream."""
    sent = server.caller.credentials
    if not api.auth:
        return None
    if api.needs_store(server.config.values) and (why := why_no_refresh_token(server.db)):
        return why
    header, has_own = api.auth.caller_header, api.auth.left_out or api.basic
    if header and (not has_own if sent is None else header not in sent):
        written = "Authorization: Bearer ..." if header == "authorization" else f"{header}: ..."
        return f"It acts as its caller. Give a caller's token with --header '{written}'."
    return None


def _why_never_called(tool: Tool, is_real: bool) -> str | None:
    if not tool.read_only:
        return "It is not a `read`, so verify never calls it."
    http = http_of(tool)
    if not is_real or tool.examples or http.method not in READS:
        return None
    # A spec may well call every GET a read, `logout` too.
    sign = sign_of_change(f"{http.method} {http.path}", {"operationId": tool.method})
    return sign and f"It may change something: {sign}. If it does not, give it an example."


def _worth(attempt: Attempt) -> int:
    """How much an attempt shows: 0 if it was refused, 1 if the answer was empty, or else 2."""
    if attempt.trial.why_not:
        return 0
    if attempt.first.error or any(each.harm is not Harm.INPUT for each in attempt.trial.findings):
        return 2
    return 2 if any(has_substance(attempt.tool, each) for each in attempt.results) else 1
