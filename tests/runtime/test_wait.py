"""`wait` and `ctx.wake_when`, in one process. tests/agentnet tries them across processes."""

import asyncio
import sys
import threading
from types import SimpleNamespace

import pytest

from tests.support.specs import contract_of, eventually, from_yaml, spec_of
from toolcast.runtime import NotFoundError
from toolcast.runtime.support import limits
from toolcast.runtime.support.errors import StoreUnavailableError
from toolcast.spec import InputError
from toolcast.testing import CallError, Client, check_contract

TOOLS = """
take: {effect: read, wait: {}, rate_limit: 1000/hour, input: {job: {type: integer, default: 1}}}
other: {effect: read}
"""


class Jobs:
    def __init__(self):
        self.done, self.runs, self.checks = set(), [], []

    def finished(self, db, jobs):
        self.checks.append(set(jobs))
        return self.done.intersection(jobs)

    def take(self, args, ctx):
        self.runs.append((args.job, threading.current_thread()))
        ctx.db.execute("SELECT 1")
        is_done = args.job in self.done
        if not is_done:
            ctx.wake_when(self.finished, args.job)
        return {"done": is_done}

    def other(self, args, ctx):
        return {}


class AsyncJobs(Jobs):
    async def take(self, args, ctx):
        self.runs.append((args.job, None))
        if args.job not in self.done:
            ctx.wake_when(self.finished, args.job)
        return {"done": args.job in self.done}


class JobsWithAHook(Jobs):
    hooked = 0

    async def around_call(self, call, proceed):
        self.hooked += 1
        return await proceed()


def client_of(handlers, tools=TOOLS, **options):
    return Client(contract_of(spec_of(from_yaml(tools))), handlers, **options)


async def until(condition):
    await asyncio.to_thread(eventually, condition)


@pytest.mark.parametrize("kind", [Jobs, AsyncJobs, JobsWithAHook])
def test_the_handler_runs_again_only_when_its_own_key_is_ready(kind, db):
    jobs = kind()

    async def main(client):
        first, second = (asyncio.create_task(client.call_async("take", job=n)) for n in (1, 2))
        await until(lambda: jobs.checks.count({1, 2}) >= 2)
        jobs.done.add(2)
        assert await second == {"done": True}
        assert not first.done()
        assert sorted(job for job, _ in jobs.runs) == [1, 2, 2]
        first.cancel()

    with client_of(jobs, db=db) as client:
        asyncio.run(main(client))
        eventually(lambda: not client.dispatcher.app.watcher._is_watching)
    assert getattr(jobs, "hooked", 2) == 2


def test_the_handler_runs_a_last_time_when_the_time_is_up():
    jobs = Jobs()
    with client_of(jobs) as client:
        assert client.call("take", timeout_seconds=0) == {"done": False}
        assert (len(jobs.runs), jobs.checks) == (1, [])
        assert client.call("take", timeout_seconds=1) == {"done": False}
        assert len(jobs.runs) == 3
        jobs.finished = lambda db, keys: jobs.done.update(keys) or ()  # it never says so
        assert client.call("take", timeout_seconds=1) == {"done": True}


def test_a_wait_outlasts_an_outage_of_the_store():
    def finished(db, keys):
        jobs.checks.append(keys)
        if len(jobs.checks) < 3:
            raise StoreUnavailableError("it is restarting")
        jobs.done.update(keys)
        return keys

    jobs = Jobs()
    jobs.finished = finished
    with client_of(jobs) as client:
        assert client.call("take") == {"done": True}


def test_checking_the_contract_does_not_wait():
    jobs = Jobs()
    with client_of(jobs) as client:
        check_contract(client)
        assert jobs.runs
        assert jobs.checks == []
        client.call("take", timeout_seconds=1)
        assert jobs.checks


def test_all_runs_count_as_one_call():
    jobs = Jobs()
    jobs.finished = lambda db, keys: keys if len(jobs.runs) < 3 else jobs.done.update(keys) or keys
    with client_of(jobs, TOOLS.replace("1000/hour", "1/hour")) as client:
        assert client.call("take") == {"done": True}
        assert client.error("take")["error"] == "RATE_LIMITED"
    assert len(jobs.runs) == 4


def test_more_calls_wait_than_may_be_in_flight_and_they_share_a_few_threads():
    jobs, many = Jobs(), limits.CALLS_IN_FLIGHT + 50

    async def main(client):
        calls = [asyncio.create_task(client.call_async("take", job=n)) for n in range(many)]
        await until(lambda: set(range(many)) in jobs.checks)
        assert await client.call_async("other") == {}
        jobs.done.update(range(many))
        assert await asyncio.gather(*calls) == [{"done": True}] * many

    before = threading.active_count()
    with client_of(jobs, TOOLS.replace("rate_limit: 1000/hour, ", "")) as client:
        asyncio.run(main(client))
    assert threading.active_count() < before + 3 * limits.WAITING_THREADS


