import asyncio
import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support.processes import HELLO, MODERN, Stdio, body, call, cancellation, request, run
from tests.support.specs import eventually
from toolcast.runtime.support import limits

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def lines(*messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_sdk_client_in_both_eras(lab, mode, version):
    async def session():
        reports = []

        async def on_progress(*report):
            reports.append(report)

        server = StdioServerParameters(command=lab.command[0], args=[*lab.command[1:]], env=lab.env)
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == version
            assert len((await client.list_tools()).tools) == len(lab.contract.tools)
            for tool in ("lab_act", "lab_act_async"):
                good = await client.call_tool(
                    tool, {"do": "progress"}, progress_callback=on_progress
                )
                assert json.loads(good.content[0].text) == good.structured_content
            bad = await client.call_tool("lab_act", {"do": []})
            assert (bad.is_error, bad.structured_content) == (True, None)
        return reports

    assert asyncio.run(session()) == [(1, 2, "half")] * 2


def test_bare_requests_from_a_file_need_no_handshake(lab, tmp_path):
    script = tmp_path / "requests"
    text = lines(request("tools/list"), request("tools/call", 2, name="lab_echo"))
    script.write_bytes(text.replace("\n", "\r\n\r\n").rstrip().encode("utf-8-sig"))
    with script.open() as stdin:
        listed, called = map(
            json.loads, run(*lab.command, stdin=stdin, env=lab.env).stdout.splitlines()
        )
    assert listed["result"] == {
        "tools": json.loads((lab.folder / "tools.json").read_text())["tools"]
    }
    assert body(called) == {"count": 5}


def test_calls_in_flight_when_stdin_closes_are_answered(lab):
    calls = [call(("lab_wait", "lab_wait_plain")[n % 2], {"seconds": 0.2}, n) for n in range(300)]
    done = run(*lab.command, input=lines(*calls), env=lab.env)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert sorted(reply["id"] for reply in replies) == list(range(300))
    assert all(body(reply) == {"waited": True} for reply in replies)
    assert done.returncode == 0


def test_every_malformed_message_is_answered_and_the_next_served(stdio):
    def echoing(value):
        return json.dumps(call("lab_echo", {"ratio": "?"}, 7)).encode().replace(b'"?"', value)

    cases = [
        (b"{nonsense", None, -32700),
        (b"[" + echoing(b"1") + b"]", None, -32600),
        (b"12", None, -32600),
        (b'{"id": 7, "method": "ping"}', 7, -32600),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', None, -32600),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": 1}', 7, -32602),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "tools/call"}', 7, -32602),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "nothing"}', 7, -32601),
        (
            b'{"method": "ping", "params": {"id": 1, "a": NaN}, "jsonrpc": "2.0", "id": "z"}',
            "z",
            -32700,
        ),
        *(
            (echoing(v), 7, -32700)
            for v in (b"NaN", b"-Infinity", b"1e400", b'"\xff"', b'"\\ud800"')
        ),
        (echoing(b"[" * 5000 + b"]" * 5000), 7, -32700),
        (echoing(b"9" * 10_000), 7, -32700),
    ]
    for message, id, code in cases:
        reply = stdio.ask(message)
        assert (reply.get("id", "none"), reply["error"]["code"]) == (id or "none", code), message[
            :80
        ]
    assert stdio.call("lab_echo", {"text": "Infinity"})["text"] == "Infinity"


def test_an_unsupported_version_is_refused(stdio):
    meta = {**MODERN, "io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    assert stdio.ask(request("tools/list", _meta=meta))["error"]["data"]["supported"] == [
        "2026-07-28"
    ]


def test_nothing_printed_reaches_the_protocol_stream(lab):
    done = run(*lab.command, input=lines(call("lab_act", {"do": "print"})), env=lab.env)
    assert json.loads(done.stdout)["id"] == 1
    for text in ("at import", "by a handler", "descriptor 1"):
        assert text in done.stderr


@linux
def test_an_oversize_message_is_refused_without_being_kept(stdio):
    stdio.call("lab_echo")
    before = stdio.memory("VmHWM")
    reply = stdio.ask(call("lab_echo", {"text": "x" * 100_000_000}, "big"))
    assert (reply["id"], reply["error"]["code"]) == ("big", -32600)
    assert stdio.memory("VmHWM") - before < 4 * limits.MESSAGE_BYTES
    room = limits.MESSAGE_BYTES - len(json.dumps(call("lab_echo", {"text": ""})))
    assert body(stdio.ask(call("lab_echo", {"text": "x" * room})))["error"] == "TOO_LONG"
    assert "error" in stdio.ask(call("lab_echo", {"text": "x" * (room + 1)}))


