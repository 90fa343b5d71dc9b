"""Turning YAML text into a Spec. Every problem that is found is reported in one InputError."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..runtime.app.toolsets import ALL, DEFAULT
from ..runtime.contract.backends import USUAL
from ..runtime.contract.server import Toolset
from ..runtime.support import limits
from ..runtime.support.errors import BUILT_IN
from ..runtime.support.uris import without_names
from ..schema.values import JsonObject, without
from .fields.building import Fields
from .format import well_formed
from .model import PromptSpec, ResourceSpec, Spec, ToolSpec
from .references import SpecContext, may_be_absent
from .sections.config import resolve_config
from .sections.errors import resolve_errors
from .sections.own_tools import added_keys
from .sections.tools import resolve_section
from .sections.upstreams import resolve_upstreams, settings_sent_as_credentials
from .source.diagnostics import InputError
from .source.document import Document
from .source.files import read_text
from .source.includes import Includes
from .source.project import Project

# The MCP Registry refuses a range such as ^1.2 or 1.x.
_EXACT_VERSION = re.compile(r"[0-9](?!.*\.[xX](\.|$))[A-Za-z0-9.+!_-]{0,254}")
# The keys of `server` that a Spec has under the same name.
_AS_WRITTEN = ["namespace", "title", "description", "website", "icons"]
_AS_WRITTEN += ["handlers", "token_env", "registry"]


def load_spec(path: Path) -> Spec:
    return parse_spec(read_text(path), str(path))


def parse_spec(text: str, source: str = "tools.yaml", project: Project | None = None) -> Spec:
    """Without `project`, the files that the spec names are read from disk, relative to `source`."""
    project = project or Project(Path(source))
    document = Document(text, source, project.spec)
    Includes(document, project).join(document)
    value = well_formed(document)
    server = value.get("server", {})
    prefix = f"{server['namespace']}_" if "namespace" in server else ""
    names = {key: prefix + key for key in (*value.get("tools", {}), *added_keys(value, document))}
    context = SpecContext(document, names, [*value.get("errors", {}), *BUILT_IN])
    fields = Fields(value.get("types", {}), context)
    fields.check_types()
    config = None
    if value.get("config"):
        sent = settings_sent_as_credentials(value, document)
        config = resolve_config(value, sent, fields, document)
    upstreams = resolve_upstreams(value, config, document)
    # Types and settings needed only the names and the codes. Tools may refer to the rest too.
    context = replace(
        context,
        settings=config.variables if config else (),
        secrets=config.secrets if config else (),
        optional_settings=[n for n in config.variables if may_be_absent(config.fields.schema, n)]
        if config
        else (),
        upstreams=upstreams,
        drops_output=server.get("undeclared_output") == "drop",
        toolsets=list(value.get("toolsets", {})),
        server_errors=server.get("errors", []),
        max_result_chars=int(server.get("max_result_chars", limits.RESULT_CHARS)),
        project=project,
    )
    for index, code in enumerate(context.server_errors):
        context.check_code(code, ("server", "errors", index))
    tools = resolve_section(ToolSpec, value, prefix, fields, context)
    resources = resolve_section(ResourceSpec, value, "", fields, context)
    prompts = resolve_section(PromptSpec, value, prefix, fields, context)
    asks = any(each.has_questions for each in (*tools, *resources, *prompts))
    errors = resolve_errors(value.get("errors", {}), context, asks=asks)
    toolsets = _toolsets(value.get("toolsets", {}), document)
    removed = _removed(value.get("removed", {}), prefix, context)
    _check_addresses(document, tools, resources)
    instructions = server.get("instructions", "").strip()
    instructions = context.expand(instructions, ("server", "instructions"))
    if server.get("name") == "toolcast":
        document.report(("server", "name"), "bad-name", "the runtime's tables use this name")
    version = document.node(("server", "version")).text or ""  # as written: 1.10 is not 1.1
    if "registry" in server and not _EXACT_VERSION.fullmatch(version):
        message, hint = "the registry takes only one exact version", "Write it as in 1.2.0."
        document.report(("server", "version"), "bad-value", message, hint)
    if document.problems:
        raise InputError(document.problems)
    return Spec(
        source=source,
        document=document,
        name=server["name"],
        version=version,
        instructions=instructions or None,
        enforce=server.get("contract", "enforce") == "enforce",
        search=server.get("search", False),
        repair=server.get("repair", True),
        ignore_arguments=tuple(server.get("ignore_arguments", ())),
        max_result_chars=context.max_result_chars,
        drop_undeclared_output=context.drops_output,
        config=config,
        upstream=upstreams.get(USUAL),
        upstreams=without(upstreams, USUAL),
        waive=server.get("waive", {}),
        errors=errors,
        tools=tools,
        resources=resources,
        prompts=prompts,
        toolsets=toolsets,
        mentions=_mentions(tools, context),
        removed=removed,
        accept=value.get("accept", {}),
        **{key: server.get(key) for key in _AS_WRITTEN},
    )


def _mentions(tools: Sequence[ToolSpec], context: SpecContext) -> dict[str, list[str]]:
    """Mentions matter only for the tools that `--toolsets` or `--read-only` can leave out."""
    return {
        tool.name: list(context.mentions[tool.name])
        for tool in tools
        if tool.name in context.mentions and (tool.toolset or not tool.read_only)
    }


def _toolsets(declared: JsonObject, document: Document) -> dict[str, Toolset]:
    for name in declared.keys() & {ALL, DEFAULT}:
        message = f"--toolsets {name} has a meaning already"
        document.report(("toolsets", name), "bad-name", message, "Choose another name.", key=True)
    return {
        name: Toolset(
            description=each.get("description", "").strip(), default=each.get("default", True)
        )
        for name, each in declared.items()
    }


def _removed(declared: JsonObject, prefix: str, context: SpecContext) -> dict[str, str | None]:
    """Each name that a tool once had, with the name of its replacement if there is one."""
    removed: dict[str, str | None] = {}
    for old, key in declared.items():
        at = ("removed", old)
        # An old name may be written with or without the namespace.
        names = [old] if old.startswith(prefix) else [old, prefix + old]
        gone = [name for name in names if name not in context.names.values()]
        if not gone:
            message = f"{old} is still among the tools"
            context.document.report(at, "conflict", message, "Keep one of the two.", key=True)
        removed |= dict.fromkeys(gone, context.tool_name(key, at) if key else key)
    return removed


def _check_addresses(
    document: Document, tools: Sequence[ToolSpec], resources: Sequence[ResourceSpec]
) -> None:
    routes: dict[tuple[str, str], str] = {}
    for tool in tools:
        if tool.rest:
            route = (tool.rest.method, re.sub(r"\{\w+\}", "{}", tool.rest.path))
            if (owner := routes.setdefault(route, tool.key)) != tool.key:
                hint = "Give it its own, such as one under /v2."
                document.report((*tool.at, "rest"), "conflict", f"{owner} has this route", hint)
    uris: dict[str, str] = {}
    for each in resources:  # one that has no URI is reported already
        if each.uri and (owner := uris.setdefault(without_names(each.uri), each.key)) != each.key:
            at = (*each.at, "uri")
            document.report(at, "conflict", f"{owner} has this URI", "Give it its own.")
