"""This server against the OWASP MCP Security Cheat Sheet, from its live contract and settings."""

from collections.abc import Callable, Iterator

from marketnow_contract import models
from marketnow_contract.registry import CONTRACT
from toolcast.runtime import Context, Tool, fingerprint

from .catalog import skills
from .trust import authority

_HOST: models.Standing = "host_responsibility"


def controls(ctx: Context) -> list[models.Control]:
    return [
        {"id": number, "name": name, "status": status, "evidence": evidence}
        for number, (name, status, evidence) in enumerate(_sections(ctx), 1)
    ]


def _status(done: int, total: int) -> models.Standing:
    return "met" if done == total else "partial" if done else "not_met"


def _count_tools(test: Callable[[Tool], object]) -> int:
    return sum(bool(test(tool)) for tool in CONTRACT.tools)


def _sections(ctx: Context) -> Iterator[tuple[str, models.Standing, str]]:
    total = len(CONTRACT.tools)
    read_only, confined = (
        _count_tools(lambda t: t.read_only),
        _count_tools(lambda t: t.read_only or t.scopes),
    )
    yield (
        "Least privilege",
        _status(confined, total),
        f"{read_only} of {total} tools cannot write, and {confined - read_only} more need a scope.",
    )
    closed = _count_tools(lambda tool: tool.input.schema.get("additionalProperties") is False)
    digest = fingerprint([tool.published for tool in CONTRACT.tools])
    yield (
        "Tool description and schema integrity",
        _status(closed, total),
        (
            f"{closed} of {total} inputs are closed. To pin the tools: the RFC 8785 form of "
            f"their list has the SHA-256 {digest}."
        ),
    )
    yield "Sandboxing", _HOST, "Only the host can confine this server and the skills it installs."
    yield (
        "Human in the loop",
        _HOST,
        f"The host must ask. {total - read_only} tools are annotated as having side effects.",
    )
    checked = _count_tools(lambda tool: tool.output)
    yield (
        "Input and output validation",
        _status(checked, total),
        f"Every call is checked against its published schema, and {checked} of {total} results.",
    )
    yield "Authentication, authorization and transport", *_access(ctx)
    can_sign = any(key.state == "active" for key in authority.keys(ctx.db))
    yield (
        "Message-level integrity",
        "partial" if can_sign else "not_met",
        "MCP messages are not signed. "
        + ("Cards and receipts are." if can_sign else "There is no CA key for cards and receipts."),
    )
    named = _count_tools(lambda tool: tool.name.startswith(f"{CONTRACT.name}_"))
    yield (
        "Multi-server isolation",
        _HOST,
        f"Only the host sees other servers. {named} of {total} tool names are namespaced.",
    )
    counts = skills.totals(ctx.db)
    yield (
        "Supply chain",
        "partial" if counts.reviewed else "not_met",
        (
            f"{counts.reviewed} of {counts.listed} listed skills have had a static review. "
            "No skill's dependencies have."
        ),
    )
    logs = ctx.transport != "in-process"
    yield (
        "Monitoring and logging",
        "partial" if logs else "not_met",
        "Each call's tool, caller and outcome go to stderr. Keeping and watching that is the "
        "operator's job."
        if logs
        else "Calls made in-process are not logged.",
    )
    yield "Consent and installation", _HOST, "Commands are only returned. The host must ask first."
    open_world = _count_tools(lambda tool: tool.hint("openWorldHint"))
    marked = _count_tools(lambda tool: tool.hint("openWorldHint") and tool.untrusted)
    yield (
        "Injection through return values",
        "partial" if marked else "not_met",
        (
            f"{marked} of {open_world} open-world tools name their untrusted fields, and escape "
            "invisible characters. The host must still treat those fields as data."
        ),
    )


def _access(ctx: Context) -> tuple[models.Standing, str]:
    if ctx.transport != "http":
        return (
            _HOST,
            f"The transport is {ctx.transport}, so only the host that started it can call.",
        )
    if ctx.authenticated:
        return "partial", "This call's bearer token was verified. TLS is left to a proxy."
    return "not_met", "This call came over HTTP with no token."
