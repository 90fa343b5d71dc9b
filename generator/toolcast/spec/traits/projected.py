"""`project`, and the output field that lists what was left out of a result because it was invalid.

With `http`, `project` or `undeclared_output: drop`, a result is picked out of a larger value, and
an optional field that is invalid is left out.
"""

from collections.abc import Iterator
from typing import Any

from ...runtime.contract.names import INVALID_FIELD
from ...runtime.contract.tool import Sources
from ...schema.documents import follow_pointer, pointer, subschemas
from ...schema.values import KeyPath
from ..expressions import check_expression
from ..fields.built import Built, ClosedObject
from ..model import ToolSpec
from .keys import typed
from .trait import Draft, Trait, Verdict

_SOURCE_KEYWORDS = ("from", "from_header", "others_except")


class Projected(Trait):
    kinds = ("tool", "resource")
    keys = {
        "project": typed(
            "boolean",
            "For a handler whose output has `from`: true if it returns `ctx.project(answer)`, "
            "and false if it builds those fields itself.",
        )
    }

    def read(self, draft: Draft) -> None:
        result, declared, backend = draft.result, draft.declared, draft.backend
        if "project" in declared and not (backend.has_handler and result):
            draft.conflict("project", "it is for a handler with `output` fields", "Delete it.")
        if result is None:
            return
        if not backend.picks_fields:
            _read_for_handler(draft, result)
        is_picked = backend.picks_fields or declared.get("project") or draft.context.drops_output
        if is_picked and _has_optional_field(result):
            about = "Paths that were left out of this result, because their values were invalid."
            listed = typed("array", about, items=typed("string"))
            draft.add_field("output", "output", INVALID_FIELD, listed)

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        was, now = old.action or old.project, new.action or new.project
        if not (isinstance(was, Sources) and isinstance(now, Sources)):
            return
        if old.project and old.project != new.project:
            yield Verdict("notice", "projection-changed", "it reads an answer in another way")
        # The published schema does not show these names, and one may be that of a secret.
        released = {
            n for at in now.withheld for n in {*was.withheld.get(at, ())} - {*now.withheld[at]}
        }
        if names := ", ".join(sorted(released)):
            yield Verdict("notice", "withheld-removed", f"`others_except` no longer has {names}")


def _read_for_handler(draft: Draft, result: Built) -> None:
    """A handler's output may use types that were written for tools with `http`."""
    if draft.declared.get("project"):
        if not any(each.kind == "api" for each in draft.context.upstreams.values()):
            draft.conflict(
                "project", "the spec has no `upstream` with a `url`", "Add one, or delete this."
            )
        draft.members["project"] = Sources(**sources_of(draft, result))
        return
    # Nothing withholds the names in `others_except` here, so such an object is not open.
    for path in result.untaken_keywords.get("others_except", ()):
        schema = follow_pointer(result.schema, pointer(path))
        if schema.get("additionalProperties") is True:
            del schema["additionalProperties"]
            result.closed[path] = ClosedObject((), schema)
    if "project" in draft.declared or not draft.context.drops_output:
        return
    # `drop` picks a field by its own name, under which an answer may have quite another value.
    unread = [
        (keyword, at[1])
        for keyword in _SOURCE_KEYWORDS
        for path, (value, at) in result.untaken_keywords.get(keyword, {}).items()
        if at[0] == "types" and (keyword, value) != ("from", path[-1])
    ]
    if unread:
        keyword, name = unread[0]
        message = f"the type {name} has `{keyword}`, which `undeclared_output: drop` does not read"
        hint = (
            "Add `project: true`, and return ctx.project(answer). If the handler builds these "
            "fields itself, add `project: false`."
        )
        draft.conflict("output", message, hint)


def sources_of(draft: Draft, result: Built) -> dict[str, Any]:
    """The members of `Http` and `Sources` that say where an answer has the fields."""
    document, paginate = draft.context.document, draft.members.get("paginate")
    expressions, headers = result.take("from"), result.take_top_level("from_header")
    for path, (expression, at) in expressions.items():
        check_expression(document, expression, at)
        if not _is_field_or_item(path):
            hint = "Put it on a field, or on `items`."
            document.report(at, "misplaced", "`from` would do nothing here", hint, key=True)
    for name, (_, at) in headers.items():
        if ("properties", name) in expressions or (paginate and name == paginate.items):
            message = "this field comes from the answer's body"
            document.report(at, "conflict", message, "Delete `from_header`.", key=True)
    return {
        "sources": {pointer(path): each.value for path, each in expressions.items()},
        "withheld": {
            pointer(path): tuple(each.value) for path, each in result.take("others_except").items()
        },
        "header_sources": {
            pointer(("properties", name)): each.value for name, each in headers.items()
        },
    }


def _is_field_or_item(path: KeyPath) -> bool:
    return path[-1] == "items" or (len(path) > 1 and path[-2] in ("properties", "prefixItems"))


def _has_optional_field(result: Built) -> bool:
    """Fields that traits have added, such as `next_cursor`, do not count."""
    for path, node in subschemas(result.schema):
        added = () if path else result.added
        if set(node.get("properties", ())).difference(node.get("required", ()), added):
            return True
    return False
