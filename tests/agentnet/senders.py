"""Clients that send numbered messages, and retry each until it is acknowledged."""

import contextlib
import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.support.processes import body, call
from tests.support.specs import eventually


class Senders:
    """An error that does not invite a retry fails the test."""

    def __init__(self, network, ports, count=4, pause=0.01):
        self.network, self.ports = network, ports
        self.acknowledged, self.retries = {}, 0
        self.failures = Counter()
        self.answered_at = dict.fromkeys(ports, 0)
        """When the latest request that each port served well was sent."""
        self._agents = [network.join(f"s{n}") for n in range(count)]
        self._sender_of, self._unanswered, self._sending = {}, {}, []
        self._pause = pause
        self._numbers = itertools.count()
        self._stopping = threading.Event()
        self._client = httpx2.Client(timeout=30, trust_env=False)

    @contextlib.contextmanager
    def running(self):
        with ThreadPoolExecutor(len(self._agents)) as pool:
            self._sending = [pool.submit(self._send, agent) for agent in self._agents]
            try:
                yield
            finally:
                self._stopping.set()
            for each in self._sending:
                each.result()

    def _send(self, agent):
        ports = itertools.cycle(self.ports)
        while not self._stopping.is_set():
            text = str(next(self._numbers))
            self._sender_of[text], self._unanswered[text] = agent, time.monotonic()
            sent = eventually(lambda text=text: self.send(text, next(ports)), seconds=90)
            self.acknowledged[text] = sent["id"]
            del self._unanswered[text]
            if int(text) % 5 == 0:
                eventually(lambda sent=sent: self._read(agent, sent, next(ports)), seconds=90)
            time.sleep(self._pause)

    def send(self, text, port):
        message, key = {"to": self.network.b.id, "body": text}, {"Idempotency-Key": text}
        return self._attempt(self._sender_of[text], port, "/v1/messages", message, key)

    def _read(self, agent, sent, port):
        listing = call("agentnet_list_messages", {"thread_id": sent["thread_id"]})
        answer = self._attempt(agent, port, "/mcp", listing, {})
        assert not answer or [each["id"] for each in answer["messages"]] == [sent["id"]]
        return answer

    def _attempt(self, agent, port, path, message, headers):
        url, began = f"http://127.0.0.1:{port}{path}", time.monotonic()
        headers = {"Authorization": f"Bearer {agent.token}", **headers}
        try:
            answer = self._client.post(url, json=message, headers=headers).json()
            answer = body(answer) if "jsonrpc" in answer else answer
        except httpx2.TransportError as error:
            answer = {"error": type(error).__name__, "retryable": True}
        if "error" not in answer:
            self.answered_at[port] = max(began, self.answered_at[port])
            return answer
        assert answer["retryable"], answer
        self.retries += 1
        self.failures[answer["error"]] += 1
        time.sleep(0.08)
        return None

    def wait_for_more(self):
        so_far = len(self.acknowledged)
        eventually(lambda: len(self.acknowledged) > so_far, seconds=90)

    def have_recovered(self, moment):
        """Whether every port has served since a moment, and all that was sent before is done."""
        for each in self._sending:
            if each.done():
                each.result()
        return min([*self.answered_at.values(), *self._unanswered.copy().values()]) > moment

    def assert_exactly_once(self):
        self._client.close()
        stored = self.network.rows("SELECT body, id FROM agentnet_messages")
        assert sorted((text.decode(), id) for text, id in stored) == sorted(
            self.acknowledged.items()
        )
        assert self.retries
