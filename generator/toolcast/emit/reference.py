"""What those who call a server read: `TOOLS.md`, and the error codes in `tools.json`."""

from dataclasses import dataclass

from ..runtime.contract.names import GATEWAYS, GET_JOB, KEY_FIELD, KEY_PLACEHOLDER, UNTRUSTED_FIELD
from ..runtime.contract.own_tools import effect_of
from ..runtime.support.errors import BUILT_IN, ErrorInfo
from ..schema.collecting import grouped
from ..schema.hidden import escape_hidden
from ..schema.samples import NOTHING, sample
from ..schema.shape import Shape
from ..schema.values import JsonObject, dumps
from ..schema.wording import with_words
from ..spec import Spec, ToolSpec
from ..spec.model import ResourceSpec
from ..spec.sections.describe import possible_errors
from ..spec.source.durations import in_words
from .field_rows import FieldRow, rows_of
from .render import render

_MADE_UP_CHARS = 2_000


@dataclass(frozen=True)
class Section:
    """One tool, resource or prompt."""

    tool: ToolSpec
    uri: str | None
    effect: str
    retry: str
    arguments: list[FieldRow]
    result: list[FieldRow]
    errors: list[str]
    runs_others: bool
    """Whether toolcast added it, to pass on other tools' results and errors."""
    call: str | None
    """An example's arguments as JSON. None if there is none, and none could be made up."""
    answer: str | None
    """That example's result as JSON, if it has one."""


def tools_md(spec: Spec, notice: str) -> str:
    kinds = {"Tools": spec.all_tools, "Resources": spec.resources, "Prompts": spec.prompts}
    return render(
        "package/TOOLS.md",
        spec=spec,
        notice=notice,
        kinds={
            title: [_section(spec, tool) for tool in each] for title, each in kinds.items() if each
        },
        errors=errors_of(spec),
        headers=[name for name in spec.caller_headers if name != "authorization"],
    )


def errors_of(spec: Spec) -> dict[str, ErrorInfo]:
    """The errors that a server declares, and then the built-in ones that it may give."""
    possible = {code for each in spec.callables for code in possible_errors(each)}
    built_in = (code for code in BUILT_IN if code in possible or code == "UNKNOWN_TOOL")
    return {code: spec.error(code) for code in (*spec.errors, *built_in)}


def errors_json(spec: Spec) -> JsonObject:
    """Each code's meaning, and under `tools` those that declare it."""
    users = grouped((code, each.label) for each in spec.callables for code in each.errors)
    return {
        code: {"when": info.when, "hint": info.hint, "retryable": info.retryable}
        | ({"tools": users[code]} if code in users else {})
        for code, info in errors_of(spec).items()
    }


def how_often(tool: ToolSpec) -> str:
    """How often the action of a call with a key happens, even if the server crashes."""
    if tool.action and tool.action.is_one_transaction:
        return "exactly once on PostgreSQL, at most once on SQLite"
    return "exactly once in the store" if tool.is_transactional else "at most once"


def _section(spec: Spec, tool: ToolSpec) -> Section:
    # Only tools publish these, and a resource's `output` is what its JSON holds.
    schema = tool.published.get("outputSchema") or (tool.output and tool.output.schema)
    result = tool.examples[0].result if tool.examples else None
    if tool.untrusted and isinstance(result, dict):
        result = result | {UNTRUSTED_FIELD: list(tool.untrusted)}
    return Section(
        tool=tool,
        uri=tool.uri if isinstance(tool, ResourceSpec) else None,
        effect=effect_of(tool),
        retry=_retry(tool),
        arguments=list(rows_of(Shape(tool.input.worded))),
        result=list(rows_of(Shape(with_words(schema)))) if schema else [],
        errors=possible_errors(tool),
        runs_others=tool.label not in spec.by_label and tool.key in (*GATEWAYS, GET_JOB),
        call=_call(tool),
        answer=None if result is None else _json(result),
    )


def _call(tool: ToolSpec) -> str | None:
    arguments = tool.examples[0].arguments if tool.examples else sample(tool.input.shape)
    if arguments is NOTHING:
        return None
    text = _json(arguments | ({KEY_FIELD: KEY_PLACEHOLDER} if tool.idempotency else {}))
    return text if tool.examples or len(text) <= _MADE_UP_CHARS else None


def _retry(tool: ToolSpec) -> str:
    if tool.idempotency:
        again = f"Send the same {KEY_FIELD} and arguments within {in_words(tool.idempotency.ttl)}."
        return f"{again} With a key, the action happens {how_often(tool)}."
    if tool.is_idempotent:
        return "Safe to repeat."
    return "A second call may act again, so check first whether the first took effect."


def _json(value: object) -> str:
    return escape_hidden(dumps(value, indent=2).decode())
