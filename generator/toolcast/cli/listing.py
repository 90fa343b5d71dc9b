"""Reaches the server that `import --forward` names, and reads its lists."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import typer

from ..emit.package import render_package
from ..importers.forward.upstream import Upstream
from ..importers.yaml_text import dump
from ..pipeline import import_package
from ..runtime import Caller, Contract, Input
from ..runtime.app.config import Config
from ..runtime.contract.backends import USUAL
from ..runtime.support.errors import SetupError
from ..schema.values import JsonObject, cut, without_empty
from ..sources import Source
from ..spec import InputError, Spec, parse_spec
from ..spec.backends.forward.lock import Locked
from ..spec.backends.forward.verify import ServerCheck, UnreachableError
from ..spec.findings import Server
from .import_report import SKIP_HINT
from .output import warn
from .verify import configured


@dataclass(frozen=True)
class ForwardOptions:
    """What the command line asks for."""

    out: Path
    source: Source | None
    upstream: str | None
    env: Sequence[str]
    timeout: float
    skip_invalid: bool


def upstream_of(
    source: Source, env: Sequence[str], prefix: str, taken: Collection[str]
) -> Upstream:
    upstream = Upstream(prefix, taken)
    if not isinstance(source.where, str):
        if source.headers:
            raise typer.BadParameter("--header is for a URL")
        return upstream.of_command(source.where, env)
    if not source.is_url or env:
        raise typer.BadParameter(
            "--env is for a command" if env else "--forward needs a URL, or -- COMMAND"
        )
    try:
        return upstream.of_url(source.where, source.headers)
    except ValueError as error:
        raise typer.BadParameter(f"the URL cannot be read: {error}") from None


def list_again(
    spec: Spec, name: str, options: ForwardOptions, locked: Locked | None
) -> tuple[Upstream | None, JsonObject]:
    """List a server for an update. Return any source as an upstream, and the lists.

    Without a source, the server is reached as the spec says, with the environment's settings.
    """
    own = spec.all_upstreams[name].settings if name in spec.all_upstreams else ()
    if options.source is None:
        with import_package(render_package(spec)) as contract:
            return None, _list(configured(spec, _only(contract, name), [], {}), name, options)
    # Another upstream's setting, which may be its secret, must never go to this one.
    taken = set(spec.config.variables if spec.config else ()).difference(own)
    prefix = "" if list(spec.all_upstreams) == [name] else f"{name}_"
    prefix = locked.written.get("upstream", {}).get("prefix", "") if locked else prefix
    upstream = upstream_of(options.source, options.env, prefix, taken)
    return upstream, list_source(upstream, options)


def _only(contract: Contract, name: str) -> Contract:
    """A contract with just this upstream, which needs none of the others' settings."""
    upstream, config = contract.all_upstreams[name], contract.config
    if config:
        needed = [each for each in config.input.shape.required if each in upstream.settings]
        config = replace(
            config, input=Input(config.input.schema | {"required": needed}), parse=dict
        )
    return replace(contract, upstream=None, upstreams={name: upstream}, config=config)


def list_source(upstream: Upstream, options: ForwardOptions) -> JsonObject:
    """The server is reached just as the generated one will reach it, and so lists the same."""
    document = {"format": 1, "server": {"name": "source", "version": "1"}, "tools": {}}
    document |= without_empty({"config": upstream.config, "upstream": upstream.declared})
    with import_package(render_package(parse_spec(dump(document), "the source"))) as contract:
        try:
            config = Config(contract, upstream.values)
        except SetupError as error:
            raise InputError.of("the source", "bad-value", str(error)) from None
        return _list(Server(contract, config, Caller("local", authenticated=False)), USUAL, options)


def _list(server: Server, name: str, options: ForwardOptions) -> JsonObject:
    check = ServerCheck(server._replace(timeout=options.timeout), name)
    try:
        listed = asyncio.run(check.fetch())
    except UnreachableError as error:
        hint = "It gets few of your variables. Pass any that it needs with --env NAME."
        if check.target.startswith("http"):
            hint = "It must speak Streamable HTTP. Pass any token with --header."
        elif "cannot start" in str(error):
            hint = ""
        raise InputError.of(cut(check.target, 100), "server-failed", str(error), hint) from None
    for member, why in check.unlisted.items():
        if not options.skip_invalid:
            message = f"its {member} could not be listed: {why}"
            raise InputError.of(cut(check.target, 100), "server-failed", message, SKIP_HINT)
        warn([f"left out its {member}: {why}"])
    return listed
