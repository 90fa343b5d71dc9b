"""`rate_limit`: how often one caller may call."""

from collections.abc import Iterator
from typing import ClassVar

from ...runtime.contract.tool import RateLimit
from ...schema.values import JsonObject
from ..model import ToolSpec
from ..source.durations import in_words, seconds
from .trait import EVERY_KIND, Draft, Trait, Verdict


class RateLimited(Trait):
    kinds = EVERY_KIND
    keys: ClassVar[JsonObject] = {
        "rate_limit": {
            "type": "string",
            "pattern": "^[1-9][0-9]{0,8} ?/ ?(second|minute|hour|day|[1-9][0-9]{0,5}(s|m|h|d))$",
            "description": "Calls per caller, such as `60/minute` (or second, hour, day) "
            "or `5/10s`.",
        },
    }

    def read(self, draft: Draft) -> None:
        if declared := draft.declared.get("rate_limit"):
            calls, period = declared.split("/")
            limit = RateLimit(calls=int(calls), seconds=seconds(period.strip()))
            draft.members["rate_limit"] = limit

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if limit := tool.rate_limit:
            calls = "1 call" if limit.calls == 1 else f"{limit.calls} calls"
            yield f"Limited to {calls} per {in_words(limit.seconds).removeprefix('1 ')}."

    def error_codes(self, tool: ToolSpec) -> Iterator[str]:
        if tool.rate_limit:
            yield "RATE_LIMITED"

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if old.rate_limit != new.rate_limit:
            yield Verdict("notice", "limits-changed", "its rate limit changed")
