"""Finds the tools that fit a request in plain words."""

import re
from collections.abc import Sequence

from ...contract.tool import Tool


class Index:
    def __init__(self, tools: Sequence[Tool], namespace: str | None) -> None:
        self._tools = [(tool, _words(f"{tool.name} {tool.description or ''}")) for tool in tools]

    def find(self, query: str, limit: int) -> list[Tool]:
        wanted = _words(query)
        ranked = sorted(self._tools, key=lambda entry: -len(entry[1] & wanted))
        return [tool for tool, words in ranked[:limit] if words & wanted]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
