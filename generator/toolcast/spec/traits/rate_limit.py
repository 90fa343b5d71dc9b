"""`rate_limit`: how often one caller may call."""

from collections.abc import Iterator

from ...runtime.contract.tool import RateLimit
from ..model import ToolSpec
from ..source.durations import in_words, seconds
from .keys import typed
from .trait import EVERY_KIND, Draft, Trait, Verdict


class RateLimited(Trait):
    kinds = EVERY_KIND
    keys = {
        "rate_limit": typed(
            "string",
            "Calls per caller, such as `60/minute` (or second, hour, day) or `5/10s`.",
            pattern="^[1-9][0-9]{0,8} ?/ ?(second|minute|hour|day|[1-9][0-9]{0,5}(s|m|h|d))$",
        )
    }
    codes = ("RATE_LIMITED",)
    on_change = Verdict("notice", "limits-changed", "its rate limit changed")

    def read(self, draft: Draft) -> None:
        if declared := draft.declared.get("rate_limit"):
            calls, period = declared.split("/")
            limit = RateLimit(calls=int(calls), seconds=seconds(period.strip()))
            draft.members["rate_limit"] = limit

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if limit := tool.rate_limit:
            calls = "1 call" if limit.calls == 1 else f"{limit.calls} calls"
            yield f"Limited to {calls} per {in_words(limit.seconds).removeprefix('1 ')}."
