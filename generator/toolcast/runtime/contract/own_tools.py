"""The tools that toolcast itself adds to a server: those for `--search`, and those for jobs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...schema.validation import Input, Output
from ...schema.values import JsonObject
from ..support import limits
from .jobs import answer_schema
from .media import any_content
from .names import CANCEL_JOB, GATEWAYS, GET_JOB, SEARCH_TOOLS, WAIT_FIELD
from .server import ServerInfo
from .tool import DeclaredTool, ListEntry, Tool


@dataclass(frozen=True, kw_only=True)
class OwnTool(Tool):
    """Its `method` is its name without the namespace. The dispatcher runs it."""

    @property
    def is_fixed(self) -> bool:
        return True

    @property
    def may_ask(self) -> bool:
        return self.method == GET_JOB  # it passes on the question that a job waits with


def effect_of(tool: ListEntry) -> str:
    """In MCP, a write is destructive unless it says that it is not."""
    is_mild = (tool.annotations or {}).get("destructiveHint") is False
    return "read" if tool.read_only else "write" if is_mild else "destructive"


def search_tools(
    server: ServerInfo, tools: Sequence[DeclaredTool], *, read_only: bool = False
) -> list[OwnTool]:
    """The tools that are listed in place of these."""
    search, reaches_out = server.named(SEARCH_TOOLS), any(map(_is_open_world, tools))
    about = f" {server.description.partition(chr(10))[0][:300]}" if server.description else ""
    about += " Only those that read are switched on." if read_only else ""
    description = (
        f"Finds the right tool for a task among the {len(tools)} tools of {server.name}, which "
        f"are not listed.{about}\n"
        "Use when: you need a tool of this server, and do not have its name and schema yet.\n"
        "Avoid when: you want data. This finds tools, and runs none.\n"
        "Returns: the best matches first, each with its arguments and the tool to call it with. "
        "If none fits, search again in other words."
    )
    query = "The task in a few English words, such as `close an issue`; or a tool's exact name."
    limit = {"type": "integer", "minimum": 1, "maximum": limits.MATCHES, "default": 5}
    fields = {
        "query": _text(query, limits.QUERY_CHARS),
        "limit": limit
        | {"description": f"The most matches to give, from 1 to {limits.MATCHES}; default 5."},
    }
    found = [_own(server, SEARCH_TOOLS, description, "read", fields, output=Output(_MATCHES))]
    for key, effect in GATEWAYS.items():
        if effect == "read" or not read_only:
            description = (
                f"Runs a tool of {server.name} that {_DOES[effect]}.\n"
                f"Use when: {search} gave this as the tool's call_with.\n"
                f"Avoid when: you do not have the tool's schema yet. Call {search} first.\n"
                "Returns: that tool's own result or error. Its description says how to retry."
            )
            found.append(_own(server, key, description, effect, _CALL, reaches_out=reaches_out))
    return found


def job_tools(server: ServerInfo, tools: Sequence[DeclaredTool]) -> list[OwnTool]:
    """The tools that look after the jobs of these. There are none if no tool has `job`."""
    if not (with_jobs := [tool for tool in tools if tool.job]):
        return []
    job_id = {"job_id": _text("The job_id of an answer whose status was `working`.", 128)}
    most = limits.JOB_WAIT_SECONDS
    wait = {"type": "integer", "minimum": 0, "maximum": most, "default": most // 2}
    wait["description"] = f"The longest to wait: 0 to {most}; default {most // 2}."
    common: JsonObject = {"wait": True, "output": Output(answer_schema(None))}
    common["content"] = any_content()  # a job's result may have any
    description = (
        "Waits for a job to end, and gives its result.\n"
        "Use when: a call has answered with the status `working`. Repeat this while it does.\n"
        "Avoid when: the job is done. Its result does not change.\n"
        "Returns: the status and, once it is `done`, the result; or else the job's own error. "
        "Running out of time is not an error."
    )
    get = _own(server, GET_JOB, description, "read", job_id | {WAIT_FIELD: wait}, **common)
    description = (
        "Stops a job that is still working. What it has done or handed to an API stays so.\n"
        "Use when: the user no longer wants the job's result.\n"
        f"Avoid when: the job is only slow. Call {get.name} again.\n"
        "Returns: the status, which is `done` if the job had ended first. Safe to retry."
    )
    effect = "read" if all(tool.read_only for tool in with_jobs) else "write"
    cancel = _own(server, CANCEL_JOB, description, effect, job_id, **common)
    wait_for_stop = {WAIT_FIELD: limits.JOB_STOP_SECONDS}
    return [get, replace(cancel, parse=lambda sent: cancel.parse(sent) | wait_for_stop)]


def _own(
    server: ServerInfo,
    key: str,
    description: str,
    effect: str,
    fields: JsonObject,
    *,
    reaches_out: bool = False,
    **more: Any,
) -> OwnTool:
    """Its first field is required."""
    closed = {"required": list(fields)[:1], "additionalProperties": False}
    arguments = Input({"type": "object", "properties": fields, **closed})
    annotations = {
        "readOnlyHint": effect == "read",
        "destructiveHint": effect == "destructive",
        "idempotentHint": effect == "read" or key == CANCEL_JOB,
        "openWorldHint": reaches_out,
    }
    return OwnTool(
        name=server.named(key),
        method=key,
        description=description,
        annotations=annotations,
        input=arguments,
        parse=arguments.accept,
        **more,
    )


def _is_open_world(tool: ListEntry) -> bool:
    return (tool.annotations or {}).get("openWorldHint") is not False


def _text(description: str, most: int) -> JsonObject:
    description += f" 1 to {most} characters."
    return {"type": "string", "minLength": 1, "maxLength": most, "description": description}


_DOES = {
    "read": "only reads",
    "write": "adds or changes something, and destroys nothing",
    "destructive": "may delete or overwrite something",
}
_CALL = {
    "name": _text("The tool's name, as the search gave it.", 256),
    "arguments": {
        "type": "object",
        "additionalProperties": True,
        "description": "All the tool's arguments, as its input_schema has them. None if omitted.",
    },
}
_MATCH = {
    "name": {"type": "string", "description": "The tool's name."},
    "description": {"type": "string", "description": "What it does, and when to use it."},
    "input_schema": {"type": "object", "description": "The JSON Schema of its arguments."},
    "call_with": {"type": "string", "description": "The listed tool that runs it."},
}
_MATCHES = {
    "type": "object",
    "properties": {
        "tools": {
            "type": "array",
            "maxItems": limits.MATCHES,
            "description": "The matches, the best first.",
            "items": {"type": "object", "properties": _MATCH, "required": list(_MATCH)},
        }
    },
    "required": ["tools"],
}
