"""A server's command line."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..contract.server import Configuration, Contract
from .config import FILE_SUFFIX, flag
from .options import variable

_WITH_VARIABLES = (
    ("--db", "URL", "the store: a SQLite file's path or URL, or a PostgreSQL URL"),
    ("--public-url", "URL", "the URL at which clients reach /mcp through a proxy"),
    ("--jwt-issuer", "ISSUER", "accept the JWTs of this identity provider"),
    ("--jwt-audience", "AUDIENCE", "the `aud` that a JWT needs; by default --public-url"),
    ("--jwks-url", "URL", "the provider's signing keys; by default its metadata gives the URL"),
    ("--jwt-scope-claims", "NAMES", "further claims that hold scopes, separated by commas"),
    ("--jwt-scope-prefix", "TEXT", "what clients must put before a scope when they request it"),
)


def read_flags(
    contract: Contract, argv: Sequence[str] | None, prog: str | None = None
) -> dict[str, Any]:
    """A server's flags. If one is wrong, this prints the usage of `prog` and exits with 2."""
    if not prog and sys.argv[0].endswith("__main__.py"):
        prog = f"python -m {contract.name}_contract"
    about = f"The {contract.name} MCP server. It speaks stdio unless --http is given."
    parser = argparse.ArgumentParser(prog, description=about)
    _add_own_flags(parser.add_argument, contract)
    if contract.config:
        _add_settings(parser, contract.config)
    for name, upstream in contract.all_upstreams.items():
        account = upstream.whose_account(contract.config.secrets if contract.config else ())
        parser.add_argument_group(f"account at the upstream {name}", account.replace("%(", "%%("))
    return vars(parser.parse_args(argv))


def own_flags() -> set[str]:
    """The flags that every server has, which no setting can take."""
    flags = {"--help"}
    _add_own_flags(lambda flag, **_: flags.add(flag), Contract(name="", version="", tools=()))
    return flags


def _add_own_flags(add: Callable[..., object], contract: Contract) -> None:
    def add_with_variable(flag: str, metavar: str, text: str) -> None:
        add(flag, metavar=metavar, help=f"{text} [${variable(flag[2:].replace('-', '_'))}]")

    def add_repeatable(flag: str, name: str, metavar: str, text: str) -> None:
        text += "; may be repeated"
        add(flag, dest=name, metavar=metavar, action="append", default=[], help=text)

    def add_switch(flag: str, text: str) -> None:
        add(flag, action="store_true", help=text)

    add_switch("--mock", "answer with the spec's examples; needs no handlers")
    add("--http", metavar="HOST:PORT", type=_address, help="serve Streamable HTTP at /mcp")
    for each in _WITH_VARIABLES:
        add_with_variable(*each)
    add_repeatable("--allow-host", "hosts", "HOST", "accept this Host header as well as loopback")
    about = "let the web pages of this origin call the server"
    add_repeatable("--allow-origin", "origins", "URL", about)
    add_switch("--allow-anonymous", "serve other machines even though no tokens are checked")
    add("--toolsets", metavar="NAMES", action="append", help=_toolsets_help(contract))
    add_switch("--read-only", "serve only the tools that change nothing [$TOOLCAST_READ_ONLY]")
    add_switch("--search", "list a few tools that find and call the rest [$TOOLCAST_SEARCH]")
    about = "run tools without asking the user to confirm [$TOOLCAST_SKIP_CONFIRMATION]"
    asks = any(tool.confirm for tool in contract.tools)
    add_switch("--skip-confirmation", about if asks else argparse.SUPPRESS)
    about = "publish schemas that openai, anthropic or gemini takes as strict"
    add_with_variable("--schema-profile", "API", about)


def _add_settings(parser: argparse.ArgumentParser, declared: Configuration) -> None:
    """Give each setting a flag. A secret is described in `--help`, but its flag is refused."""
    settings, root = parser.add_argument_group("settings"), declared.input.shape
    secrets = []
    for name, shape in root.properties.items():
        variable = declared.variables[name]
        about = root.about(name)
        if name in root.required:
            about = f"{about} Required." if about else "Required."
        options: dict[str, Any] = {"dest": flag(name), "metavar": name.upper()}
        if name in declared.secrets:
            secrets.append(f"{variable}, or a file named by {variable}{FILE_SUFFIX}: {about}")
            # Without this, argparse would print the flag as unknown, together with its value.
            options |= {"help": argparse.SUPPRESS, "type": partial(_refuse_flag, variable)}
        else:
            options["help"] = f"{about} [${variable}]".replace("%", "%%")
        if shape.is_only("boolean"):
            options |= {"nargs": "?", "const": "true", "metavar": "true|false"}
        settings.add_argument(flag(name), **options)
    for line in secrets:
        parser.add_argument_group("secret setting", line.replace("%(", "%%("))


def _refuse_flag(variable: str, _value: str) -> None:
    raise argparse.ArgumentTypeError(f"other users can see flags, so set {variable} instead")


def _toolsets_help(contract: Contract) -> str:
    if not contract.toolsets:
        return argparse.SUPPRESS
    text = "the toolsets to serve, separated by commas: all, default"
    for name, toolset in contract.toolsets.items():
        note = "" if toolset.default else " (off by default)"
        text += f"; {name}{note}: {toolset.description.rstrip('.')}"
    return f"{text} [$TOOLCAST_TOOLSETS]".replace("%", "%%")


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:8000")
    return host.strip("[]") or "127.0.0.1", int(port)
