"""A stdio server with one habit, named by its first argument. It leaves a child running."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

CURSORS = {
    "endless": [str(number) for number in range(2000)],
    "first-empty": ["", "2"],
    "last-empty": ["1", "2", ""],
}
habit = sys.argv[1]
if habit == "banner":
    print("Welcome!\n")
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], stdout=sys.stderr)
Path(sys.argv[2]).write_text(str(child.pid))
for line in sys.stdin:
    message = json.loads(line)
    method, params = message["method"], message.get("params", {})
    if habit == "hangs":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(60)
    elif habit == "dies":
        sys.exit("no licence key")
    elif habit == "babbles":
        print("Starting \x1b[2J up", flush=True)
    elif habit == "picky" and method not in ("initialize", "tools/list"):
        continue
    elif habit == "fragile" and method == "server/discover":
        sys.exit("unknown method")
    elif "id" in message:
        answer = {"result": {"protocolVersion": "2025-11-25", "serverInfo": {"name": "scripted"}}}
        if habit == "modern" and "_meta" not in params:
            answer = {"error": {"code": -32601, "message": "Method not found"}}
        elif method == "tools/list":
            cursors = [None, *CURSORS.get(habit, ["1", "2"])]
            cursor = params.get("cursor")
            page = cursors.index((cursor or None) if habit == "last-empty" else cursor)
            more = {"nextCursor": cursors[page + 1]} if cursors[page + 1 :] else {}
            answer = {"result": {"tools": [{"name": f"t{page}", "inputSchema": {}}], **more}}
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/message"}))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
