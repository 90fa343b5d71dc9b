"""`messages`: a prompt that is written out in the spec."""

from typing import ClassVar

from ...runtime.handlers.content import Message
from ...schema.values import JsonObject
from .trait import Draft, Trait


class Messages(Trait):
    kinds = ("prompt",)
    keys: ClassVar[JsonObject] = {
        "messages": {
            "type": "array",
            "minItems": 1,
            "description": "Its text, as in `[{user: 'Review {id}.'}]`, where `{name}` is an input "
            "or a tool. Without this, a handler writes it.",
            "items": {
                "type": "object",
                "description": "A message has one key, `user` or `assistant`, with its text.",
                "properties": {
                    role: {"type": "string", "minLength": 1} for role in ("user", "assistant")
                },
                "minProperties": 1,
                "maxProperties": 1,
                "additionalProperties": False,
            },
        },
    }

    def read(self, draft: Draft) -> None:
        template, at = draft.references.template, (*draft.at, "messages")
        draft.members["messages"] = tuple(
            Message(role, template(text, draft.input_schema, (*at, index, role)))
            for index, message in enumerate(draft.declared.get("messages", ()))
            for role, text in message.items()
        )
