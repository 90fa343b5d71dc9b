"""Puts a server's question to the person at the terminal. The prompts go to stderr."""

import sys

from ..schema.faults import find_fault
from ..schema.repair import from_text
from ..schema.shape import Shape
from ..schema.values import JsonObject
from ..spec.source.diagnostics import visible


def ask_at_terminal(params: JsonObject) -> JsonObject:
    """Answer an `elicitation/create` request. If stdin ends, the answer is to cancel."""
    for line in str(params.get("message", "")).splitlines():
        print(visible(line), file=sys.stderr)
    schema = params.get("requestedSchema")
    if not isinstance(schema, dict) or find_fault(schema):
        return {"action": "cancel"}
    form = Shape(schema)
    try:
        if not form.properties and _read("Go ahead? [y/N]").lower() not in ("y", "yes"):
            return {"action": "decline"}
        answers = {name: _answer(form, name) for name in form.properties}
    except EOFError:
        return {"action": "cancel"}
    given = {name: value for name, value in answers.items() if value is not None}
    return {"action": "accept", "content": form.defaults | given}


def _answer(form: Shape, name: str) -> object:
    """Ask for one field until the answer is valid. Return None if it is left blank."""
    field = form.properties[name]
    may_be_blank = name not in form.required or name in form.defaults
    while (text := _read(_label(name, field))) or not may_be_blank:
        value = from_text(field, text)
        if text and field.accepts(value):
            return value
        print("That does not fit." if text else "This is required.", file=sys.stderr)
    return None


def _label(name: str, field: Shape) -> str:
    choices = f"({', '.join(map(str, field.choices))})" if field.choices else ""
    default = f"[{field.get('default')}]" if field.has("default") else ""
    return " ".join(filter(None, [f"{name}:", field.get("description"), choices, default]))


def _read(label: str) -> str:
    print(visible(label), end=" ", file=sys.stderr, flush=True)
    return input().strip()
