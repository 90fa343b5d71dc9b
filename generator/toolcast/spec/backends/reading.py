"""Reads the parts of a tool that several back ends treat alike."""

from ...schema.values import JsonObject, without
from ..traits.trait import Draft


def read_errors(draft: Draft, key: str) -> dict[str, str]:
    """The `errors` under a back end's key. Each code is checked, and becomes one of the tool's."""
    errors: dict[str, str] = draft.declared[key].get("errors", {})
    for cause, code in errors.items():
        draft.context.check_code(code, (*draft.at, key, "errors", cause))
    draft.add_errors(errors.values())
    return errors


def own_inputs(draft: Draft) -> JsonObject:
    """The schema of each input, but for those that traits add, such as `cursor`."""
    added = draft.arguments.added if draft.arguments else ()
    return without(draft.input_schema["properties"], *added)


def refuse_headers(draft: Draft, source: str) -> None:
    """Report each `from_header`. `source` is what the fields come from, such as "a row"."""
    for _, at in draft.result.take("from_header").values() if draft.result else ():
        message = f"{source} has no headers"
        draft.context.document.report(at, "misplaced", message, "Delete it.", key=True)
