"""`wait_for_messages` on real servers, with the sender in another process."""

import asyncio
import signal
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from tests.support.processes import Http, Stdio, body, call, request, run, script

WAIT = "agentnet_wait_for_messages"


def server(network):
    return Http(script("agentnet-mcp"), "--db", network.db)


def send(replica, sender, to, text):
    message = {"to": to.id, "body": text, "idempotency_key": str(uuid.uuid4())}
    assert replica.call("agentnet_send_message", message, sender.token)["status"] == "queued"


def bodies(response):
    return [message["body"] for message in body(response)["messages"]]


def start_waiting(network):
    """A stdio server with a call that waits. It has answered a later call, so it has begun this."""
    stdio = Stdio(
        script("agentnet-mcp"), "--db", network.db, env={"AGENTNET_TOKEN": network.b.token}
    )
    stdio.send(call(WAIT, {"timeout_seconds": 50}))
    assert stdio.call(WAIT, {"timeout_seconds": 1})["messages"] == []
    return stdio


def test_a_message_from_another_process_ends_the_wait(network):
    with server(network) as replica, start_waiting(network) as waiting:
        send(replica, network.a, network.c, "not for b")
        send(replica, network.a, network.b, "for b")
        assert bodies(waiting.receive()) == ["for b"]


def test_a_token_that_is_replaced_during_a_wait_gets_nothing(network):
    with (
        server(network) as replica,
        start_waiting(network) as waiting,
        ThreadPoolExecutor() as pool,
    ):
        over_http = pool.submit(replica.post, call(WAIT, {"timeout_seconds": 20}), network.b.token)
        assert replica.call(WAIT, {"timeout_seconds": 2}, network.b.token)["messages"] == []
        run(script("agentnet"), "--db", network.db, "agent", "rotate", network.b.id)
        send(replica, network.a, network.b, "for the new token")
        assert bodies(waiting.receive()) == bodies(over_http.result().json()) == []


def test_the_end_of_stdin_ends_the_wait(network):
    with start_waiting(network) as waiting:
        assert waiting.ask(request("ping", 2))["result"] == {}
        waiting.process.stdin.close()
        assert waiting.process.wait(20) == 0
        assert bodies(waiting.receive()) == []


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_200_agents_wait_without_a_thread_or_connection_each(network):
    agents = [network.join(f"agent {number}") for number in range(200)]

    async def main(waited_on, other):
        unlimited = httpx2.Limits(max_connections=None)
        async with httpx2.AsyncClient(timeout=60, limits=unlimited, trust_env=False) as http:

            async def wait(agent, seconds=50):
                headers = {"Authorization": f"Bearer {agent.token}"}
                message = call(WAIT, {"timeout_seconds": seconds})
                return bodies(
                    (await http.post(waited_on.url, json=message, headers=headers)).json()
                )

            waits = []
            for agent in agents:
                waits.append(asyncio.create_task(wait(agent)))
                assert await wait(network.c, 0) == []  # this keeps them from arriving all at once
            assert not any(each.done() for each in waits)
            assert len(list(Path(f"/proc/{waited_on.process.pid}/task").iterdir())) < 50
            if network.db.startswith("postgresql"):
                [(connections,)] = network.rows(
                    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                )
                assert connections < 25

            for number, agent in enumerate(agents[:100]):
                send([waited_on, other][number % 2], network.a, agent, agent.id)
            assert await asyncio.gather(*waits[:100]) == [[agent.id] for agent in agents[:100]]
            assert not any(each.done() for each in waits[100:])

            waited_on.process.send_signal(signal.SIGTERM)
            assert await asyncio.wait_for(asyncio.gather(*waits[100:]), 20) == [[]] * 100

    with server(network) as waited_on, server(network) as other:
        asyncio.run(main(waited_on, other))
        assert waited_on.process.wait(20) == 0
