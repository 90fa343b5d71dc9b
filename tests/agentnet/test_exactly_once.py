"""Real processes that race, die and lose their database."""

import contextlib
import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.agentnet.senders import Senders
from tests.support.postgres import free_port
from tests.support.processes import Http, script
from tests.support.specs import eventually


def replica(network, port=0):
    return Http(script("agentnet-mcp"), "--db", network.db, port=port)


def test_fifty_sends_with_one_key_across_two_processes_make_one_message(network):
    message = {"to": network.b.id, "body": "once", "idempotency_key": "k"}
    together = threading.Barrier(50)

    def send(server):
        together.wait()
        while (answer := server.call("agentnet_send_message", message, network.a.token)).get(
            "retryable"
        ):
            assert answer["error"] != "RATE_LIMITED"
        return answer["id"]

    with replica(network) as one, replica(network) as two, ThreadPoolExecutor(50) as pool:
        ids = set(pool.map(send, [one, two] * 25))
    assert network.rows("SELECT id FROM agentnet_messages") == [(*ids,)]


@pytest.mark.slow
def test_thirty_kills_lose_and_double_nothing(network):
    chance, port = random.Random(1), free_port()
    senders = Senders(network, [port])
    with contextlib.ExitStack() as last, senders.running():
        for _ in range(30):
            with replica(network, port):  # leaving the block sends SIGKILL
                senders.wait_for_more()
                time.sleep(chance.uniform(0, 0.1))
        last.enter_context(replica(network, port))
    senders.assert_exactly_once()


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_postgres_crashing_under_load_loses_nothing(network, cluster):
    ports = [free_port(), free_port()]
    senders = Senders(network, ports)
    with replica(network, ports[0]), replica(network, ports[1]), senders.running():
        for _ in range(3):
            senders.wait_for_more()
            time.sleep(0.3)
            cluster.stop()
            cluster.start()
        senders.wait_for_more()
    senders.assert_exactly_once()


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_sqlite_file_locked_under_load_loses_nothing(network):
    port = free_port()
    senders = Senders(network, [port])
    with replica(network, port), senders.running():
        senders.wait_for_more()
        path = network.db.removeprefix("sqlite:///")
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as other_program:
            other_program.execute("BEGIN EXCLUSIVE")
            eventually(lambda: senders.retries, seconds=60)
        senders.wait_for_more()
    senders.assert_exactly_once()


def test_replicas_share_keys_limits_and_cursors(network):
    token = network.a.token
    with replica(network) as one, replica(network) as two:
        answers = [
            (one, two)[n % 2].call(
                "agentnet_create_thread",
                {"participants": [network.b.id], "idempotency_key": str(n)},
                token,
            )
            for n in range(62)
        ]
        assert [answer.get("error") for answer in answers] == [None] * 60 + ["RATE_LIMITED"] * 2
        again = {"participants": [network.b.id], "idempotency_key": "0"}
        assert two.call("agentnet_create_thread", again, token) == answers[0]
        cursor = one.call("agentnet_list_agents", {"limit": 2}, token)["next_cursor"]
        rest = two.call("agentnet_list_agents", {"cursor": cursor}, token)
        assert [agent["id"] for agent in rest["agents"]] == [network.c.id]
        for wrong in (None, "agn_wrong"):
            assert one.post({}, wrong).status_code == 401
