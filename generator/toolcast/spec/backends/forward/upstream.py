"""Resolving an upstream that is an MCP server."""

from dataclasses import replace

from ....runtime.backends.forward.declared import CALLER, Command, McpUrl
from ....runtime.backends.settings import settings_in
from ....schema.values import JsonObject, KeyPath
from ...model import ConfigSpec, SchemaSpec
from ...source.document import Document
from ..http.upstream import resolve_api
from ..settings import as_written, check_always_set, check_templates


def resolve_command(
    declared: JsonObject, at: KeyPath, config: ConfigSpec | None, document: Document
) -> Command:
    places = [(*at, "command", number) for number in range(len(declared.get("command", ())))]
    command = Command(
        command=[document.node(place).text or "" for place in places],
        env=as_written(document, declared, (*at, "env")),
        **_sharing(declared),
    )
    config = config or ConfigSpec(fields=SchemaSpec(schema={}), variables={}, secrets=())
    known = replace(config, variables={CALLER: CALLER, **config.variables})
    variables = {(*at, "env", name): text for name, text in command.env.items()}
    for place, text in (*zip(places, command.command, strict=True), *variables.items()):
        check_templates(document, text, place, known)
        if "\0" in text:
            document.report(place, "bad-value", "a command cannot be given a NUL character")
        # Without its argument, a flag would take the next one, or a limit would be lost.
        if place in places:
            check_always_set(document, text, place, config, "the command")
        if CALLER in settings_in(text) and CALLER in config.variables:
            message = "`{caller}` stands for the caller here, and a setting has that name too"
            document.report(place, "conflict", message, "Rename the setting.")
        elif CALLER in settings_in(text) and command.shared:
            message = "a shared process has no one caller"
            document.report(place, "conflict", message, "Remove `shared`.")
    return command


def resolve_mcp_url(
    declared: JsonObject, at: KeyPath, config: ConfigSpec | None, document: Document
) -> McpUrl:
    api = resolve_api(declared, at, config, document, "mcp")
    if api.caller_header and declared.get("shared"):
        message = "callers who act as themselves cannot share a session"
        document.report((*at, "shared"), "conflict", message, "Delete it.", key=True)
    credentials = {key: getattr(api, key) for key in ("headers", "query", "basic", "auth")}
    return McpUrl(url=api.url, **credentials, **_sharing(declared))


def _sharing(declared: JsonObject) -> JsonObject:
    most = {"max_callers": int(declared["max_callers"])} if "max_callers" in declared else {}
    return {"shared": declared.get("shared", False), **most}
