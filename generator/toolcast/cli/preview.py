"""`toolcast preview`: prints what a host gives the model of a server's tools, and what it drops."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..preview import HOSTS, Host, Preview, ToolView, preview_of
from ..rules.offered import listed_to
from ..schema.collecting import grouped
from ..schema.profiles import PROFILES, forms_of
from ..schema.values import JsonObject
from ..spec import InputError, Spec
from ..spec.source.diagnostics import did_you_mean, visible
from .options import TIMEOUT, Headers, Timeout, one_of, source_of
from .output import plural, print_json


def preview(
    ctx: typer.Context,
    host: Annotated[str, typer.Option(help=f"One of {', '.join(HOSTS)}.", callback=one_of(HOSTS))],
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TOOL] SOURCE",
            help="SOURCE is a spec, a saved tools/list, a URL, or `-- COMMAND` for a stdio server.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(help="The server's name in the host's settings. By default, its own."),
    ] = None,
    schema_profile: Annotated[
        str | None,
        typer.Option(
            help=f"Show a spec as it is served with this profile: {', '.join(PROFILES)}.",
            callback=one_of(PROFILES),
        ),
    ] = None,
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print it.")] = "text",
    header: Headers = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Print what a host gives the model of each tool, and what it drops. No tool is called."""
    words = list(words or ())
    where = words.pop() if words and not ctx.obj else None
    if len(words) > 1:
        raise typer.BadParameter("give at most one tool, and then one source")
    if words and where and "://" not in where and not Path(where).exists():
        raise typer.BadParameter(f"there is no file {visible(where)}; give the tool first")
    spec = source_of(where, ctx.obj, header, timeout).read()
    entries = _entries(HOSTS[host], spec, schema_profile)
    view = preview_of(HOSTS[host], name or spec.name, spec.instructions, entries)
    if words:
        view = replace(view, tools=_chosen(words[0], view.tools, spec))
    if format == "json":
        print_json(_as_json(view))
    else:
        print("\n".join(map(visible, _lines(view))))


def _entries(host: Host, spec: Spec, profile: str | None) -> list[Any]:
    entries = listed_to(host, spec)
    if not profile:
        return entries
    if not spec.document:
        hint = "A running toolcast server takes the flag itself, after its command."
        raise InputError.of(spec.source, "not-a-spec", "--schema-profile needs a spec", hint)
    forms = forms_of([entry["inputSchema"] for entry in entries], PROFILES[profile])
    return [e | {"inputSchema": form.schema} for e, form in zip(entries, forms, strict=True)]


def _chosen(name: str, views: Sequence[ToolView], spec: Spec) -> list[ToolView]:
    """The tool that has this name or, failing that, this key in the spec."""
    names = {tool.key: tool.name for tool in spec.tools} | {each.tool: each.tool for each in views}
    if name not in names:
        hint = did_you_mean(name, names)
        raise InputError.of(spec.source, "unknown-tool", f"no tool is named {name}", hint)
    return [each for each in views if each.tool == names[name]]


def _as_json(view: Preview) -> JsonObject:
    about = ("id", "title", "version", "was_run", "source", "notes")
    return {
        "host": {key: getattr(view.host, key) for key in about},
        "results": asdict(view.host.results),
        "namespace": view.namespace,
        "instructions": view.instructions,
        "cut": view.cut,
        "tools": list(map(asdict, view.tools)),
    }


def _lines(view: Preview) -> Iterator[str]:
    yield from _host_lines(view.host)
    if view.instructions:
        yield ""
        yield f"Namespace {view.namespace}" if view.namespace else "Instructions"
        yield from _indented(view.instructions)
        yield from (f"Cut: {each}" for each in view.cut)
    for tool in view.tools:
        if not tool.left_out:
            yield from _tool_lines(tool)
    left_out = grouped((tool.left_out, tool.tool) for tool in view.tools if tool.left_out)
    for reason, tools in left_out.items():
        yield ""
        yield f"Left out: {tools[0] if len(tools) == 1 else plural(len(tools), 'tool')}; {reason}"
        if len(tools) > 1:
            yield f"  {', '.join(tools)}"


def _host_lines(host: Host) -> Iterator[str]:
    yield f"{host.title}, version {host.version}"
    if host.was_run:
        yield f"  Checked against the real program. Source: {host.source}."
    else:
        yield f"  Not run. These facts are only from: {host.source}."
    yield from (f"  {note}" for note in host.notes)
    results = host.results
    yield ""
    yield "Results"
    yield f"  After a success: {results.success}."
    yield f"  After an error: {results.error}."
    if results.limit:
        yield f"  Over {results.limit:,} {results.unit}, {results.if_larger}."
    else:
        yield "  Its size limit is not known."


def _tool_lines(tool: ToolView) -> Iterator[str]:
    yield ""
    yield f"Tool {tool.name}"
    yield from _indented(tool.description or "")
    if tool.schema is not None:
        yield from _indented(json.dumps(tool.schema, indent=2, ensure_ascii=False))
    yield from (f"Cut: {each}" for each in tool.cut)
    yield from _by_field("Dropped", tool.dropped, ", ")
    yield from _by_field("Constraints that no description states", tool.unsaid, "; ")
    if tool.fault:
        yield f"Its constraints were not checked, since the schema is invalid {tool.fault}"


def _by_field(title: str, found: Mapping[str, Sequence[str]], joint: str) -> Iterator[str]:
    if found:
        yield f"{title}:"
        yield from (f"  {field}: {joint.join(found[field])}" for field in found)


def _indented(text: str) -> Iterator[str]:
    return (f"  {line}".rstrip() for line in text.split("\n") if text)
