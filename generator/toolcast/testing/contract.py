"""One ready test of a whole contract: its examples, its probes and its paging."""

import contextlib
import itertools
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence

from ..rules.outcomes import run_probes, sender
from ..rules.probes import valid_call
from ..runtime import JsonObject, Tool, fingerprint
from .client import CallError, Client

# An example may name a record that an empty store lacks, but it must not end in one of these.
_FAULTS = {"INTERNAL_ERROR", "NOT_IMPLEMENTED", "INVALID_ARGUMENT", "FORBIDDEN"}
_FAULTS |= {"TIMEOUT", "RESULT_TOO_LARGE", "SERVER_UNAVAILABLE", "UPSTREAM_BAD_ANSWER"}
_MADE_UP = "a call made up from its schema"
_MIXED_LIMITS = (1, 2, 3, 5, 9)
_ROWS = sum(_MIXED_LIMITS)


def check_contract(client: Client, *, reach_upstream: bool = False) -> None:
    """Run every example in the spec and every probe against the handlers. Examples do write.

    A read-only tool, a resource or a prompt with no example gets a call made up from its schema.
    One that asks the user runs only if the client has `answers`. A warning names the tools
    that never came to a result, so that nothing is known of theirs. Unless the client has a
    stand-in for the upstream, or `reach_upstream` is true, no request leaves the process.
    """
    problems, untried = [], []
    with _withheld_requests(client, reach_upstream or client.has_stand_in) as withheld:
        for tool in client.dispatcher.contract.offers:
            faults, worked = _run_examples(client, tool, withheld)
            problems += faults + _run_probes(client, tool)
            if worked is None:
                untried.append(tool.label)
            elif tool.paginate:
                problems += _walk_with_mixed_limits(client, tool, worked)
    if problems:
        raise AssertionError("\n".join(problems))
    if untried:
        advice = "Give each an example, and first store the records that it names."
        if any(tool.has_questions for tool in client.dispatcher.contract.offers):
            advice += " For one that asks the user, give the Client `answers`."
        if withheld:
            advice = "Give the Client an `upstream` to stand in, or pass reach_upstream=True."
        warnings.warn(f"No call of {', '.join(untried)} came to a result. {advice}", stacklevel=2)


@contextlib.contextmanager
def _withheld_requests(client: Client, may_send: bool) -> Iterator[list[object]]:
    withheld: list[object] = []
    pool = client.dispatcher.app.upstream
    if may_send or pool is None:
        yield withheld
        return
    import httpx2

    def withhold(request: httpx2.Request) -> httpx2.Response:
        withheld.append(request)
        raise httpx2.ConnectError("check_contract sends nothing to a real upstream")

    pool.stand_in = httpx2.MockTransport(withhold)
    try:
        yield withheld
    finally:
        pool.stand_in = None


def _run_examples(
    client: Client, tool: Tool, withheld: list[object]
) -> tuple[list[str], JsonObject | None]:
    """What went wrong, and the arguments of a call that succeeded."""
    calls = {f"example {n}": each.arguments for n, each in enumerate(tool.examples, 1)}
    if not calls and tool.read_only:
        calls = {_MADE_UP: valid_call(tool.input.shape, ()) or {}}
    problems, worked = [], None
    for label, arguments in calls.items():
        before = len(withheld)
        try:
            client._run(client._reply(tool, arguments))
            worked = arguments
        except CallError as error:
            faults = {"INTERNAL_ERROR", "UPSTREAM_BAD_ANSWER"} if label == _MADE_UP else _FAULTS
            if error.code in faults and len(withheld) == before:
                problems.append(f"{tool.label}, {label}: {error}")
    return problems, worked


def _run_probes(client: Client, tool: Tool) -> list[str]:
    return [
        f"{tool.label} accepted {outcome.probe.sent}, against {outcome.constraint}"
        for outcome in client._run(run_probes(tool, tool.input.shape, sender(client.dispatcher)))
        if outcome.probe and outcome.verdict == "accepted" and not outcome.probe.is_repairable
    ]


def _walk_with_mixed_limits(client: Client, tool: Tool, arguments: JsonObject) -> list[str]:
    """There is no verdict if the list changes meanwhile, or a call fails, as on a rate limit."""
    try:
        plain, mixed, again = (
            _first_rows(client, tool, arguments, limits)
            for limits in ([_ROWS], _MIXED_LIMITS, [_ROWS])
        )
    except CallError:
        return []
    if plain != again or plain == mixed:
        return []
    lost, extra = (plain - mixed).total(), (mixed - plain).total()
    found = f"lost {lost} of its first {plain.total()} rows and gave {extra} others or repeats"
    advice = "A position must name a row, not a page number."
    return [f"{tool.name}, walked with mixed limits, {found}. {advice}"]


def _first_rows(
    client: Client, tool: Tool, arguments: JsonObject, limits: Sequence[int]
) -> Counter[str]:
    assert tool.paginate
    most = tool.input.shape.properties["limit"].get("maximum")
    rows: Counter[str] = Counter()
    sent = {name: value for name, value in arguments.items() if name != "cursor"}
    for limit in itertools.islice(itertools.cycle(limits), 5 * _ROWS):  # pages may be empty
        page = client.call(tool.name, sent, limit=min(limit, most, _ROWS - rows.total()))
        rows.update(map(fingerprint, page.get(tool.paginate.items, ())))
        if "next_cursor" not in page or rows.total() >= _ROWS:
            break
        sent["cursor"] = page["next_cursor"]
    return rows
