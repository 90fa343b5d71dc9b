"""`toolcast call`: calls one tool of a spec's server, or of any other, from the command line."""

import os
import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from ..emit.package import render_package
from ..pipeline import import_package
from ..runtime.app.config import Config
from ..runtime.app.flags import read_flags
from ..runtime.app.options import Options
from ..runtime.contract.names import GET_JOB, KEY_FIELD, SEARCH_TOOLS, WAIT_FIELD
from ..runtime.handlers.reply import with_blocks
from ..runtime.support.errors import SetupError
from ..saving import save
from ..schema.hidden import escape_hidden
from ..schema.repair import from_text
from ..schema.shape import Shape
from ..schema.values import JsonObject, dumps, loads, mapping
from ..schema.violations import overlong_fractions
from ..sources import Source
from ..spec import InputError, Spec, ToolSpec
from ..spec.borrowing import why_no_refresh_token
from ..spec.source.diagnostics import did_you_mean, visible
from .launching import places_of_handlers
from .options import Headers, Timeout, source_of
from .project import find_project, load_specs
from .questions import ask_at_terminal

_TIMEOUT = 300.0
_LOOK_SECONDS = 10


def call(
    ctx: typer.Context,
    tool: Annotated[str, typer.Argument(help="The tool's name, or its key in the spec.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=VALUE]... [SOURCE]",
            help="Each VALUE is read as the type that the tool's schema gives it. Write NAME:=JSON "
            "to send an exact JSON value. SOURCE is a spec (by default, the project's), a URL, or "
            "`-- COMMAND`. With a spec, flags after `--` go to its server, as in `-- --mock`.",
        ),
    ] = None,
    header: Headers = None,
    timeout: Timeout = _TIMEOUT,
) -> None:
    """Call one tool, and print its result as JSON. Exit with 1 if the tool gives an error."""
    pairs = [word for word in words or () if "=" in word and not Source(word).is_url]
    where, *more = [word for word in words or () if word not in pairs] or [""]
    if more:
        raise typer.BadParameter(f"give one source, and write an argument as {where}=VALUE")
    with ExitStack() as stack:
        is_own = not (Source(where).is_url or (ctx.obj and not ctx.obj[0].startswith("-")))
        if not is_own:
            source = source_of(where, ctx.obj, header, timeout)
        else:
            specs = load_specs([Path(where)] if where else find_project().specs)
            spec, found = _find_tool(tool, specs)
            tool, source = found.name, stack.enter_context(_own_server(spec, ctx.obj, timeout))
        if header and not source.is_url:
            why = "Over stdio, the call would be made as the server itself"
            raise typer.BadParameter(f"--header is for a URL. {why}")
        listed, session = stack.enter_context(source.open(ask_at_terminal))
        assert session
        is_unlisted = is_own and spec.named(SEARCH_TOOLS) in listed.by_name
        published = found if is_unlisted else _find_tool(tool, [listed])[1]
        arguments = _arguments(published.input.shape, pairs)
        shown, has_failed = _outcome(session.call(tool, arguments))
        get_job = _get_job_of(listed)
        while get_job and get_job != tool and _is_working(shown):
            state = f"Job {shown['job_id']}: {shown.get('message', 'working')}"
            print(visible(state), file=sys.stderr)
            look = {"job_id": shown["job_id"], WAIT_FIELD: int(min(timeout / 2, _LOOK_SECONDS))}
            shown, has_failed = _outcome(session.call(get_job, look))
        session.check_delivery()
        if has_failed and isinstance(shown, dict) and "incident" in shown:
            print(session.read_stderr(), end="", file=sys.stderr)  # the traceback is there
        elif has_failed and is_own:
            log = session.read_stderr().splitlines(keepends=True)
            sys.stderr.writelines(line for line in log if '"problem":' in line)
    print(escape_hidden(dumps(shown, indent=2).decode()))
    raise typer.Exit(1 if has_failed else 0)


def _get_job_of(listed: Spec) -> str | None:
    """The user has not asked for this call, so no tool but toolcast's own may pass for it."""
    for tool in listed.tools:
        is_named = f"_{tool.name}".endswith(f"_{GET_JOB}")
        if (
            is_named
            and tool.read_only
            and set(tool.input.shape.properties) == {"job_id", WAIT_FIELD}
        ):
            return tool.name
    return None


def _is_working(shown: object) -> bool:
    return mapping(shown).get("status") == "working" and "job_id" in mapping(shown)


