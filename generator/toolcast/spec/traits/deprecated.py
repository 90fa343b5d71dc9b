"""`deprecated`: a tool's replacement and sunset date, which come first in its description."""

import datetime
import re
from collections.abc import Iterator

from ..model import Deprecation, ToolSpec
from .keys import closed, ref, text, typed
from .trait import Draft, Trait, Verdict

_NOTICE = re.compile(r"Deprecated(?:: use (\S+) instead)?\.(?: It may be removed from ([\d-]+)\.)?")


class Deprecated(Trait):
    keys = {"deprecated": ref("deprecated")}
    definitions = {
        "deprecated": closed(
            "Leads the description with the replacement and the date.",
            {
                "use": text("The key of the tool to use instead."),
                "sunset": typed(
                    "string", "The day from which it may be removed, as YYYY-MM-DD.", format="date"
                ),
            },
        )
    }
    shows_in_lists = True

    def read(self, draft: Draft) -> None:
        if (declared := draft.declared.get("deprecated")) is None:
            return
        use = None
        if "use" in declared:
            use = draft.context.tool_name(declared["use"], (*draft.at, "deprecated", "use"))
        draft.members["deprecated"] = Deprecation(use=use, sunset=_date(declared.get("sunset", "")))

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        was, now = (tool.deprecated.sunset if tool.deprecated else None for tool in (old, new))
        if was and now and now < was:
            yield Verdict("breaking", "sunset-earlier", f"its sunset moved from {was} to {now}")
        if new.deprecated and not old.deprecated:
            yield Verdict("notice", "deprecated", "it is now deprecated")


def write_notice(deprecation: Deprecation) -> str:
    use = f": use {deprecation.use} instead" if deprecation.use else ""
    sunset = f" It may be removed from {deprecation.sunset}." if deprecation.sunset else ""
    return f"Deprecated{use}.{sunset}"


def read_notice(description: str) -> Deprecation | None:
    """MCP has no field for a deprecation, so a tool list shows one only by its notice."""
    if not (notice := _NOTICE.match(description)):
        return None
    return Deprecation(use=notice[1], sunset=_date(notice[2] or ""))


def _date(written: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(written)
    except ValueError:  # no date at all, or one that Python does not have, as in the year 0000
        return None