@linux
def test_a_client_that_stops_reading_is_made_to_wait(stdio):
    stdio.call("lab_echo")
    before, total, sent = stdio.memory(), 4000, []

    def flood():
        for number in range(total):
            stdio.send(call("lab_echo", {"tags": ["x" * 15_000]}, number))
            sent.append(number)

    threading.Thread(target=flood, daemon=True).start()
    progress = -1
    while progress != (progress := len(sent)):
        time.sleep(0.5)
    assert len(sent) < total / 2
    assert stdio.memory() - before < 6 * limits.STDIO_UNSENT_BYTES
    assert sorted(stdio.receive()["id"] for _ in range(total)) == list(range(total))


def test_a_cancelled_call_is_rolled_back_and_not_answered(stdio):
    stdio.call("lab_marks")
    stdio.send(call("lab_atomic_slow", {"mark": "m", "seconds": 15, "idempotency_key": "k"}, "a"))
    stdio.send(call("lab_wait", {"seconds": 100}, "b"))
    eventually(lambda: "waiting" in stdio.stderr)
    for id in "ab":
        stdio.send(cancellation(id))
    assert "run" in stdio.call("lab_atomic_slow", {"mark": "m", "idempotency_key": "other"})
    stdio.process.stdin.close()
    assert stdio.process.stdout.read() == b""
    assert stdio.process.wait() == 0
    assert stdio.stderr.count('"outcome":"CANCELLED"') == 2


def test_pings_and_cancellations_are_read_while_calls_wait_for_their_turn(stdio):
    total = limits.STDIO_CALLS_IN_FLIGHT + 50
    for number in range(total):
        stdio.send(call("lab_wait", {"seconds": 100}, number))
    assert stdio.ask(request("ping", "first"))["id"] == "first"
    stdio.send(call("lab_echo", {}, "last"))
    for number in reversed(range(total)):
        stdio.send(cancellation(number))
    assert stdio.receive()["id"] == "last"
    assert stdio.stderr.count("waiting") <= limits.STDIO_CALLS_IN_FLIGHT
    stdio.process.stdin.close()
    assert (stdio.process.stdout.read(), stdio.process.wait()) == (b"", 0)


@pytest.mark.parametrize("padding", [0, 100_000])
def test_reading_stops_at_the_budget_of_waiting_calls(stdio, padding):
    budget = limits.STDIO_WAITING_BYTES // padding if padding else limits.STDIO_WAITING_CALLS
    slow = call("lab_wait", {"seconds": 2}, "slow")
    waiting = call("lab_echo", {"toolCallId": "x" * padding}, "waiting")
    messages = [*[slow] * limits.STDIO_CALLS_IN_FLIGHT, *[waiting] * (budget + 1), request("ping")]
    threading.Thread(target=lambda: list(map(stdio.send, messages)), daemon=True).start()
    ids = [stdio.receive()["id"] for _ in messages]
    assert (ids[0], ids.count("waiting"), ids.count(1)) == ("slow", budget + 1, 1)


def test_a_call_that_waited_inherits_nothing_from_the_one_that_made_room(lab):
    calls = [call("lab_tenant", {}, n) for n in range(limits.STDIO_CALLS_IN_FLIGHT + 20)]
    replies = run(*lab.command, input=lines(*calls), env=lab.env).stdout.splitlines()
    assert [body(json.loads(reply)) for reply in replies] == [{"inherited": None}] * len(calls)


def test_a_client_of_2025_03_26_may_send_batches(stdio):
    stdio.ask(request("initialize", **HELLO | {"protocolVersion": "2025-03-26"}))
    plain, quick = call("lab_wait_plain", {"seconds": 0.1}, "a"), call("lab_echo", {}, "b")
    stdio.send([cancellation("nothing")])  # notifications alone get no response
    replies = stdio.ask([plain, cancellation("nothing"), quick, 7, request("initialize", **HELLO)])
    assert [reply.get("id") for reply in replies] == ["a", "b", None, 1]
    assert [body(reply) for reply in replies[:2]] == [{"waited": True}, {"count": 5}]
    assert [reply["error"]["code"] for reply in replies[2:]] == [-32600, -32600]
    for size in (0, limits.BATCH_MESSAGES + 1):
        assert stdio.ask([quick] * size)["error"]["code"] == -32600


def test_progress_that_does_not_rise_is_dropped(stdio):
    stdio.send(call("lab_act", {"do": "regress"}, _meta={"progressToken": 0}))
    *reports, _ = (stdio.receive() for _ in range(4))
    assert [report["params"]["progress"] for report in reports] == [1, 3, 4]