def _find_tool(name: str, specs: Sequence[Spec]) -> tuple[Spec, ToolSpec]:
    """Find a tool by its published name or, failing that, by its key."""
    tools = [(spec, tool) for spec in specs for tool in spec.all_tools]
    found = [(spec, tool) for spec, tool in tools if tool.name == name]
    found = found or [(spec, tool) for spec, tool in tools if tool.key == name]
    sources = ", ".join(spec.source for spec in specs)
    if len(found) > 1:
        raise InputError.of(sources, "conflict", f"each has the tool {name}", "Name one spec.")
    if not found:
        unusable = {each.name: each.problem for spec in specs for each in spec.invalid}
        names = [tool.name for _, tool in tools]
        otherwise = f"The tools are: {', '.join(names) or 'none'}."
        hint = did_you_mean(name, [*names, *(tool.key for _, tool in tools)], otherwise)
        message = f"{name}: {unusable[name]}" if name in unusable else f"no tool is named {name}"
        raise InputError.of(sources, "unknown-tool", message, hint)
    return found[0]


@contextmanager
def _own_server(spec: Spec, flags: Sequence[str], timeout: float) -> Iterator[Source]:
    """Yield the command that runs a spec's server.

    The package is generated into a temporary folder, so that the call sees the spec as it is now.
    """
    with tempfile.TemporaryDirectory() as folder:
        files = render_package(spec)
        if any(each.has_tokens for each in spec.all_upstreams.values()):
            _check_store(spec, files, flags)
        save({Path(folder, spec.package, name): text.encode() for name, text in files.items()})
        places = [folder, *places_of_handlers(spec)]
        path = os.pathsep.join(filter(None, [*map(str, places), os.environ.get("PYTHONPATH")]))
        env = {"PYTHONPATH": path, "TOOLCAST_TOOLSETS": os.environ.get("TOOLCAST_TOOLSETS", "all")}
        yield Source([sys.executable, "-P", "-m", spec.package, *flags], timeout=timeout, env=env)


def _check_store(spec: Spec, files: Mapping[str, str], argv: Sequence[str]) -> None:
    with import_package(files) as contract, suppress(SetupError):  # the server will report that
        flags = read_flags(contract, argv, prog="toolcast call TOOL --")
        settings = Config.read(contract, os.environ, flags).values
        rotates = any(each.needs_store(settings) for each in contract.all_upstreams.values())
        if rotates and not flags["mock"] and (why := why_no_refresh_token(Options.read(flags).db)):
            raise InputError.of(spec.source, "conflict", "an upstream has a refresh token", why)


def _arguments(root: Shape, pairs: Sequence[str]) -> JsonObject:
    """Turn NAME=VALUE and NAME:=JSON pairs into arguments. Add an idempotency key if needed."""
    arguments: JsonObject = {}
    for pair in pairs:
        written, _, text = pair.partition("=")
        name = written.removesuffix(":")
        if name in arguments:
            raise typer.BadParameter(f"{name} is given twice; write a list as {name}=a,b")
        try:
            text.encode()  # a command line may hold bytes that are not UTF-8
            shape = root.child(name) or Shape({})
            arguments[name] = from_text(shape, text) if name == written else loads(text)
        except ValueError as error:
            raise typer.BadParameter(f"the value of {name} cannot be read: {error}") from None
        if overlong_fractions(arguments[name]):  # the SDK's client would round them
            raise typer.BadParameter(f"""to keep all its digits, write {name}:='"DIGITS"'""")
    if KEY_FIELD in root.properties and KEY_FIELD not in arguments:
        arguments[KEY_FIELD] = str(uuid.uuid4())
        print(f"To retry, add {KEY_FIELD}={arguments[KEY_FIELD]}", file=sys.stderr)
    return arguments


def _outcome(response: JsonObject) -> tuple[Any, bool]:
    """What to print, and whether the call failed. JSON in a text block is printed as JSON."""
    if "error" in response:
        return {"error": response["error"]}, True
    result = response["result"]
    blocks = result["content"] if isinstance(result.get("content"), list) else []
    body = result.get("structuredContent")
    with suppress(LookupError, TypeError, ValueError):
        first = loads(blocks[0]["text"])
        is_the_body = isinstance(first, dict | list) if body is None else first == body
        if isinstance(first, dict) and isinstance(body, dict) and blocks[1:]:
            # The body may repeat the other blocks, in one more member.
            is_the_body = first.items() <= body.items() and len(body) <= len(first) + 1
        if is_the_body:
            body, blocks = first, blocks[1:]
    if blocks and body is not None and (not isinstance(body, dict) or "content" in body):
        body = {"result": body}  # it has no room for the blocks
    return with_blocks(body, blocks), bool(result.get("isError"))
