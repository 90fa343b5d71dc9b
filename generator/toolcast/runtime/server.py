"""Starting a generated server: its command line, or an ASGI app to mount."""

from __future__ import annotations

import argparse
import gc
import ipaddress
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ..schema.repair import BOOLEANS
from .app import Selection
from .auth import Jwt
from .config import Config, add_flags
from .contract import Contract
from .dispatch import Dispatcher
from .errors import SetupError, StoreUnavailableError
from .handlers import load_handlers
from .log import outage
from .process import exit_despite_threads
from .protocol.methods import Server

if TYPE_CHECKING:
    from starlette.types import ASGIApp


def serve(contract: Contract, argv: Sequence[str] | None = None) -> None:
    """The `main` of every generated server."""
    options = _parser(contract).parse_args(argv)
    # Start-up is nearly all imports, whose objects stay in use, so collecting would find nothing.
    gc.disable()
    try:
        (_serve_http if options.http else _serve_stdio)(contract, options)
    except SetupError as error:
        print(f"{contract.name}: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    finally:
        gc.enable()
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
    skip_confirmation: bool = False,
    public_url: str | None = None,
) -> ASGIApp:
    """The HTTP server as an app. It needs no lifespan. List any Host but loopback in `hosts`.

    Without `config`, the settings come from the environment. The last four arguments are the
    flags of those names, and their environment variables count here too.
    """
    from .transports.http import http_app

    settings = Config.read(contract, os.environ) if config is None else Config(contract, config)
    dispatcher = Dispatcher(
        contract,
        load_handlers(contract, settings.typed) if handlers is None else handlers,
        db=db or os.environ.get("TOOLCAST_DB"),
        jwt=jwt,
        transport="http",
        config=settings,
        selection=_selection(toolsets, read_only, skip_confirmation),
    )
    public_url = public_url or os.environ.get("TOOLCAST_PUBLIC_URL")
    return http_app(dispatcher, hosts, origins, public_url)


def _parser(contract: Contract) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"python -m {contract.name}_contract" if sys.argv[0].endswith("__main__.py") else None,
        description=f"The {contract.name} MCP server. It speaks stdio unless --http is given.",
    )

    def setting(flag: str, metavar: str, text: str) -> None:
        variable = "TOOLCAST_" + flag[2:].upper().replace("-", "_")
        default = os.environ.get(variable) or None
        parser.add_argument(flag, metavar=metavar, default=default, help=f"{text} [${variable}]")

    add = parser.add_argument
    add("--mock", action="store_true", help="answer with the spec's examples; needs no handlers")
    add("--http", metavar="HOST:PORT", type=_address, help="serve Streamable HTTP at /mcp")
    setting("--db", "URL", "a SQLite path or URL, or a PostgreSQL URL")
    setting("--public-url", "URL", "the URL at which clients reach /mcp, if through a proxy")
    setting("--jwt-issuer", "ISSUER", "accept the JWTs of this identity provider")
    setting("--jwt-audience", "AUDIENCE", "the `aud` that they must have; by default --public-url")
    setting("--jwks-url", "URL", "their keys, if the issuer's metadata does not name them")
    setting("--jwt-scope-claims", "NAMES", "further claims that hold scopes, with commas")
    setting("--jwt-scope-prefix", "TEXT", "what clients put before a scope to ask for it")
    add("--allow-host", metavar="HOST", action="append", default=[], help="a Host to accept")
    add("--allow-origin", metavar="URL", action="append", default=[], help="an Origin to accept")
    add(
        "--allow-anonymous", action="store_true", help="bind beyond loopback with no authentication"
    )
    sets = "".join(
        f"; {name}{'' if each.default else ' (off by default)'}: {each.description.rstrip('.')}"
        for name, each in contract.toolsets.items()
    )
    about = f"what to serve, with commas: all, default{sets} [$TOOLCAST_TOOLSETS]".replace(
        "%", "%%"
    )
    add("--toolsets", metavar="NAMES", action="append", help=about if sets else argparse.SUPPRESS)
    about = "serve only the tools that change nothing [$TOOLCAST_READ_ONLY]"
    add("--read-only", action="store_true", help=about)
    about = "run tools that have `confirm` without asking [$TOOLCAST_SKIP_CONFIRMATION]"
    asks = any(tool.confirm for tool in contract.tools)
    add("--skip-confirmation", action="store_true", help=about if asks else argparse.SUPPRESS)
    if contract.config:
        add_flags(parser, contract.config)
    return parser


