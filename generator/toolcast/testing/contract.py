"""`check_contract`, which tests handlers against the examples and the schemas in their spec."""

import contextlib
import itertools
import uuid
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NoReturn

from ..rules.outcomes import dispatch, run_probes
from ..rules.probes import derive_probes, valid_call
from ..runtime import JsonObject, Tool, fingerprint
from ..runtime.backends.http.account import Account
from ..runtime.backends.sql import Queries
from ..runtime.contract.names import KEY_FIELD
from ..runtime.support.secrets import mask
from ..schema.values import without
from ..spec.backends.http.verify import ApiCheck
from ..spec.findings import Field, Finding, Harm, Server
from ..spec.source.diagnostics import visible
from .client import CallError, Client
from .stand_ins import put_in_place

# These errors fail the test whatever the arguments were.
_ALWAYS_FAULTS = {"INTERNAL_ERROR", "UPSTREAM_BAD_ANSWER", "UPSTREAM_CHANGED"}
# These fail it for an example. NOT_FOUND does not, since the store may lack the example's record.
_EXAMPLE_FAULTS = {
    *_ALWAYS_FAULTS,
    *("NOT_IMPLEMENTED", "INVALID_ARGUMENT", "FORBIDDEN"),
    *("TIMEOUT", "RESULT_TOO_LARGE", "SERVER_UNAVAILABLE"),
}
_MADE_UP = "a call made up from its schema"
_MIXED_LIMITS = (1, 2, 3, 5, 9)
_ROWS = sum(_MIXED_LIMITS)
_FAR_ROWS = 10 * _ROWS


def check_contract(client: Client, *, reach_upstream: bool = False) -> None:
    """Test the handlers against their spec, and raise an AssertionError that lists each problem.

    - Every example in the spec is run, so those of tools that write do change the store. A
      read-only tool, a resource or a prompt with no example gets a call made up from its schema.
    - Arguments that break the input schema must be refused.
    - A transactional tool must use `ctx.db`.
    - A paged tool must give the same rows whatever the `limit` of each page is.
    - A `read` tool with `http` must lose no row and no declared value of the API's answers, as
      `toolcast verify` checks it.

    A warning names the tools that never returned a result, since their output was not checked. A
    tool that asks the user can return one only if the client has `answers`.

    No request is sent to the spec's upstream unless `reach_upstream` is true. A stand-in, given as
    the client's `upstream`, is always used.
    """
    problems, without_result = [], []
    working: dict[str, JsonObject] = {}
    reached = {n: a for n, a in client._accounts.items() if reach_upstream or a.pool.is_stood_in}
    others = client.dispatcher.contract.all_upstreams if reach_upstream else client._stood_in
    with _blocked_requests(client, {*reached, *others}) as blocked, _without_waiting(client):
        for tool in client.dispatcher.contract.callables:
            faults, good_arguments = _run_examples(client, tool, blocked)
            problems += faults + _run_probes(client, tool)
            if good_arguments is None:
                without_result.append(tool.label)
            elif tool.action:
                working[tool.label] = good_arguments
            elif tool.paginate:
                problems += _walk_with_mixed_limits(client, tool, good_arguments)
    checks = _api_checks(client, reached, working)  # their tokens are masked while they live
    trials = [each for check in checks for each in client._run(check.run()).items()]
    for label, trial in trials:
        problems += [
            _in_a_line(label, each)
            for each in trial.findings
            if each.harm is not Harm.REFUSED  # `_run_examples` has judged which errors are faults
        ]
        if trial.status == "ok" and label in without_result:
            without_result.remove(label)
        elif trial.is_unfinished:
            warnings.warn(f"{label} was not checked for losses. {trial.why_not}", stacklevel=2)
    if problems:
        raise AssertionError("\n".join(problems))
    if without_result:
        advice = "Give each an example, and first store the records that it names."
        if any(tool.has_questions for tool in client.dispatcher.contract.callables):
            advice += " For one that asks the user, give the Client `answers`."
        contract = client.dispatcher.contract
        if contract.caller_headers or any(tool.claims for tool in contract.callables):
            advice += " For one that acts as its caller, give the Client `caller` and `headers`."
        if blocked:
            advice = "Give the Client a stand-in for each upstream, or pass reach_upstream=True."
        names = ", ".join(without_result)
        warnings.warn(f"No call of {names} came to a result. {advice}", stacklevel=2)


def _in_a_line(label: str, finding: Finding) -> str:
    line = f"{label}: {finding.what} To mend it: {finding.edit}"
    # Generated code does not say which tools share a type, as the spec does.
    if isinstance(finding.at, Field) and finding.at.pointer and not finding.only_widens:
        line += " If this is in a type that is right for another tool, edit a copy."
    return visible(mask(line))


def _api_checks(
    client: Client, accounts: Mapping[str, Account], working: Mapping[str, JsonObject]
) -> list[ApiCheck]:
    """They compare results with the API's answers. `working` has arguments that gave a result."""
    dispatcher, checks = client.dispatcher, []
    for name, account in accounts.items():
        assert dispatcher.app.config
        who = client._run(client._who())
        caller = client._run(dispatcher.identify(who)) if isinstance(who, str) else who
        caller = replace(caller, scopes=dispatcher.contract.scopes)
        server = Server(dispatcher.contract, dispatcher.app.config, caller, client.db)
        checks.append(ApiCheck(server, name, account, working))
    return checks


