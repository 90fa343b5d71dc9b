"""One HTTP server with a path for each habit. Its argument is the port."""

import asyncio
import contextlib
import json
import sys

import uvicorn
from mcp.server import MCPServer
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route

server = MCPServer("site")
pong = asyncio.Event()


@server.tool()
def echo(text: str) -> str:
    return text


async def pinging(request):
    """A 2025 server that answers each request only after its own ping has been answered."""
    message = await request.json()
    if message.get("id") == "ping":
        pong.set()
    if "method" not in message or "id" not in message:
        return Response(status_code=202)
    result = {"protocolVersion": "2025-06-18", "tools": [{"name": "echo"}]}

    async def events():
        pong.clear()
        yield 'data: {"jsonrpc": "2.0", "id": "ping", "method": "ping"}\n\n'
        await pong.wait()
        yield f"data: {json.dumps({'jsonrpc': '2.0', 'id': message['id'], 'result': result})}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


async def silent(request):
    await asyncio.sleep(30)


@contextlib.asynccontextmanager
async def lifespan(app):
    async with server.session_manager.run():
        yield


port = int(sys.argv[1])
routes = [
    Mount("/mcp", server.streamable_http_app(streamable_http_path="/")),  # answers /mcp with 307
    Mount("/old", server.sse_app()),
    Route("/pinging", pinging, methods=["POST"]),
    Route("/silent", silent, methods=["POST"]),
    Route("/page", HTMLResponse("<p>Hello")),
    Route("/away", RedirectResponse(f"http://localhost:{port}/mcp/")),
    Route("/huge", Response(b" " * (2 << 20), media_type="application/json")),
]
uvicorn.run(Starlette(routes=routes, lifespan=lifespan), host="127.0.0.1", port=port)
