"""The HTTP server: its routes, and running it with uvicorn."""

import asyncio
import contextlib
import importlib
import socket
from collections.abc import AsyncIterator, Callable
from typing import Any, cast
from urllib.parse import urlsplit

import uvicorn
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from ..app.options import Options
from ..calls.dispatch import Dispatcher
from ..protocol.methods import Server
from ..support import limits
from ..support.errors import SetupError
from ..support.log import log
from ..support.process import also_on_sigterm, stopping_with
from ..support.workers import run_until
from .access import Access
from .allowed import AllowList, Cors
from .asgi import connection_of
from .connections import Connections, most_connections
from .gate import Gate
from .oauth import ProtectedResource
from .query import with_slashes_hidden
from .readiness import Readiness
from .rest import RestEndpoint
from .streamable import McpEndpoint


def http_app(dispatcher: Dispatcher, options: Options) -> ASGIApp:
    """The app behind every way of serving HTTP. Raises a SetupError if it must not serve."""
    resource = ProtectedResource(dispatcher.app, options.public_url)
    access = Access(dispatcher.app, options)
    if dispatcher.is_open:  # or else it is not known yet whether the handlers check tokens
        access.check()
    allowed = AllowList(_hosts(options), options.origins)
    gate = Gate(dispatcher, allowed, access, resource, most_connections())
    mcp = gate.before(McpEndpoint(Server(dispatcher)))
    declared = [
        Route(
            tool.rest.path,
            gate.before(RestEndpoint(dispatcher, tool), tool),
            methods=[tool.rest.method],
        )
        for tool in dispatcher.contract.tools
        if tool.rest
    ]
    routes = [
        Route("/mcp", mcp, methods=["POST"]),
        Route("/healthz", JSONResponse({"status": "ok"}), methods=["GET"]),
        Route("/readyz", Readiness(dispatcher).respond, methods=["GET"]),
        *resource.routes(),
        *declared,
    ]
    routes.sort(key=lambda route: route.path.count("{"))  # /a/new before /a/{id}

    @contextlib.asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        await dispatcher.open()
        try:
            access.check()
            yield
        finally:
            await dispatcher.shut_down()

    router = Router(routes, redirect_slashes=False, lifespan=lifespan)

    is_first = not options.address

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal is_first
        if is_first:
            # A mounted app is not told of the end, and uvicorn then dies without running `atexit`.
            also_on_sigterm(dispatcher.close_early)
            is_first = False
        if scope["type"] != "lifespan":  # a mounted app gets no events, so a request starts it
            try:
                if not dispatcher.is_open:
                    await dispatcher.open()
                access.check()
            except SetupError as error:
                log(problem=f"cannot start: {error}")
                refusal = Response("This server could not start. Its log says why.", 503)
                return await refusal(scope, receive, send)
        # Nearly every request is this one, so it is spared the router.
        is_mcp = scope.get("method") == "POST" and scope["path"] == "/mcp"
        if is_mcp and not scope.get("root_path"):
            return await mcp(scope, receive, send)
        connection_of(scope).count_requests(0)
        await router(with_slashes_hidden(scope), receive, send)

    return Cors(app, options.origins) if options.origins else app


def _hosts(options: Options) -> list[str]:
    """The values of the Host header that the options name."""
    bound = [_in_url(options.address[0])] if options.address else []
    public = [urlsplit(options.public_url).netloc] if options.public_url else []
    return [*bound, *public, *options.hosts]


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def run_http(dispatcher: Dispatcher, prepare: Callable[[], ASGIApp], host: str, port: int) -> None:
    """`prepare` is called once the handlers have been entered, and may raise a SetupError."""
    loop = _new_loop()
    loop.run_until_complete(dispatcher.open())
    server: uvicorn.Server | None = None

    async def serve() -> None:
        nonlocal server
        server = _Server(prepare(), dispatcher)
        listener = _listen(host, port)
        log(listening=f"http://{_in_url(host)}:{listener.getsockname()[1]}/mcp")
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


class _Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, dispatcher: Dispatcher) -> None:
        config = uvicorn.Config(
            app,
            http=cast("Any", Connections(most_connections())),
            lifespan="off",
            ws="none",
            proxy_headers=bool(dispatcher.app.jwt),  # only the URLs for signing in depend on them
            access_log=False,
            server_header=False,
            log_level="warning",
            timeout_graceful_shutdown=limits.SHUTDOWN_SECONDS,
        )
        super().__init__(config)
        self._dispatcher = dispatcher

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._dispatcher.app.stop_waiting()
        await super().shutdown(sockets)


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        return importlib.import_module("uvloop").new_event_loop()  # type: ignore[no-any-return]
    except ImportError:
        return asyncio.new_event_loop()
