"""The HTTP server: its routes, and running it with uvicorn."""

import asyncio
import contextlib
import importlib
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from typing import TYPE_CHECKING

from starlette.responses import JSONResponse
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from .. import limits
from ..dispatch import Dispatcher
from ..errors import SetupError
from ..log import log
from ..process import stopping_with
from ..protocol.methods import Server
from ..workers import run_until
from .gate import METADATA_PATH, AllowList, Gate
from .rest import RestEndpoint
from .streamable import McpEndpoint

if TYPE_CHECKING:
    import uvicorn


def http_app(dispatcher: Dispatcher, hosts: Sequence[str], origins: Sequence[str]) -> ASGIApp:
    allowed = AllowList(hosts, origins)
    mcp = Gate(dispatcher, allowed, McpEndpoint(Server(dispatcher)))
    routes = [
        Route("/mcp", mcp, methods=["POST"]),
        Route("/healthz", JSONResponse({"status": "ok"}), methods=["GET"]),
    ]
    if jwt := dispatcher.app.jwt:  # RFC 9728: how an MCP client finds out where to get a token
        metadata = JSONResponse({"resource": jwt.audience, "authorization_servers": [jwt.issuer]})
        routes += [Route(METADATA_PATH + end, metadata, methods=["GET"]) for end in ("", "/mcp")]
    declared = [
        Route(
            tool.rest.path,
            Gate(dispatcher, allowed, RestEndpoint(dispatcher, tool), tool.name),
            methods=[tool.rest.method],
        )
        for tool in dispatcher.contract.tools
        if tool.rest
    ]
    declared.sort(key=lambda route: route.path.count("{"))  # /a/new before /a/{id}

    @contextlib.asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        await dispatcher.open()
        yield
        await dispatcher.shut_down()

    router = Router(routes + declared, redirect_slashes=False, lifespan=lifespan)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if not dispatcher.is_open and scope["type"] != "lifespan":  # a mounted app gets no events
            await dispatcher.open()
        # Nearly every request is this one, and the router would add a twentieth to its cost.
        is_mcp = scope.get("method") == "POST" and scope["path"] == "/mcp"
        await (mcp if is_mcp and not scope.get("root_path") else router)(scope, receive, send)

    return app


def run_http(dispatcher: Dispatcher, prepare: Callable[[], ASGIApp], host: str, port: int) -> None:
    """`prepare` is called once the handlers have been entered, and may raise a SetupError."""
    loop = _new_loop()
    loop.run_until_complete(dispatcher.open())
    server: uvicorn.Server | None = None

    async def serve() -> None:
        nonlocal server
        server = _server(prepare())
        listener = _listen(host, port)
        shown = f"[{host}]" if ":" in host else host
        log(listening=f"http://{shown}:{listener.getsockname()[1]}/mcp")
        await server.serve([listener])

    def stop() -> None:
        if server:
            server.should_exit = True
        else:
            loop.call_soon_threadsafe(stop)

    # uvicorn raises the signal again once it has drained. Taking it here makes the exit clean.
    with stopping_with(stop):
        run_until(loop.create_task(serve()), dispatcher.shut_down)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _server(app: ASGIApp) -> "uvicorn.Server":
    import uvicorn

    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        access_log=False,
        server_header=False,
        log_level="warning",
        timeout_graceful_shutdown=limits.SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        return importlib.import_module("uvloop").new_event_loop()  # type: ignore[no-any-return]
    except ImportError:
        return asyncio.new_event_loop()
