"""`ask`: the forms that a handler may ask the user to fill in."""

from collections.abc import Iterator

from ...runtime.contract.questions import CONFIRM_KEY, Question
from ...schema.values import JsonObject
from ..model import ToolSpec
from .keys import closed, map_of, ref, text
from .trait import EVERY_KIND, Draft, Trait, Verdict

_FORMATS = ("email", "uri", "date", "date-time")
_FORM_HINT = "A form holds strings, numbers, booleans, and enums of strings or arrays of those."


class Asks(Trait):
    kinds = EVERY_KIND
    keys = {
        "ask": map_of(
            "The questions that its handler may put with `ctx.ask`, by key.",
            ref("question"),
            propertyNames={"pattern": "^[a-z][a-z0-9_]{0,63}$"},
        )
    }
    definitions = {
        "question": closed(
            "A question has a `message` and `fields`, and a key in lower case.",
            {
                "message": text("What the user reads. `{name}` is an input."),
                "fields": ref("fields", description=f"What to fill in. {_FORM_HINT}"),
            },
            required=["message", "fields"],
        )
    }
    codes = ("DECLINED", "CONFIRMATION_UNAVAILABLE")

    def read(self, draft: Draft) -> None:
        questions, forms = {}, {}
        for key, declared in draft.declared.get("ask", {}).items():
            at = (*draft.at, "ask", key)
            built = draft.fields.build(declared["fields"], (*at, "fields"), is_input=True)
            draft.fields.report_misplaced(built)
            for name, schema in built.schema["properties"].items():
                if problem := _unfit_for_form(schema):
                    path, message = ("ask", key, "fields", name), f"a form cannot show {problem}"
                    draft.report(path, "wrong-type", message, _FORM_HINT, key=True)
            asked = draft.template(declared["message"], "ask", key, "message")
            questions[key] = Question(message=asked, schema=built.schema)
            forms[key] = built.freeze()
        draft.members |= {"ask": questions, "forms": forms}
        if questions and not draft.backend.has_handler:
            message = f"with `{draft.backend.key}` there is no handler to ask"
            draft.conflict("ask", message, "Remove one.")
        if CONFIRM_KEY in questions and "confirm" in draft.declared:
            draft.conflict("ask", f"`confirm` asks under the key {CONFIRM_KEY}", "Choose another.")

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if tool.ask:
            yield "May ask the user a question."

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if new.ask and not old.ask:
            message = "it may now fail for a client that cannot ask the user"
            yield Verdict("breaking", "question-added", message)
        elif old.ask != new.ask:
            yield Verdict("notice", "question-changed", "its questions to the user changed")


def _unfit_for_form(schema: JsonObject) -> str | None:
    """What MCP's forms cannot show about a field, if anything."""
    kind, items = schema.get("type"), schema.get("items")
    if kind == "array":
        is_choice = isinstance(items, dict) and items.get("type") == "string" and "enum" in items
        return None if is_choice else "an array of anything but an enum of strings"
    if kind not in ("string", "integer", "number", "boolean"):
        return "a field that is not of one plain type"
    if "enum" in schema and kind != "string":
        return f"an enum of the type {kind}"
    if "format" in schema and schema["format"] not in _FORMATS:
        return f"any format but {', '.join(_FORMATS)}"
    return None
