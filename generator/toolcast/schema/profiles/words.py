"""Puts a published field's description together."""

from typing import Any

from ..values import JsonObject, dumps
from ..wording import joined, with_words
from .forms import Form


def describe(form: Form, node: JsonObject) -> None:
    """Give a field the author's words, then those for what was dropped, then the form's own."""
    about = {key: node[key] for key in ("description", "examples") if key in node}
    lead_with(form.schema, with_words(form.dropped | about).get("description"))


def lead_with(schema: JsonObject, text: str | None) -> None:
    if text and text != schema.get("description"):
        schema["description"] = joined(text, schema.get("description", ""))


def add_words(schema: JsonObject, text: str) -> None:
    schema["description"] = joined(schema.get("description", ""), text)


def as_code(value: Any) -> str:
    return f"`{dumps(value).decode()}`"
