"""`paginate`: a list that comes a page at a time."""

from collections.abc import Iterator

from ...runtime.contract.tool import Pagination
from ...runtime.support import limits
from ..model import ToolSpec
from ..source.diagnostics import did_you_mean
from ..source.durations import in_words, seconds
from .keys import closed, duration, integer, ref, text, typed
from .trait import Draft, Trait, Verdict

DEFAULT_LIMIT = 20
MAX_LIMIT = 100
_KEYS = {
    "items": text("The output field that holds the page."),
    "default": integer("The default `limit`.", default=DEFAULT_LIMIT),
    "max": integer("The highest `limit`.", default=MAX_LIMIT),
    "page_bytes": integer(
        "The most bytes of a page over MCP, unless it is one row. Hosts cut rows out of a "
        "larger one.",
        default=limits.PAGE_BYTES,
    ),
    "ttl": duration("How long a cursor lasts.", default="1h"),
}


class Paginated(Trait):
    keys = {"paginate": ref("paginate")}
    definitions = {
        "paginate": closed(
            "Adds `cursor`, `limit` and `next_cursor` to a `read` tool.", _KEYS, required=["items"]
        )
    }

    def read(self, draft: Draft) -> None:
        if not (declared := draft.declared.get("paginate")):
            return
        if not draft.read_only:
            draft.conflict("paginate", "only a read tool can be paged", "Set `effect: read`.")
        items = declared["items"]
        default, most = draft.default_and_max("paginate", DEFAULT_LIMIT, MAX_LIMIT)
        _cap_the_list(draft, items, most)
        _add_fields(draft, items, most, default)
        draft.add_errors(["INVALID_CURSOR"])
        draft.members["field_errors"]["cursor"] = {"*": "INVALID_CURSOR"}
        draft.members["paginate"] = Pagination(
            items=items,
            ttl=seconds(declared.get("ttl", "1h")),
            page_bytes=int(declared.get("page_bytes", limits.PAGE_BYTES)),
        )

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if tool.paginate:
            yield (
                "If next_cursor is present, pass it as cursor with the same arguments for more; "
                f"it lasts {in_words(tool.paginate.ttl)}."
            )

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        was, now = old.paginate, new.paginate
        if was and not now:
            yield Verdict("breaking", "paging-withdrawn", "it is no longer paged")
        if was and now and now.ttl < was.ttl:
            message = f"a cursor lasted {in_words(was.ttl)}, and now {in_words(now.ttl)}"
            yield Verdict("breaking", "cursor-shortened", message)
        if was and now and now.page_bytes != was.page_bytes:
            message = f"a page had up to {was.page_bytes:,} bytes, and now {now.page_bytes:,}"
            yield Verdict("notice", "limits-changed", message)


def _cap_the_list(draft: Draft, items: str, most: int) -> None:
    """Give the output's list a `maxItems` of one full page."""
    if draft.result is None:
        return
    fields = draft.result.schema["properties"]
    if fields.get(items, {}).get("type") != "array":
        hint = did_you_mean(items, fields, "Name a field of `output` that has `type: array`.")
        draft.conflict("paginate", f"{items} is not an array among the output fields", hint)
    elif (cap := fields[items].setdefault("maxItems", most)) < most:
        message = f"a page may hold {most} {items}, but their maxItems is {cap}"
        draft.conflict("paginate", message, "Delete maxItems, and set `max` here.")


def _add_fields(draft: Draft, items: str, most: int, default: int) -> None:
    # A strict host makes `cursor` required, so there must be a value that asks for the first page.
    about = "The last result's next_cursor. Empty or omitted for the first page."
    longest = limits.CURSOR_CHARS
    draft.add_field("paginate", "input", "cursor", typed("string", about, maxLength=longest))
    about = f"The most {items} to return. A page may hold fewer."
    draft.add_field("paginate", "input", "limit", integer(about, maximum=most, default=default))
    about = "Leads to the next page. Absent on the last one."
    draft.add_field("paginate", "output", "next_cursor", text(about, maxLength=longest))