@contextlib.contextmanager
def _without_waiting(client: Client) -> Iterator[None]:
    """A tool with `wait` would otherwise take its whole time for each call."""
    client._run(client.dispatcher.open())
    app = client.dispatcher.app
    app.stop_waiting()
    try:
        yield
    finally:
        if app.watcher:
            app.watcher.is_stopped = False


@contextlib.contextmanager
def _blocked_requests(client: Client, reached: Collection[str]) -> Iterator[list[object]]:
    """Make each request to any other upstream fail, and collect it in the yielded list."""
    blocked: list[object] = []
    accounts = without(client._accounts, *reached)

    def block(request: object) -> NoReturn:
        import httpx2

        blocked.append(request)
        raise httpx2.ConnectError("check_contract sends nothing to a real upstream")

    put_in_place(accounts, dict.fromkeys(accounts, block))
    forwarder, queries = client._forwarder, client.dispatcher.app.backends.get(Queries)
    forwarder.blocked = dict.fromkeys(without(forwarder.servers, *reached), blocked)
    queries.blocked = dict.fromkeys(without(queries.databases, *reached), blocked)
    try:
        yield blocked
    finally:
        forwarder.blocked, queries.blocked = {}, {}
        for account in accounts.values():
            account.pool.stand_in, account.pool.is_stood_in = None, False


def _run_examples(
    client: Client, tool: Tool, blocked: list[object]
) -> tuple[list[str], JsonObject | None]:
    """The problems found, and the arguments of a call that succeeded, if any did."""
    calls = {f"example {n}": each.arguments for n, each in enumerate(tool.examples, 1)}
    if not calls and tool.read_only:
        calls = {_MADE_UP: valid_call(tool.input.shape, ()) or {}}
    problems, good_arguments = [], None
    for label, arguments in calls.items():
        before = len(blocked)
        if tool.idempotency and KEY_FIELD in arguments:  # a replay would not run the handler
            arguments = arguments | {KEY_FIELD: str(uuid.uuid4())}
        try:
            reply = client._run(client._reply(tool, arguments))
            good_arguments = arguments
            if tool.is_transactional and not reply.has_used_database:
                advice = "Remove `transactional` if it writes anywhere else."
                problem = f"{tool.label} is transactional, but {label} did not use ctx.db."
                problems.append(f"{problem} {advice}")
        except CallError as error:
            faults = _ALWAYS_FAULTS if label == _MADE_UP else _EXAMPLE_FAULTS
            if error.code in faults and len(blocked) == before:
                problems.append(f"{tool.label}, {label}: {error}")
    return problems, good_arguments


def _run_probes(client: Client, tool: Tool) -> list[str]:
    send = partial(dispatch, client.dispatcher, tool)
    return [
        f"{tool.label} accepted {outcome.probe.sent}, against {outcome.constraint}"
        for outcome in client._run(run_probes(derive_probes(tool, tool.input.shape), send))
        if outcome.probe and outcome.verdict == "accepted" and not outcome.probe.is_repairable
    ]


def _walk_with_mixed_limits(client: Client, tool: Tool, arguments: JsonObject) -> list[str]:
    """Compare the rows of large pages with those of small ones: a few, and then many.

    Nothing is reported if the list changes meanwhile, or if a call fails, as on a rate limit.
    """
    for count in (_ROWS, _FAR_ROWS):
        try:
            plain, mixed, again = (
                _first_rows(client, tool, arguments, limits, count)
                for limits in ([_ROWS], _MIXED_LIMITS, [_ROWS])
            )
        except CallError:
            break
        if plain == again != mixed:
            lost, extra = (plain - mixed).total(), (mixed - plain).total()
            found = f"lost {lost} of its first {plain.total()} rows and gave {extra} others"
            advice = "A position must name a row, not a page number."
            return [f"{tool.name}, walked with mixed limits, {found} or repeats. {advice}"]
        if plain.total() < count or tool.rate_limit:  # leave the limit to the rest of the test
            break
    return []


def _first_rows(
    client: Client, tool: Tool, arguments: JsonObject, limits: Sequence[int], count: int
) -> Counter[str]:
    """The hashes of the list's first rows, read in pages of these sizes."""
    assert tool.paginate
    most = tool.input.shape.properties["limit"].get("maximum")
    rows: Counter[str] = Counter()
    sent = {name: value for name, value in arguments.items() if name != "cursor"}
    for limit in itertools.islice(itertools.cycle(limits), 5 * count):  # pages may be empty
        sent["limit"] = min(limit, most, count - rows.total())
        page = client._run(client._reply(tool, sent)).body
        rows.update(map(fingerprint, page.get(tool.paginate.items, ())))
        if "next_cursor" not in page or rows.total() >= count:
            break
        sent["cursor"] = page["next_cursor"]
    return rows
