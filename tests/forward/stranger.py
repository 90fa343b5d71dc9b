"""A stdio MCP server of 2025 that does whatever a call tells it to: python stranger.py FOLDER.

It lists what FOLDER/lists.json holds, and notes each message that it gets in FOLDER/seen.
"""

import itertools
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

FOLDER = Path(sys.argv[1])
MEMBERS = {"tools/list": "tools", "resources/list": "resources", "prompts/list": "prompts"}
MEMBERS["resources/templates/list"] = "resourceTemplates"
FORM = {"type": "object", "properties": {"name": {"type": "string"}}}
writing, answers, ids, count = threading.Lock(), {}, itertools.count(1), itertools.count(1)


def write(text):
    with writing:
        sys.stdout.write(text)
        sys.stdout.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")


def as_text(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}]}


def ask(method, params):
    answers[id := f"q{next(ids)}"] = queue.Queue()
    send(id=id, method=method, params=params)
    return answers[id].get()


def run(id, params):
    given = params.get("arguments", {})
    time.sleep(given.get("wait", 0))
    if "effect" in given:
        with (FOLDER / "effects").open("a") as file:
            file.write(given["effect"] + "\n")
        time.sleep(given.get("then", 0))
    match given.get("do"):
        case "crash":
            print("The disk is full.", file=sys.stderr, flush=True)
            os._exit(3)
        case "hang":
            return
        case "freeze":
            return os.kill(os.getpid(), signal.SIGSTOP)
        case "print":
            write('Working...\n{"level": "info"}\n{oops\n[1]\n\nand no line break')
        case "notify":
            while True:
                send(method="notifications/message", params={"data": "x"})
        case "endless":
            while True:
                write("x" * 65536)
        case "swell":
            return write(f'{{"jsonrpc":"2.0","id":{id},"result":{{"a":[{"[]," * 600_000}0]}}}}\n')
        case "leak":
            print("x" * 290 + os.environ["API_KEY"], file=sys.stderr, flush=True)
            os._exit(3)
        case "ask later":
            send(id=id, result=as_text("Started."))
            time.sleep(0.5)
            return ask("elicitation/create", {"message": "Who?", "requestedSchema": FORM})
        case "spawn":
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
            child = subprocess.Popen(
                ["sleep", "600"], stdout=subprocess.DEVNULL, start_new_session=True
            )
            threading.Thread(target=time.sleep, args=[600], daemon=False).start()
            return send(id=id, result=as_text([os.getpid(), child.pid]))
        case "announce":
            send(method="notifications/tools/list_changed")
        case "progress":
            for step in (1, "two", 2):
                about = {"progress": step, "total": 2, "message": "Half\u200b"}
                token = params["_meta"]["progressToken"]
                send(method="notifications/progress", params={"progressToken": token, **about})
        case "ask":
            question = given.get("question", {"message": "Who?", "requestedSchema": FORM})
            answer = ask(given.get("method", "elicitation/create"), question)
            result = as_text(answer.get("result") or answer["error"])
            return send(id=id, result=result | {"isError": "error" in answer})
    if "raw" in given:
        return write(f'{{"jsonrpc":"2.0","id":{id},{given["raw"]}}}\n')
    about = {"arguments": given, "pid": os.getpid(), "count": next(count), "argv": sys.argv[2:]}
    send(id=id, result=given.get("result") or as_text(about | {"env": dict(os.environ)}))


for line in sys.stdin:
    with (FOLDER / "seen").open("a") as seen:
        seen.write(line)
    message, lists = json.loads(line), json.loads((FOLDER / "lists.json").read_text())
    id, method, params = message.get("id"), message.get("method"), message.get("params", {})
    if method is None:
        answers[id].put(message)
    elif method == "initialize":
        offers = {name: {} for name in ("tools", "resources", "prompts")}
        about = {"name": "stranger", "version": lists.get("version", "1")}
        greeting = {"protocolVersion": "2025-06-18", "capabilities": offers, "serverInfo": about}
        send(id=id, result=greeting | {"instructions": lists.get("instructions", "")})
    elif method in MEMBERS:
        send(id=id, result={MEMBERS[method]: lists.get(MEMBERS[method], [])})
    elif method == "tools/call":
        threading.Thread(target=run, args=[id, params], daemon=True).start()
    elif id is not None:
        send(id=id, **lists[method])