def test_a_file_is_read_to_its_end_where_the_loop_would_never_report_that(lab, tmp_path):
    """kqueue, on macOS, agrees to watch a file and then stays silent at its end."""
    program = "import asyncio, lab_contract.__main__ as server\n"
    program += "asyncio.SelectorEventLoop.add_reader = lambda *_: None\nserver.main()"
    (tmp_path / "requests").write_text(lines(call("lab_echo")))
    with (tmp_path / "requests").open() as stdin:
        done = run(sys.executable, "-c", program, stdin=stdin, env=lab.env, timeout=60)
    assert (body(json.loads(done.stdout)), done.returncode) == ({"count": 5}, 0)


@pytest.mark.parametrize("left_behind", ["ok", "thread", "own thread"])
def test_clean_up_after_serving_finishes_with_its_own_status(lab, left_behind):
    program = """if True:
        import atexit, signal, sys, time, lab_contract.__main__ as server
        from toolcast.runtime.support import limits
        limits.LEFTOVER_THREAD_SECONDS = 0  # threads are then given up on after one second
        atexit.register(lambda: (time.sleep(1.5), print("atexit has run")))
        server.main()
        time.sleep(1.5)
        sys.exit(7 if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL else 1)
    """
    sent = lines(call("lab_act_async", {"do": left_behind}))
    done = run(sys.executable, "-c", program, input=sent, env=lab.env, timeout=60)
    assert (done.returncode, "atexit has run" in done.stderr) == (7, True)


@linux
def test_a_handler_may_use_a_process_pool(stdio):
    for _ in range(30):
        assert stdio.call("lab_fork") == {"sum": 3, "default": True}
    tasks = Path(f"/proc/{stdio.process.pid}/task")
    assert not any(file.read_text() for file in tasks.glob("*/children"))


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("lab_act", {"seconds": 999}, "TIMEOUT"),
        ("lab_act_async", {"do": "stubborn"}, "TIMEOUT"),
        ("lab_act_async", {"do": "thread"}, "TIMEOUT"),
        ("lab_act_async", {"do": "subtask"}, "INTERNAL_ERROR"),
        ("lab_act_async", {"do": "endless progress"}, "INTERNAL_ERROR"),
    ],
)
def test_a_handler_that_runs_wild_is_answered_for_and_does_not_block_exit(
    lab, tool, arguments, code
):
    done = run(*lab.command, input=lines(call(tool, arguments)), env=lab.env, timeout=60)
    assert (body(json.loads(done.stdout))["error"], done.returncode) == (code, 0)


def test_a_stderr_that_nobody_reads_costs_no_call(lab):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(lab.command, env=lab.env, text=True, bufsize=1, **pipes) as server:
        for number in range(2000):
            server.stdin.write(lines(call("lab_echo", {}, number)))
            assert json.loads(server.stdout.readline())["id"] == number


def test_sigterm_finishes_the_calls_in_flight(stdio):
    stdio.send(call("lab_wait_plain", {"seconds": 0.5}))
    eventually(lambda: "waiting" in stdio.stderr)
    stdio.process.send_signal(signal.SIGTERM)
    assert body(stdio.receive()) == {"waited": True}
    assert stdio.process.wait() == 0


def test_each_call_logs_one_line_without_its_arguments(stdio):
    stdio.call("lab_echo", {"text": "private"})
    (record,) = [json.loads(line) for line in stdio.stderr.splitlines() if line.startswith("{")]
    assert record.keys() == {"time", "tool", "caller", "outcome", "ms"}
    assert (record["tool"], record["caller"], record["outcome"]) == ("lab_echo", "local", "OK")


@pytest.mark.parametrize(("token", "who"), [("guest", "guest"), ("wrong", None), ("", None)])
def test_the_token_comes_from_the_environment(lab, token, who):
    with Stdio(*lab.command, env={**lab.env, "LAB_AUTH": "1", "LAB_TOKEN": token}) as server:
        answer = server.call("lab_whoami")
    assert (answer.get("caller"), answer.get("error")) == (who, None if who else "FORBIDDEN")


def test_handlers_that_cannot_be_loaded_are_named(lab, tmp_path):
    done = run(*lab.command, env={"PYTHONPATH": str(lab.folder.parent)}, cwd=tmp_path, input="")
    assert done.returncode == 2
    assert "cannot load the handlers tests.lab.tools:Tools" in done.stderr
    assert "Traceback" not in done.stderr