@pytest.mark.parametrize(
    "wanted",
    [
        (lambda db, keys: db.execute("DELETE FROM toolcast_secrets"), 0),  # a check may only read
        (lambda db, keys: sys.exit(), 0),
        (lambda db, keys: keys, ["not", "hashable"]),
    ],
)
def test_a_check_that_fails_ends_its_own_calls_and_no_others(wanted):
    jobs = Jobs()
    take = jobs.take
    jobs.take = lambda args, ctx: (ctx.wake_when(*wanted) or {}) if args.job else take(args, ctx)

    async def main(client):
        sound = asyncio.create_task(client.call_async("take", job=0))
        with pytest.raises(CallError, match="INTERNAL_ERROR"):
            await client.call_async("take", job=1)
        jobs.done.add(0)
        assert await sound == {"done": True}

    with client_of(jobs) as client:
        asyncio.run(main(client))


class Many:
    """A call waits for all that `keys(job)` gives, with a check that sends them to the store."""

    def __init__(self):
        self.checked, self.is_done = set(), False

    def finished(self, db, keys):
        db.execute("SELECT 'x' IN :keys", {"keys": keys})
        self.checked.update(keys)
        return keys if self.is_done else ()

    def take(self, args, ctx):
        for key in () if self.is_done else self.keys(args.job):
            ctx.wake_when(self.finished, key)
        return {"done": self.is_done}

    other = Jobs.other


@pytest.mark.slow
def test_many_calls_may_each_wait_for_many_keys(db):
    jobs = Many()
    jobs.keys = lambda job: (f"{job}.{n}" for n in range(2501 if job else limits.WAIT_KEYS + 1))

    async def main(client):
        calls = asyncio.gather(*(client.call_async("take", job=n) for n in range(1, 101)))
        with pytest.raises(CallError, match=r"INVALID_ARGUMENT.*at most 10,000"):
            await client.call_async("take", job=0)
        await until(lambda: len(jobs.checked) == 250_100 or calls.done())
        jobs.is_done = True
        assert await calls == [{"done": True}] * 100

    with client_of(jobs, TOOLS.replace("rate_limit: 1000/hour, ", ""), db=db) as client:
        asyncio.run(main(client))


def test_a_key_that_the_store_refuses_fails_only_its_own_call(db):
    refused = ["\ud800", object(), 2**70 if db.startswith("sqlite") else "a\0"]
    jobs = Many()
    jobs.keys = lambda job: [f"job {job}", *refused[job : job + 1]]

    async def main(client):
        sound = asyncio.gather(*(client.call_async("take", job=n) for n in range(3, 9)))
        await until(lambda: len(jobs.checked) == 6)
        unsound = (client.call_async("take", job=n) for n in range(3))
        errors = await asyncio.gather(*unsound, return_exceptions=True)
        assert [error.code for error in errors] == ["INTERNAL_ERROR"] * 3
        jobs.is_done = True
        assert await sound == [{"done": True}] * 6

    with client_of(jobs, db=db) as client:
        asyncio.run(main(client))


def test_an_error_is_not_held_back_and_only_a_tool_that_declares_it_can_wait():
    def handler(args, ctx):
        ctx.wake_when(lambda db, keys: (), 1)
        raise NotFoundError

    with client_of(SimpleNamespace(take=handler, other=handler)) as client:
        assert client.error("take", timeout_seconds=50)["error"] == "NOT_FOUND"
        assert client.error("other")["error"] == "INTERNAL_ERROR"


@pytest.mark.parametrize(
    ("tool", "problem"),
    [
        ("{effect: write, wait: {}}", "only a read tool can wait"),
        ("{effect: read, wait: {}, timeout: 50s}", "may wait 50 seconds, but times out after 50"),
        ("{effect: read, wait: {default: 9, max: 5}}", r"default \(9\) is over max \(5\)"),
        ("{effect: read, wait: {}, confirm: Sure}", "a tool with `confirm` cannot wait"),
        ("{effect: read, wait: {}, input: {timeout_seconds: {type: string}}}", "adds the field"),
    ],
)
def test_a_wait_that_cannot_work_is_refused(tool, problem):
    with pytest.raises(InputError, match=problem):
        spec_of({"it": from_yaml(tool)})
