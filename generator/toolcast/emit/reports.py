"""Rendering an audit as Markdown, HTML or JSON."""

import json
import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..rules import Audit
from ..rules.probes import valid_call
from ..rules.rule import IMPACTS
from ..rules.score import Summary
from ..rules.slices import shortest_refused_call
from ..rules.vocabulary import declared_effect
from ..schema.documents import dotted
from ..schema.values import JsonObject, dumps, fingerprint, without_empty
from ..spec import Spec, ToolSpec
from ..spec.lists.others import LISTS
from .field_rows import shown_choice
from .reference import errors_of, how_often
from .render import render

_BOUNDS = (
    *("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_CHARS_PER_TOKEN = 4
_SMOKE_TOOLS = 20  # how many tools are tried in search of a valid and a refused call


@dataclass(frozen=True)
class ToolRow:
    name: str
    effect: str
    retry: str
    chars: int
    tokens: int
    fingerprint: str


@dataclass(frozen=True)
class ToolsetRow:
    name: str
    default: bool
    tools: int
    tokens: int
    read_only_tokens: int


def toolset_rows(spec: Spec) -> list[ToolsetRow]:
    """A row for each toolset, and one for any tools that are in none. Empty without toolsets."""
    rows = [_toolset_row(spec, name) for name in spec.toolsets]
    if rows and any(tool.toolset is None for tool in spec.tools):
        rows.append(_toolset_row(spec, None))
    return rows


def _toolset_row(spec: Spec, name: str | None) -> ToolsetRow:
    tools = [tool for tool in spec.tools if tool.toolset == name]
    return ToolsetRow(
        name=name or "(always served)",
        default=name is None or spec.toolsets[name].default,
        tools=len(tools),
        tokens=sum(_tokens(tool.published) for tool in tools),
        read_only_tokens=sum(_tokens(tool.published) for tool in tools if tool.read_only),
    )


def _other_rows(spec: Spec) -> list[JsonObject]:
    """A row for each resource and prompt."""
    others = [*((r, r.uri) for r in spec.resources), *((p, p.name) for p in spec.prompts)]
    return [
        {"name": each.label, "address": address, "fingerprint": fingerprint(each.published)}
        for each, address in others
    ]


def tool_rows(spec: Spec) -> list[ToolRow]:
    rows = [_tool_row(t.name, declared_effect(t), _retry(t), t.published) for t in spec.tools]
    rows += [_tool_row(t.name, "invalid", "unknown", t.published) for t in spec.invalid]
    return rows


def _tool_row(name: str, effect: str, retry: str, published: object) -> ToolRow:
    size = _chars(published), _tokens(published)
    return ToolRow(name, effect, retry, *size, fingerprint(published))


def _chars(published: object) -> int:
    return len(dumps(published).decode())


def _tokens(published: object) -> int:
    return math.ceil(_chars(published) / _CHARS_PER_TOKEN)


def _page(suffix: str, audit: Audit, **values: Any) -> str:
    rows = {"toolsets": toolset_rows(audit.spec), "others": _other_rows(audit.spec)}
    return render(f"reports/audit.{suffix}", audit=audit, summary=Summary(audit), **rows, **values)


def markdown_report(audit: Audit, notice: str = "") -> str:
    """With a notice, this is the AUDIT.md of a generated package."""
    spec = audit.spec
    secrets = spec.config.secrets if spec.config else ()
    return _page(
        "md",
        audit,
        notice=notice,
        tools=tool_rows(spec),
        accounts={name: each.whose_account(secrets) for name, each in spec.all_upstreams.items()},
        claims=[(t.label, n, claim.path) for t in spec.callables for n, claim in t.claims.items()],
        tables=_constraint_tables(spec),
        errors=errors_of(spec) if spec.document else {},
        smoke=list(_smoke_commands(spec)) if notice else [],
    )


def html_report(audit: Audit) -> str:
    tools = tool_rows(audit.spec)
    # The page filters by CSS class, and a tool's name may not be a valid one. None is the server.
    names = [None, *(row.name for row in tools), *(each.label for each in audit.spec.callables)]
    classes = {name: f"t{index}" for index, name in enumerate(dict.fromkeys(names))}
    largest = max((tool.chars for tool in tools), default=1)
    return _page("html", audit, impacts=IMPACTS, tools=tools, largest=largest, classes=classes)


def json_report(audit: Audit) -> JsonObject:
    summary = Summary(audit)
    return {
        "score": summary.score,
        "fix_first": [
            {
                "rule": each.rule.id,
                "impact": each.impact,
                "title": each.title,
                "hint": each.hint,
                "findings": len(each.findings),
                "tools": each.tools,
            }
            for each in summary.fix_first
        ],
        "impacts": summary.counts,
        "source": audit.spec.source,
        "server": audit.spec.name,
        "passed": audit.passed,
        "criteria": [vars(each) for each in audit.criteria],
        "rules": [
            {
                "id": result.rule.id,
                "criterion": result.rule.criterion,
                "status": result.status,
                "evidence": result.evidence,
            }
            for result in audit.results
        ],
        "findings": [finding.to_json() for finding in audit.findings],
        "tools": [vars(row) for row in tool_rows(audit.spec)],
        "toolsets": [vars(row) for row in toolset_rows(audit.spec)],
        "resources_and_prompts": _other_rows(audit.spec),
    }


def _retry(tool: ToolSpec) -> str:
    if tool.idempotency:
        return f"key, {how_often(tool)}"
    return "safe" if tool.is_idempotent else "not known to be safe"


def _constraint_tables(spec: Spec) -> dict[str, list[tuple[str, str, str]]]:
    """The tables of the inputs' constraints, by title. A row is a tool, a field and its rule."""
    tables: dict[str, list[tuple[str, str, str]]] = {"Enums": [], "Patterns": [], "Bounds": []}
    for tool in spec.callables:
        for path, shape in tool.input.shape.walk():
            cells = {
                "Enums": ", ".join(map(shown_choice, shape.choices or ())),
                "Patterns": shape.get("pattern", ""),
                "Bounds": ", ".join(f"{k} {shape.get(k)}" for k in _BOUNDS if shape.has(k)),
            }
            for table, cell in cells.items():
                if cell:
                    tables[table].append((tool.label, dotted(path), cell))
    return {name: rows for name, rows in tables.items() if rows}


def _smoke_commands(spec: Spec) -> Iterator[tuple[str, str]]:
    """Shell commands that try the mock server, each after its title."""
    flags = "" if all(each.default for each in spec.toolsets.values()) else " --toolsets all"

    def piped(method: str, **params: Any) -> str:
        request = without_empty({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        line = json.dumps(request, separators=(",", ":"))
        # Some shells' echo reads backslashes.
        show = "printf '%s\\n'" if "\\" in line else "echo"
        return f"{show} {shlex.quote(line)} | python -m {spec.package} --mock{flags}"

    member = next((name for name, listed in spec.listing.items() if listed), "tools")
    yield f"List the {member}", piped(LISTS.get(member, "tools/list"))
    # The mock answers with an example's result, so the tools that have one come first.
    tools = sorted(spec.tools, key=lambda tool: not any(each.result for each in tool.examples))
    for tool in tools[:_SMOKE_TOOLS]:
        good = valid_call(tool.input.shape, tool.examples)
        bad = shortest_refused_call(tool, tool.input.shape)
        if good is not None and bad is not None:
            yield "A valid call", piped("tools/call", name=tool.name, arguments=good)
            yield "A call that is refused", piped("tools/call", name=tool.name, arguments=bad)
            return
