"""An audit as Markdown, HTML or JSON."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..rules import Audit
from ..rules.probes import valid_call
from ..rules.rule import IMPACTS
from ..rules.score import Summary
from ..rules.slices import shortest_refused_call
from ..runtime.errors import BUILT_IN
from ..schema.documents import dotted
from ..schema.values import JsonObject, dumps, fingerprint
from ..spec import Spec, ToolSpec
from ..spec.describe import possible_errors
from ..spec.other_lists import LISTS
from .render import render

_BOUNDS = (
    *("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_CHARS_PER_TOKEN = 4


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


@dataclass(frozen=True)
class OtherRow:
    """A resource or a prompt."""

    name: str
    address: str
    fingerprint: str


def toolset_rows(spec: Spec) -> list[ToolsetRow]:
    sized = list(zip(spec.tools, tool_rows(spec), strict=False)) if spec.toolsets else []
    rows = []
    for name in [*spec.toolsets, *{None}.intersection(tool.toolset for tool, _ in sized)]:
        members = [(tool, row.tokens) for tool, row in sized if tool.toolset == name]
        reading = sum(tokens for tool, tokens in members if tool.read_only)
        default = name is None or spec.toolsets[name].default
        total = sum(tokens for _, tokens in members)
        rows.append(ToolsetRow(name or "(always served)", default, len(members), total, reading))
    return rows


def other_rows(spec: Spec) -> list[OtherRow]:
    addressed = [*((r, r.uri) for r in spec.resources), *((p, p.name) for p in spec.prompts)]
    return [
        OtherRow(each.label, address, fingerprint(each.published)) for each, address in addressed
    ]


def tool_rows(spec: Spec) -> list[ToolRow]:
    described = [(t.name, _effect(t), _retry(t), t.published) for t in spec.tools]
    rows = []
    for name, effect, retry, published in [
        *described,
        *((tool.name, "invalid", "unknown", tool.published) for tool in spec.invalid),
    ]:
        chars = len(dumps(published).decode())
        tokens = -(-chars // _CHARS_PER_TOKEN)
        rows.append(ToolRow(name, effect, retry, chars, tokens, fingerprint(published)))
    return rows


def markdown_report(audit: Audit, notice: str = "") -> str:
    """With a notice, this is the AUDIT.md of a generated package."""
    spec = audit.spec
    return render(
        "reports/audit.md",
        audit=audit,
        summary=Summary(audit),
        notice=notice,
        tools=tool_rows(spec),
        toolsets=toolset_rows(spec),
        others=other_rows(spec),
        tables=_constraint_tables(spec),
        errors={code: spec.error(code) for code in _error_codes(spec)},
        smoke=list(_smoke_commands(spec)) if notice else [],
    )


def html_report(audit: Audit) -> str:
    tools = tool_rows(audit.spec)
    largest = max((tool.chars for tool in tools), default=1)
    more: dict[str, Any] = {"toolsets": toolset_rows(audit.spec), "others": other_rows(audit.spec)}
    names = [*(row.name for row in tools), *(each.label for each in audit.spec.offers)]
    # The page filters by class, and a tool's name cannot be one.
    classes = {name: f"t{index}" for index, name in enumerate(dict.fromkeys([None, *names]))}
    more |= {"summary": Summary(audit), "impacts": IMPACTS, "classes": classes}
    return render("reports/audit.html", audit=audit, tools=tools, largest=largest, **more)


def json_report(audit: Audit) -> JsonObject:
    summary = Summary(audit)
    return {
        "score": summary.score,
        "fix_first": [
            {"rule": each.rule.id, "impact": each.impact, "title": each.title, "hint": each.hint}
            | {"findings": len(each.findings), "tools": each.tools}
            for each in summary.fix_first
        ],
        "impacts": summary.counts,
        "source": audit.spec.source,
        "server": audit.spec.name,
        "passed": audit.passed,
        "criteria": [
            {"id": each.id, "name": each.name, "status": each.status, "evidence": each.evidence}
            for each in audit.criteria
        ],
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
        "resources_and_prompts": [vars(row) for row in other_rows(audit.spec)],
    }


def _effect(tool: ToolSpec) -> str:
    if "readOnlyHint" not in (tool.annotations or {}):
        return "unknown"
    return "read" if tool.read_only else "destructive" if tool.hint("destructiveHint") else "write"


def _retry(tool: ToolSpec) -> str:
    if tool.idempotency:
        return "key, exactly once" if tool.idempotency.transactional else "key, at most once"
    return "safe" if tool.repeatable else "not known to be safe"


def _error_codes(spec: Spec) -> list[str]:
    if not spec.document:
        return []
    possible = {code for tool in spec.offers for code in possible_errors(tool)} | {"UNKNOWN_TOOL"}
    return list(dict.fromkeys([*spec.errors, *(code for code in BUILT_IN if code in possible)]))


def _constraint_tables(spec: Spec) -> dict[str, list[tuple[str, str, str]]]:
    tables: dict[str, list[tuple[str, str, str]]] = {"Enums": [], "Patterns": [], "Bounds": []}
    for tool in spec.offers:
        for path, shape in tool.input.shape.walk():
            cells = {
                "Enums": ", ".join(map(_choice, shape.choices or ())),
                "Patterns": shape.get("pattern", ""),
                "Bounds": ", ".join(f"{k} {shape.get(k)}" for k in _BOUNDS if shape.has(k)),
            }
            for table, cell in cells.items():
                if cell:
                    tables[table].append((tool.label, dotted(path), cell))
    return {name: rows for name, rows in tables.items() if rows}


def _choice(value: Any) -> str:
    return value if isinstance(value, str) and value else json.dumps(value)


def _smoke_commands(spec: Spec) -> Iterator[tuple[str, str]]:
    flags = "" if all(each.default for each in spec.toolsets.values()) else " --toolsets all"

    def piped(method: str, **params: Any) -> str:
        request = {"jsonrpc": "2.0", "id": 1, "method": method} | (
            {"params": params} if params else {}
        )
        line = json.dumps(request, separators=(",", ":"))
        # Some shells' echo reads backslashes.
        show = "printf '%s\\n'" if "\\" in line else "echo"
        return f"{show} {shlex.quote(line)} | python -m {spec.package} --mock{flags}"

    member = next((name for name, listed in spec.listing.items() if listed), "tools")
    yield f"List the {member}", piped(LISTS.get(member, "tools/list"))
    for tool in sorted(spec.tools, key=lambda t: not any(e.result for e in t.examples))[:20]:
        good = valid_call(tool.input.shape, tool.examples)
        bad = shortest_refused_call(tool, tool.input.shape)
        if good is not None and bad is not None:
            yield "A valid call", piped("tools/call", name=tool.name, arguments=good)
            yield "A call that is refused", piped("tools/call", name=tool.name, arguments=bad)
            return
