"""Starting a generated server: its command line, or an ASGI app to mount."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .app.config import Config
from .app.options import Options
from .backends.python.loading import load_handlers
from .calls.dispatch import Dispatcher
from .contract.server import Contract
from .handlers.invocation import Transport
from .protocol.methods import Server
from .sign_in.verifiers import Jwt
from .support.errors import SetupError, StoreUnavailableError
from .support.lazy import no_collection
from .support.log import log_outage
from .support.process import exit_despite_threads
from .support.secrets import mask_printing

if TYPE_CHECKING:
    from starlette.types import ASGIApp


def serve(contract: Contract, argv: Sequence[str] | None = None) -> None:
    """Run a server as its command line says, until it is told to stop.

    This is the `main` of every generated package. `contract` is that package's `CONTRACT`, and
    `argv` holds the flags, by default those in `sys.argv`. `--help` lists them all.

    The server speaks MCP on stdin and stdout, or over HTTP if `--http` is given. Call this from the
    main thread, since it handles SIGTERM and SIGINT. If a flag, a setting or the handlers are
    wrong, it prints the reason and exits with status 2.
    """
    flags = {}
    if sys.argv[1:] if argv is None else argv:  # most hosts give none, and so need no parser
        from .app.flags import read_flags

        flags = read_flags(contract, argv)
    try:
        with no_collection():
            options = Options.read(flags)
            if options.address:
                _serve_http(contract, options, flags, *options.address)
            else:
                _serve_stdio(contract, options, flags)
    except SetupError as error:
        print(f"{contract.name}: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    exit_despite_threads()


def asgi_app(
    contract: Contract,
    handlers: object | None = None,
    *,
    db: str | None = None,
    jwt: Jwt | None = None,
    hosts: Sequence[str] = (),
    origins: Sequence[str] = (),
    config: Mapping[str, Any] | None = None,
    toolsets: Collection[str] | None = None,
    read_only: bool = False,
    search: bool = False,
    skip_confirmation: bool = False,
    schema_profile: str | None = None,
    public_url: str | None = None,
    allow_anonymous: bool = False,
) -> ASGIApp:
    """The HTTP server as an ASGI app, to mount in another app or to run with any ASGI server.

        app.mount("/notes", asgi_app(CONTRACT, hosts=["notes.example.com"]))

    The app works without lifespan events, which a mounted app does not get.

    - `contract`: the generated package's `CONTRACT`.
    - `handlers`: the handlers object. By default, the spec's `server.handlers` makes it.
    - `db`: the store, as a SQLite file's path or a database URL. By default it is $TOOLCAST_DB, or
      else a file in the user's data folder.
    - `jwt`: which JWTs to accept. By default, $TOOLCAST_JWT_ISSUER and the other variables say.
      The handlers' `verify_bearer_token` is the other way to check tokens.
    - `hosts`: the values of the Host header to accept, besides loopback.
    - `origins`: the origins whose web pages may call the server.
    - `config`: the values of the spec's settings. By default they come from the environment.
    - `toolsets`: the names of the toolsets to serve. By default it is $TOOLCAST_TOOLSETS, or else
      those that the spec switches on.
    - `read_only`: serve only the tools that change nothing. $TOOLCAST_READ_ONLY also sets it.
    - `search`: list a few tools that find and call the rest. $TOOLCAST_SEARCH also sets it.
    - `skip_confirmation`: run the tools that have `confirm` without asking the user.
      $TOOLCAST_SKIP_CONFIRMATION also sets it.
    - `schema_profile`: "openai", "anthropic" or "gemini", to publish input schemas within that
      API's strict rules. By default it is $TOOLCAST_SCHEMA_PROFILE.
    - `public_url`: the URL at which clients reach `/mcp`, if the server is behind a proxy. By
      default it is $TOOLCAST_PUBLIC_URL.
    - `allow_anonymous`: serve other machines even though no tokens are checked.
    """
    from .transports.http import http_app

    options = Options.read(
        {
            "db": db,
            "jwt": jwt,
            "hosts": hosts,
            "origins": origins,
            "toolsets": toolsets,
            "read_only": read_only,
            "search": search,
            "skip_confirmation": skip_confirmation,
            "schema_profile": schema_profile,
            "public_url": public_url,
            "allow_anonymous": allow_anonymous,
        }
    )
    settings = Config.read(contract, os.environ) if config is None else Config(contract, config)
    return http_app(_dispatcher(contract, options, "http", settings, handlers), options)


def _config(contract: Contract, flags: Mapping[str, Any]) -> Config | None:
    config = None if flags.get("mock") else Config.read(contract, os.environ, flags)
    mask_printing()
    return config


def _dispatcher(
    contract: Contract,
    options: Options,
    transport: Transport,
    config: Config | None,
    handlers: object | None = None,
) -> Dispatcher:
    """Without `config`, the server is a mock."""
    if config and handlers is None:
        handlers = load_handlers(contract, config.typed)
    dispatcher = Dispatcher(
        contract,
        handlers,
        db=options.db,
        jwt=options.jwt,
        transport=transport,
        config=config,
        selection=options.selection,
    )
    dispatcher.app.check_store()
    return dispatcher


def _resume_gc() -> None:
    """Switch garbage collection back on, but not for the objects that start-up made."""
    gc.freeze()
    gc.enable()


def _serve_stdio(contract: Contract, options: Options, flags: Mapping[str, Any]) -> None:
    from .transports.pipes import claim_standard_streams

    streams = claim_standard_streams()  # before any import can print
    from .transports.stdio import StdioServer

    if options.jwt and not contract.token_env:
        raise SetupError(
            "over stdio, a JWT comes in the variable that server.token_env names, and the spec "
            "names none. Add --http, or leave out --jwt-issuer and TOOLCAST_JWT_ISSUER."
        )
    dispatcher = _dispatcher(contract, options, "stdio", _config(contract, flags))
    token = os.environ.get(contract.token_env or "", "").strip()
    server = StdioServer(Server(dispatcher), token, *streams)
    _resume_gc()
    server.run()


def _serve_http(
    contract: Contract, options: Options, flags: Mapping[str, Any], host: str, port: int
) -> None:
    from .transports.http import http_app, run_http

    dispatcher = _dispatcher(contract, options, "http", _config(contract, flags))

    def prepare() -> ASGIApp:
        app, store = http_app(dispatcher, options), dispatcher.app.store
        if store and dispatcher.app.needs_store:
            try:
                store.open().migrate()  # so that a wrong or newer store stops the start
            except StoreUnavailableError as error:
                log_outage(error)
        _resume_gc()
        return app

    run_http(dispatcher, prepare, host, port)
