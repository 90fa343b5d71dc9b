"""A stdio server that lists what a file holds. A call's result is its argument `result`."""

import json
import sys
from pathlib import Path

saved = json.loads(Path(sys.argv[1]).read_bytes())
hello = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "stand-in", "version": "1"},
    **({"instructions": saved["instructions"]} if "instructions" in saved else {}),
}
for line in sys.stdin.buffer:
    request = json.loads(line)
    match request["method"]:
        case "initialize":
            answer = {"result": hello}
        case "tools/list":
            answer = {"result": {"tools": saved["tools"]}}
        case "tools/call":
            answer = {"result": request["params"]["arguments"]["result"]}
        case _:
            answer = {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
