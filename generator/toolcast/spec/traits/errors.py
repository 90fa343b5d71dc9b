"""`errors` and `hints` on a tool, and `error` on its fields: the codes that it may fail with."""

from collections.abc import Iterator

from ...schema.violations import EXPECTATIONS, expectation
from ..model import ToolSpec
from .keys import list_of, map_of, text, typed
from .trait import EVERY_KIND, Draft, Trait, Verdict


class Errors(Trait):
    kinds = EVERY_KIND
    keys = {
        "errors": list_of("The declared errors that its handler may raise.", typed("string")),
        "hints": map_of(
            "By error code, a hint to give in place of that error's own when its handler "
            "raises it.",
            text(),
        ),
    }

    def read(self, draft: Draft) -> None:
        listed = draft.declared.get("errors", [])
        for index, code in enumerate(listed):
            draft.context.check_code(code, (*draft.at, "errors", index))
        by_field = dict(draft.arguments.errors) if draft.arguments else {}
        of_fields = [code for codes in by_field.values() for code in codes.values()]
        draft.add_errors([*listed, *of_fields, *draft.context.server_errors])
        draft.members |= {"field_errors": by_field, "hints": {}}
        for code, hint in draft.declared.get("hints", {}).items():
            at = (*draft.at, "hints", code)
            draft.context.check_code(code, at)
            draft.members["hints"][code] = draft.context.expand(hint.strip(), at)

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        for path, schema, codes in tool.input.coded_fields:
            for keyword, code in codes.items():
                others = [name for name in schema if name not in codes and name != "type"]
                rules = [r for r in (others if keyword == "*" else [keyword]) if r in EXPECTATIONS]
                expected = " and ".join(expectation(rule, schema.get(rule)) for rule in rules)
                yield f"{path} {expected or 'must be valid'}, or the call fails with {code}."

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if added := [code for code in new.errors if code not in old.errors]:
            yield Verdict("notice", "error-added", f"it may now fail with {', '.join(added)}")
        if any(new.field_errors.get(path) != codes for path, codes in old.field_errors.items()):
            yield Verdict("notice", "error-changed", "a field reports another error code")
