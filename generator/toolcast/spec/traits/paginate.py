"""`paginate`: a list that comes a page at a time."""

from collections.abc import Iterator
from typing import ClassVar

from ...runtime.contract.tool import Pagination
from ...runtime.support import limits
from ...schema.values import JsonObject
from ..model import ToolSpec
from ..source.diagnostics import did_you_mean
from ..source.durations import in_words, seconds
from .trait import Draft, Trait, Verdict

DEFAULT_LIMIT = 20
MAX_LIMIT = 100


class Paginated(Trait):
    keys: ClassVar[JsonObject] = {"paginate": {"$ref": "#/$defs/paginate"}}
    definitions: ClassVar[JsonObject] = {
        "paginate": {
            "type": "object",
            "description": "Adds `cursor`, `limit` and `next_cursor` to a `read` tool.",
            "properties": {
                "items": {
                    "type": "string",
                    "minLength": 1,
                    "description": "The output field that holds the page.",
                },
                "default": {
                    "type": "integer",
                    "minimum": 1,
                    "default": DEFAULT_LIMIT,
                    "description": "The default `limit`.",
                },
                "max": {
                    "type": "integer",
                    "minimum": 1,
                    "default": MAX_LIMIT,
                    "description": "The highest `limit`.",
                },
                "page_bytes": {
                    "type": "integer",
                    "minimum": 1,
                    "default": limits.PAGE_BYTES,
                    "description": "The most bytes of a page over MCP, unless it is one row. "
                    "Hosts cut rows out of a larger one.",
                },
                "ttl": {
                    "$ref": "#/$defs/duration",
                    "description": "How long a cursor lasts. A duration, such as 500ms, 30s, 5m, "
                    "24h or 7d.",
                    "default": "1h",
                },
            },
            "required": ["items"],
            "additionalProperties": False,
        },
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
        if old.paginate and not new.paginate:
            yield Verdict("breaking", "paging-withdrawn", "it is no longer paged")
        elif old.paginate and new.paginate and new.paginate.ttl < old.paginate.ttl:
            was, now = in_words(old.paginate.ttl), in_words(new.paginate.ttl)
            yield Verdict("breaking", "cursor-shortened", f"a cursor lasted {was}, and now {now}")
        if old.paginate and new.paginate and new.paginate.page_bytes != old.paginate.page_bytes:
            before, after = old.paginate.page_bytes, new.paginate.page_bytes
            message = f"a page had up to {before:,} bytes, and now {after:,}"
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
    cursor = {"type": "string", "maxLength": limits.CURSOR_CHARS}
    next_cursor = {"type": "string", "minLength": 1, "maxLength": limits.CURSOR_CHARS}
    limit = {"type": "integer", "minimum": 1, "maximum": most, "default": default}
    about = "The last result's next_cursor. Empty or omitted for the first page."
    draft.add_field("paginate", "input", "cursor", cursor | {"description": about})
    about = f"The most {items} to return. A page may hold fewer."
    draft.add_field("paginate", "input", "limit", limit | {"description": about})
    about = "Leads to the next page. Absent on the last one."
    draft.add_field("paginate", "output", "next_cursor", next_cursor | {"description": about})
