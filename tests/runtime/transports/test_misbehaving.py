"""While one caller floods, hangs or stalls, another's calls all succeed."""

import contextlib
import json
import re
import resource
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import Api
from tests.support.processes import Http, call, request, with_limits
from tests.support.specs import eventually, from_yaml, generate, spec_of
from toolcast.runtime.support import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads and caps memory")

MEMORY_BYTES = 4 * 2**30  # threads reserve far more of it than they use
LARGE = {"doc": {"a": "x" * 1_000_000}, "count": "many"}


class Server(Http):
    """`root` misbehaves through raw sockets, which stay open until the end."""

    def __init__(self, *command, **options):
        super().__init__(*command, **options)
        resource.prlimit(self.process.pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        self._sockets = contextlib.ExitStack()

    def connect(self):
        made = self._sockets.enter_context(socket.socket())
        made.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        made.settimeout(20)
        made.connect(("127.0.0.1", self.client.base_url.port))
        return made

    def start(self, message, token="root", missing=0):
        """Send a request without its last bytes, and do not wait for the answer."""
        data, made = json.dumps(message).encode(), self.connect()
        head = (
            f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
            "Accept: application/json, text/event-stream\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(data) + missing}\r\n\r\n"
        )
        with contextlib.suppress(ConnectionError):
            made.sendall(head.encode() + data)
        return made

    def count(self, text):
        return self.stderr.count(text)

    def close(self):
        self._sockets.close()
        super().close()


@pytest.fixture
def serve(lab, tmp_path):
    with contextlib.ExitStack() as stack:

        def start(db=tmp_path / "lab.db", auth="1", **changed):
            command = (*with_limits("lab_contract", **changed), "--db", db)
            return stack.enter_context(Server(*command, env=lab.env | {"LAB_AUTH": auth}))

        yield start


def assert_guest_is_served(server):
    for _ in range(5):
        key = str(time.monotonic())
        assert "run" in server.call(
            "lab_atomic_slow", {"mark": key, "idempotency_key": key}, "guest"
        )
        assert key in server.call("lab_marks", token="guest")["marks"]
    assert server.call("lab_echo", LARGE, "guest")["violations"][0]["path"] == "/count"
    assert "Traceback" not in server.stderr


def is_closed(connection):
    try:
        while connection.recv(65536):
            pass
    except OSError as error:
        return not isinstance(error, TimeoutError)
    return True


@pytest.mark.parametrize("tool", ["lab_wait", "lab_wait_plain"])
def test_calls_that_hang(serve, tool):
    server = serve()
    for _ in range(300):
        server.start(call(tool, {"seconds": 100}))
    eventually(lambda: server.count("waiting") + server.count("SERVER_UNAVAILABLE") == 300)
    assert server.count("waiting") == limits.CALLS_IN_FLIGHT // 2
    assert_guest_is_served(server)
    eventually(lambda: server.client.get("/readyz").is_success)


def test_anonymous_clients_have_the_whole_capacity_and_readyz_tells_when_it_is_gone(serve):
    server = serve(auth="")
    for _ in range(limits.CALLS_IN_FLIGHT):
        server.start(call("lab_wait", {"seconds": 100}))
    eventually(lambda: server.count("waiting") == limits.CALLS_IN_FLIGHT)
    assert server.call("lab_whoami")["error"] == "SERVER_UNAVAILABLE"
    assert "calls" in server.client.get("/readyz").json()["failing"]


def test_slow_transactions(serve, cluster):
    server = serve(cluster.new_database(), LOCK_WAIT_SECONDS=3)
    for number in range(24):
        arguments = {"mark": str(number), "idempotency_key": str(number), "seconds": 100}
        server.start(call("lab_atomic_slow", arguments))
    eventually(lambda: server.count('"outcome":"SERVER_UNAVAILABLE"') == 16)
    assert_guest_is_served(server)


def test_a_queue_for_sqlites_lock(serve):
    server = serve()
    for number in range(100):
        arguments = {"mark": str(number), "idempotency_key": str(number), "seconds": 0.1}
        server.start(call("lab_atomic_slow", arguments))
    assert_guest_is_served(server)


def test_keyed_calls_to_an_upstream_that_hangs(provider, tmp_path):
    tool = """
        effect: write
        idempotency: {key: required}
        http: {request: "POST /{who}"}
        input: {who: {type: string}}
        output: {id: {type: integer}}
    """
    released = threading.Event()
    with Api(lambda seen: (seen.path == "/guest" or released.wait(60)) and {"id": 1}) as api:
        generate(spec_of({"it": from_yaml(tool)}, upstream={"url": api.url}), tmp_path)
        command = (sys.executable, "-m", "demo_contract", "--db", "db", *provider.flags)
        with Server(*command, cwd=tmp_path) as server:
            root, guest = provider.token(sub="root"), provider.token(sub="guest")
            for number in range(256):
                server.start(call("it", {"who": "root", "idempotency_key": str(number)}), root)
            eventually(lambda: len(api.seen) >= limits.UPSTREAM_CONNECTIONS // 2, seconds=60)
            for key in "abcde":
                arguments = {"who": "guest", "idempotency_key": key}
                assert server.call("it", arguments, guest) == {"id": 1}
            assert len(api.seen) == limits.UPSTREAM_CONNECTIONS // 2 + 5
        released.set()


def test_a_token_whose_check_hangs(serve):
    server = serve()
    for _ in range(200):
        server.start(request("ping"), "hang")
    eventually(lambda: server.count("checking") == limits.TOKEN_CHECKS // 2)
    assert_guest_is_served(server)
    assert server.count("checking") == limits.TOKEN_CHECKS // 2


def test_readyz_tells_when_every_check_of_a_token_hangs(serve):
    server = serve(TOKEN_CHECKS=1)
    server.start(request("ping"), "hang")
    eventually(lambda: server.client.get("/readyz").json().get("failing") == ["tokens"])


def test_large_calls_that_outlast_their_requests(serve):
    server = serve(REQUEST_BYTES=4_000_000)
    meta = {"progressToken": 1, "padding": "x" * 900_000}
    for number in range(1, 4):
        with server.start(call("lab_wait", {"seconds": 100}, _meta=meta)) as connection:
            assert connection.recv(12) == b"HTTP/1.1 200"
        eventually(lambda n=number: server.count("waiting") + server.count("UNAVAILABLE") == n)
    assert server.count("waiting") == 2
    assert_guest_is_served(server)


def test_a_head_that_never_ends(serve):
    connection = serve().connect()
    with pytest.raises(ConnectionError):
        connection.sendall(b"POST /mcp HTTP/1.1\r\n" + b"X-More: yes\r\n" * 3_000_000)


def test_requests_in_a_pipeline_get_whole_responses_in_order(serve):
    def post(number):
        body = json.dumps(call("lab_echo", {"text": "a"}, number))
        head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()

    def ids_received(count):
        received = b""
        while received.count(b"HTTP/1.1 200") < count:
            received += made.recv(65_536)
            assert received.endswith(b"}")  # a head never comes without its body
        return re.findall(rb'"id":(\d)', received)

    made = serve(auth="").connect()
    made.sendall(post(1) + post(2) + post(3)[:-5])
    assert ids_received(2) == [b"1", b"2"]
    made.sendall(post(3)[-5:])
    assert ids_received(1) == [b"3"]


def test_uploads_that_stall(serve):
    server = serve()
    before = server.memory()
    with ThreadPoolExecutor(100) as pool:
        stalled = [pool.submit(server.start, "x" * 3_900_000, missing=9) for _ in range(100)]
        assert_guest_is_served(server)
    assert len([each.result() for each in stalled]) == 100
    assert_guest_is_served(server)
    assert server.memory("VmHWM") - before < limits.REQUEST_BYTES + 2**25


def test_more_silent_connections_than_there_is_room_for(serve):
    server = serve(CONNECTIONS=100)
    with ThreadPoolExecutor() as pool:
        busy = pool.submit(server.call, "lab_wait", {"seconds": 2}, "guest")
        eventually(lambda: server.count("waiting"))
        silent = [server.connect() for _ in range(400)]
        assert busy.result() == {"waited": True}
    assert_guest_is_served(server)
    assert all(map(is_closed, silent[:300]))


def test_requests_that_would_fill_every_connection(serve):
    server = serve(CONNECTIONS=40)
    for _ in range(200):
        server.start(request("ping"), missing=1)
    assert_guest_is_served(server)


def test_responses_that_are_never_read(serve):
    server = serve(UNREAD_BYTES=2**22)
    large = request("ping", "x" * 3_900_000)  # its ID comes back, and outgrows a socket's buffer
    unread = server.start(large)
    eventually(lambda: "have not been read" in server.post(request("ping"), "root").text)
    assert_guest_is_served(server)
    assert server.post(large, "guest").json()["id"] == large["id"]
    assert unread.recv(5) == b"HTTP/"


def test_every_wait_for_a_client_has_a_deadline(serve):
    server = serve(CLIENT_WAIT_SECONDS=1.0)
    silent, half_a_head = server.connect(), server.connect()
    half_a_head.sendall(b"POST /mcp HTTP/1.1\r\nHo")
    half_a_body = server.start(request("ping"), missing=1)
    refused = server.start(request("ping"), "wrong", missing=1)
    assert server.call("lab_wait", {"seconds": 3}, "guest") == {"waited": True}
    assert half_a_body.recv(12) == b"HTTP/1.1 408"
    assert all(map(is_closed, (silent, half_a_head, half_a_body, refused)))


def test_arguments_that_are_slow_to_validate(serve):
    server = serve(VALIDATION_SECONDS=2.0)
    for _ in range(10):
        server.start(call("lab_picky", {"long": "a" * 1_000_000}))
    for _ in range(5):
        assert server.call("lab_picky", {"long": "a1" * 5000}, "guest")["length"] == 10_000
    assert_guest_is_served(server)
    eventually(lambda: server.count('"caller":"root","outcome":"INVALID_ARGUMENT"'))
