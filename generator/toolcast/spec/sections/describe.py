"""What is derived from a tool's traits: its description, its errors and its `_meta`."""

import re

from ...runtime.contract.questions import NEEDS_USER_KEY
from ...schema.values import JsonObject
from ..input_words import limits_for_description
from ..model import Intent, ToolSpec
from ..readers import traits_of
from ..traits.deprecated import write_notice
from ..words import words

_UNCUT_BYTES = 1_000  # where Codex cuts the description of a plugin's tool
_MOST_CHARS = 2_048  # where Claude Code cuts any description
# Claude Code moves a longer result to a file, unless the tool asks for more, up to the second.
_INLINE_CHARS, _MOST_INLINE_CHARS = 50_000, 500_000
_SHORTEST_SEARCH_WORD = 4
_CODES_OF_ANY_TOOL = (
    *("NOT_FOUND", "FORBIDDEN", "TIMEOUT", "RESULT_TOO_LARGE", "SERVER_UNAVAILABLE"),
    *("NOT_IMPLEMENTED", "INTERNAL_ERROR"),
)


def describe(tool: ToolSpec) -> str | None:
    """The description to publish: the spec's own words, and then each trait's sentences.

    A raw `description` is published without those sentences.
    """
    notice = write_notice(tool.deprecated) if tool.deprecated else ""
    if not tool.intent:
        return f"{notice}\n{tool.description or ''}".strip() if notice else tool.description
    text = _composed(tool, tool.intent, notice)
    if tool.kind != "tool" or tool.input.is_raw:
        return text
    room = _MOST_CHARS - len(text) - 1
    return _lines(text, limits_for_description(tool.input.schema, tool.input.worded, room))


def _composed(tool: ToolSpec, intent: Intent, notice: str) -> str:
    labelled = {
        "Use when": intent.use_when,
        "Avoid when": intent.avoid_when,
        "Returns": intent.returns,
    }
    prose = [intent.does, *(f"{label}: {text}" for label, text in labelled.items() if text)]
    vital, others = _sentences(tool, must_be_read=True), _sentences(tool, must_be_read=False)
    # The vital sentences follow as much of the prose as leaves them within the cut.
    count = len(prose)
    while vital and count and len(_lines(notice, *prose[:count], vital).encode()) > _UNCUT_BYTES:
        count -= 1
    if count == len(prose):
        return _lines(notice, *prose, f"{vital} {others}".strip())
    return _lines(notice, *prose[:count], vital, *prose[count:], others)


def _sentences(tool: ToolSpec, *, must_be_read: bool) -> str:
    traits = [trait for trait in traits_of(tool.kind) if trait.must_be_read is must_be_read]
    return " ".join(sentence for trait in traits for sentence in trait.sentences(tool))


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def possible_errors(tool: ToolSpec) -> list[str]:
    of_traits = [code for trait in traits_of(tool.kind) for code in trait.error_codes(tool)]
    return list(dict.fromkeys(["INVALID_ARGUMENT", *tool.errors, *of_traits, *_CODES_OF_ANY_TOOL]))


def with_host_keys(tool: ToolSpec, server_budget: int) -> JsonObject | None:
    """`_meta`, with the keys for hosts that the traits imply, unless the spec sets those."""
    implied: JsonObject = {}
    if (budget := tool.max_result_chars or server_budget) > _INLINE_CHARS:
        implied["anthropic/maxResultSizeChars"] = min(budget, _MOST_INLINE_CHARS)
    if tool.confirm and tool.confirm.otherwise == "refuse":
        implied[NEEDS_USER_KEY] = True
    if tool.intent and _title_has_new_words(tool):
        implied["anthropic/searchHint"] = tool.title
    return implied | (tool.meta or {}) if implied else tool.meta


def _title_has_new_words(tool: ToolSpec) -> bool:
    """A host that searches for tools reads their names and descriptions, but not their titles."""
    known = re.findall(r"\w+", " ".join([*words(tool.name), tool.description or ""]).lower())
    in_title = re.findall(r"\w+", (tool.title or "").lower())
    return any(len(word) >= _SHORTEST_SEARCH_WORD and word not in known for word in in_title)
