"""From YAML text to a Spec, with every problem reported in one go."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..runtime import limits
from ..runtime.errors import BUILT_IN, ErrorInfo
from ..schema.values import JsonObject
from .config import resolve_config
from .diagnostics import InputError
from .document import Document
from .durations import seconds
from .fields import Fields
from .files import read_text
from .format import well_formed
from .model import Spec, ToolSpec
from .references import References
from .tools import resolve_tool
from .upstream import resolve_upstream

_RELEASE = re.compile(r"[0-9](?!.*\.[xX](\.|$))[A-Za-z0-9.+!_-]{0,254}")


def load_spec(path: Path) -> Spec:
    return parse_spec(read_text(path), str(path))


def parse_spec(text: str, source: str = "tools.yaml") -> Spec:
    document = Document(text, source)
    value = well_formed(document)
    server, declared = value.get("server", {}), value.get("tools", {})
    prefix = f"{server['namespace']}_" if "namespace" in server else ""
    names = {key: prefix + key for key in declared}
    references = References(document, names, [*value.get("errors", {}), *BUILT_IN])
    fields = Fields(value.get("types", {}), references)
    fields.check_types()
    config = upstream = None
    if value.get("config"):
        config = resolve_config(value["config"], server, fields, document)
    if "upstream" in document.root.members:
        upstream = resolve_upstream(value.get("upstream", {}), config, document)
    references = replace(
        references,
        settings=config.variables if config else (),
        secrets=config.secrets if config else (),
        upstream=upstream,
        drops_output=server.get("undeclared_output") == "drop",
    )
    errors = {
        code: _error(code, info, references) for code, info in value.get("errors", {}).items()
    }
    tools = [resolve_tool(key, tool, fields, references) for key, tool in declared.items()]
    removed = _removed(value.get("removed", {}), prefix, references)
    _check_routes(document, tools)
    instructions = server.get("instructions", "").strip()
    instructions = references.expand(instructions, ("server", "instructions"))
    if server.get("name") == "toolcast":
        document.report(("server", "name"), "bad-name", "the runtime's tables use this name")
    version = document.node(("server", "version")).text or ""  # as written: 1.10 is not 1.1
    if "registry" in server and not _RELEASE.fullmatch(version):
        message, hint = "the registry takes only one exact version", "Write it as in 1.2.0."
        document.report(("server", "version"), "bad-value", message, hint)
    if document.problems:
        raise InputError(document.problems)
    return Spec(
        source=source,
        document=document,
        name=server["name"],
        version=version,
        namespace=server.get("namespace"),
        instructions=instructions or None,
        handlers=server.get("handlers"),
        enforce=server.get("contract", "enforce") == "enforce",
        repair=server.get("repair", True),
        ignore_arguments=tuple(server.get("ignore_arguments", ())),
        max_result_chars=int(server.get("max_result_chars", limits.RESULT_CHARS)),
        token_env=server.get("token_env"),
        drop_undeclared_output=references.drops_output,
        config=config,
        upstream=upstream,
        registry=server.get("registry"),
        waive=server.get("waive", {}),
        errors=errors,
        tools=tuple(tools),
        removed=removed,
        accept=value.get("accept", {}),
    )


def _error(code: str, declared: JsonObject, references: References) -> ErrorInfo:
    at, document = ("errors", code), references.document
    retryable = declared.get("retryable", False)
    info = BUILT_IN.get(code)
    if info is None:
        info = ErrorInfo(when="", hint="", retryable=retryable, status=503 if retryable else 422)
        for part in _missing(document, at, ("when", "hint")):
            hint = "Say when it happens, and what the caller should do next."
            document.report(at, "missing-key", f"errors.{code} needs {part}", hint, key=True)
    elif declared.get("retryable", info.retryable) != info.retryable:
        message = f"{code} is built in, and whether it is retryable is fixed"
        document.report((*at, "retryable"), "conflict", message, "Declare a code of your own.")
    wait = info.retry_after_ms
    if "retry_after" in declared:
        wait = round(seconds(declared["retry_after"]) * 1000)
        if not info.retryable:
            message = "retry_after is for retryable errors"
            document.report((*at, "retry_after"), "conflict", message, "Add `retryable: true`.")
    if code == "OUTCOME_UNKNOWN" and declared.get("no_effect"):
        message = "OUTCOME_UNKNOWN cannot say that nothing happened"
        document.report((*at, "no_effect"), "conflict", message, "Declare a code of your own.")
    return replace(
        info,
        no_effect=declared.get("no_effect", False),
        when=references.expand(declared.get("when", info.when).strip()),
        hint=references.expand(declared.get("hint", info.hint).strip(), (*at, "hint")),
        status=int(declared.get("status", info.status)),
        retry_after_ms=wait,
    )


def _missing(document: Document, at: tuple[str, str], keys: Iterable[str]) -> list[str]:
    written = document.node(at).value
    return [key for key in keys if isinstance(written, dict) and key not in written]


def _removed(declared: JsonObject, prefix: str, references: References) -> dict[str, str | None]:
    removed: dict[str, str | None] = {}
    for old, key in declared.items():
        at = ("removed", old)
        # An old name may be given whole, or as the key that it had.
        names = [old] if old.startswith(prefix) else [old, prefix + old]
        gone = [name for name in names if name not in references.names.values()]
        if not gone:
            message = f"{old} is still among the tools"
            references.document.report(at, "conflict", message, "Keep one of the two.", key=True)
        removed |= dict.fromkeys(gone, key and references.name(key, at))
    return removed


def _check_routes(document: Document, tools: Sequence[ToolSpec]) -> None:
    owners: dict[tuple[str, str], str] = {}
    for tool in tools:
        if tool.rest:
            route = (tool.rest.method, re.sub(r"\{\w+\}", "{}", tool.rest.path))
            if (owner := owners.setdefault(route, tool.key)) != tool.key:
                at, hint = ("tools", tool.key, "rest"), "Give it its own, such as one under /v2."
                document.report(at, "conflict", f"{owner} has this route", hint)
