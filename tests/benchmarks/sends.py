"""agentnet's sends per second and latency over REST, also while other agents wait."""

import contextlib
import http.client
import itertools
import json
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

from agentnet import agents
from agentnet.tools import Tools
from tests.benchmarks.harness import table
from tests.support import postgres
from tests.support.processes import Http, body, call, script
from toolcast.runtime.store import Store

SECONDS = 6
WAITERS = 200
ROUNDS = 7
AGENTS = 128  # enough that no sender meets its rate limit


def load(servers, members, clients, keys, seconds):
    until = time.perf_counter() + seconds

    def client(number):
        connection = http.client.HTTPConnection(servers[number % len(servers)].base[7:], timeout=30)
        times = []
        while (began := time.perf_counter()) < until:
            key = next(keys)
            message = json.dumps({"to": members[(key + 1) % AGENTS][0], "body": "x" * 200}).encode()
            headers = {
                "Authorization": f"Bearer {members[key % AGENTS][1]}",
                "Idempotency-Key": key,
            }
            connection.request("POST", "/v1/messages", message, headers)
            answer = json.loads(connection.getresponse().read())
            assert answer.get("status") == "queued", answer
            times.append(time.perf_counter() - began)
        return times

    with ThreadPoolExecutor(clients) as pool:
        return [each for times in pool.map(client, range(clients)) for each in times]


@contextlib.contextmanager
def waiting(servers, waiters, seconds):
    """Each agent has a call of `wait_for_messages` open."""
    message = json.dumps(call("agentnet_wait_for_messages", {"timeout_seconds": seconds}))
    with contextlib.ExitStack() as stack:
        connections = []
        for number, (_, token) in enumerate(waiters):
            connection = http.client.HTTPConnection(servers[number % len(servers)].base[7:])
            stack.callback(connection.close)
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            connection.request("POST", "/mcp", message, headers)
            connections.append(connection)
        time.sleep(1.5)
        yield connections


def wake(servers, senders, waiters, connections):
    """Send each waiter a message. Gives the seconds from the reply to each send to the waiter's."""
    delays, draw = [], random.Random(0)
    for number, ((agent, token), connection) in enumerate(zip(waiters, connections, strict=True)):
        message = {"to": agent, "body": "x", "idempotency_key": str(uuid.uuid4())}
        other = servers[(number + 1) % len(servers)]
        time.sleep(draw.random() / 10)  # so that sends are out of step with the server's checks
        sent = other.call("agentnet_send_message", message, senders[number % AGENTS][1])
        began = time.perf_counter()
        assert body(json.loads(connection.getresponse().read()))["messages"]
        delays.append(time.perf_counter() - began)
        other.call("agentnet_mark_read", {"ids": [sent["id"]]}, token)
    return delays


def with_waiters(servers, members, waiters, keys):
    """The rate of sends with waiters over that without, and how soon a waiter wakes."""
    ratios = []
    for _ in range(ROUNDS):
        alone = len(load(servers, members, 8, keys, 3))
        with waiting(servers, waiters, 6) as connections:
            ratios.append(len(load(servers, members, 8, keys, 3)) / alone)
            for connection in connections:
                assert body(json.loads(connection.getresponse().read()))["messages"] == []
    with waiting(servers, waiters, 50) as connections:
        delays = wake(servers, members, waiters, connections)
    return [f"{median(ratios):.2f}x", f"{median(delays) * 1000:.0f}", f"{max(delays) * 1000:.0f}"]


def measure(name, url, replicas):
    store = Store(url, "agentnet", Tools.store_migrations)
    with store.transaction() as db:
        ids = [agents.add(db, str(number)) for number in range(AGENTS + WAITERS)]
        joined = [(agent, agents.issue_token(db, agent)) for agent in ids]
    store.close()
    members, waiters, rows = joined[:AGENTS], joined[AGENTS:], []
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(Http(script("agentnet-mcp"), "--db", url)) for _ in range(replicas)
        ]
        keys = itertools.count()
        load(servers, members, 8, keys, 1)
        for clients in (1, 8, 64):
            began = time.perf_counter()
            times = load(servers, members, clients, keys, SECONDS)
            rate, cuts = len(times) / (time.perf_counter() - began), quantiles(times, n=100)
            figures = [f"{rate:.0f}", f"{cuts[49] * 1000:.1f}", f"{cuts[98] * 1000:.1f}"]
            rows.append([name, clients, *figures])
        return rows, [name, *with_waiters(servers, members, waiters, keys)]


def report(folder):
    results = [measure("SQLite", str(folder / "agentnet.db"), 1)]
    if postgres.binaries():
        with contextlib.closing(postgres.Cluster()) as cluster:
            results.append(measure("PostgreSQL, two replicas", cluster.new_database(), 2))
    sends = table(
        ["agentnet", "Clients", "Sends per second", "p50 ms", "p99 ms"],
        [row for rows, _ in results for row in rows],
    )
    waits = table(
        [f"{WAITERS} agents wait", "Rate of sends", "Waking, median ms", "Waking, longest ms"],
        [row for _, row in results],
    )
    return f"{sends}\n\n{waits}"