def _selection(toolsets: Collection[str] | None, read_only: bool, skip: bool) -> Selection:
    """What is not given comes from the environment."""
    given = [toolsets] if isinstance(toolsets, str) else toolsets
    if given is None and (variable := os.environ.get("TOOLCAST_TOOLSETS", "").strip()):
        given = [variable]
    return Selection(
        None if given is None else ",".join(given).replace(",", " ").split(),
        read_only or _is_set("TOOLCAST_READ_ONLY"),
        skip or _is_set("TOOLCAST_SKIP_CONFIRMATION"),
    )


def _is_set(variable: str) -> bool:
    text = os.environ.get(variable, "").strip().lower() or "false"
    if text not in BOOLEANS:
        raise SetupError(f"{variable} must be true or false")
    return BOOLEANS[text]


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:8000")
    return host.strip("[]") or "127.0.0.1", int(port)


def _jwt(options: argparse.Namespace) -> Jwt | None:
    claims = (options.jwt_scope_claims or "").replace(",", " ").split()
    audience, prefix = options.jwt_audience, options.jwt_scope_prefix or ""
    if not (options.jwks_url or options.jwt_issuer or audience or claims or prefix):
        return None
    if options.public_url and not audience:
        from .transports.oauth import endpoint_url

        audience = endpoint_url(options.public_url)
    if not (options.jwt_issuer and audience):
        raise SetupError("--jwt-issuer and either --jwt-audience or --public-url go together")
    return Jwt(
        options.jwks_url, options.jwt_issuer, audience, scope_claims=claims, scope_prefix=prefix
    )


def _dispatcher(contract: Contract, options: argparse.Namespace) -> Dispatcher:
    config = None if options.mock else Config.read(contract, os.environ, vars(options))
    return Dispatcher(
        contract,
        load_handlers(contract, config.typed) if config else None,
        db=options.db,
        jwt=_jwt(options),
        transport="http" if options.http else "stdio",
        config=config,
        selection=_selection(options.toolsets, options.read_only, options.skip_confirmation),
    )


def _resume_collecting() -> None:
    gc.freeze()
    gc.enable()


def _serve_stdio(contract: Contract, options: argparse.Namespace) -> None:
    from .transports.pipes import claim_standard_streams

    streams = claim_standard_streams()  # before any import can print
    from .transports.stdio import StdioServer

    dispatcher = _dispatcher(contract, options)
    token = os.environ.get(contract.token_env or "", "").strip()
    server = StdioServer(Server(dispatcher), token, *streams)
    _resume_collecting()
    server.run()


def _serve_http(contract: Contract, options: argparse.Namespace) -> None:
    from .transports.http import run_http

    dispatcher = _dispatcher(contract, options)
    run_http(dispatcher, partial(_prepare_http, dispatcher, options), *options.http)


def _prepare_http(dispatcher: Dispatcher, options: argparse.Namespace) -> ASGIApp:
    from .transports.http import http_app

    host = options.http[0]
    if not (_is_loopback(host) or dispatcher.app.verifier or options.allow_anonymous):
        raise SetupError(
            f"{host} is reachable from other machines, and this server checks no tokens. "
            "Set up authentication, or pass --allow-anonymous."
        )
    if dispatcher.app.store and dispatcher.app.needs_store:
        try:
            dispatcher.app.store.open().migrate()  # so that a wrong or newer store stops the start
        except StoreUnavailableError as error:
            outage(error)
    hosts = [f"[{host}]" if ":" in host else host, *options.allow_host]
    app = http_app(dispatcher, hosts, options.allow_origin, options.public_url)
    _resume_collecting()
    return app


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
