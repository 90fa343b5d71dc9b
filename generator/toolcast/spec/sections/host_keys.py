"""The `_meta` keys that hosts read, where a tool's declarations imply them."""

import re

from ...runtime.contract.questions import NEEDS_USER_KEY
from ...schema.values import JsonObject
from ..model import ToolSpec
from ..words import words

# Claude Code moves a longer result to a file, unless the tool asks for more, up to the second.
_INLINE_CHARS, _MOST_INLINE_CHARS = 50_000, 500_000
_SHORTEST_SEARCH_WORD = 4


def with_host_keys(tool: ToolSpec, server_budget: int) -> JsonObject | None:
    """A tool's `_meta`. A key that the spec itself sets under `meta` keeps that value."""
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
