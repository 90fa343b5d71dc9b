"""Questions to the person behind a call, and what is known so far of the answers."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from ..schema.validation import Input
from ..schema.values import JsonObject, cut, spell_out_hidden
from ..schema.violations import find_violations
from . import limits
from .errors import Refusal
from .secrets import mask
from .templates import fill

CONFIRM_KEY = "confirm"
CONFIRM_SENTENCE = "Asks the user to confirm first."
CONFIRM_IF_POSSIBLE_SENTENCE = "Asks the user to confirm first, if the client can."

_NO_FIELDS = {"type": "object", "properties": {}}
_FORM_KEYWORDS = (
    *("type", "title", "description", "default", "enum", "format", "items"),
    *("minLength", "maxLength", "minimum", "maximum", "minItems", "maxItems"),
)


@dataclass(frozen=True, kw_only=True)
class Confirm:
    message: str
    """A template, as in `templates.py`."""
    otherwise: Literal["refuse", "proceed"] = "refuse"


@dataclass(frozen=True, kw_only=True)
class Question:
    message: str
    """A template, as in `templates.py`."""
    schema: JsonObject


@dataclass
class Conversation:
    """What the rounds of one call have settled. The client carries it, sealed, between them."""

    answers: dict[str, JsonObject] = field(default_factory=dict)
    is_approved: bool = False
    is_counted: bool = False
    """Whether an earlier round has counted against the rate limit."""
    asked: str | None = None
    """The key of the question that the last round ended with."""
    tries: int = 0
    problem: str = ""
    """What was wrong with the last answer."""
    nonce: str = ""

    def take(self, responses: Any, ask: dict[str, Question]) -> None:
        """Take in what a client sent as `inputResponses`. Raises DECLINED for a no."""
        self.problem = ""
        # Only the question that this server put can be an approval. A form may be answered early.
        for key in dict.fromkeys(filter(None, [self.asked, *ask])):
            response = responses.get(key) if isinstance(responses, dict) else None
            if key in self.answers or not isinstance(response, dict):
                continue
            if response.get("action") in ("decline", "cancel"):
                raise Refusal("DECLINED")
            if response.get("action") == "accept" and key in ask:
                self._take_form(key, Input(ask[key].schema), response.get("content"))
            elif response.get("action") == "accept":
                self.is_approved = True

    def _take_form(self, key: str, form: Input, content: Any) -> None:
        given = content if isinstance(content, dict) else {}
        values = {name: given[name] for name in form.shape.properties if name in given}
        values = form.repair(values, drop_empty=True)
        if violations := find_violations(form.shape, values):
            self.problem = violations[0].message(echo=False)
        else:
            self.answers[key] = values

    def put(self, key: str, question: Confirm | Question, values: JsonObject) -> JsonObject:
        """Note that a question goes out, and return its params for `elicitation/create`."""
        self.tries = self.tries + 1 if key == self.asked else 1
        if self.tries > limits.QUESTION_TRIES:
            message = f"No valid answer came in {limits.QUESTION_TRIES} tries. Nothing was done."
            raise Refusal("CONFIRMATION_UNAVAILABLE", message, hint="Tell the user.")
        self.asked, self.nonce = key, os.urandom(16).hex()
        message = "\n\n".join(filter(None, [fill(question.message, values, _shown), self.problem]))
        form = _form(question.schema) if isinstance(question, Question) else _NO_FIELDS
        return {"mode": "form", "message": message, "requestedSchema": form}


def _shown(value: str) -> str:
    """The model wrote the value, so it must not pass for a part of the question, or hide one."""
    line = spell_out_hidden(mask(value)[: limits.QUESTION_VALUE_CHARS + 1])
    line = re.sub(r"[\t\n\r]", lambda found: ascii(found[0])[1:-1], line)
    return cut(line, limits.QUESTION_VALUE_CHARS)


def _form(schema: JsonObject) -> JsonObject:
    """A form has only some of JSON Schema's keywords. Answers are checked against all of them."""

    def narrowed(node: JsonObject) -> JsonObject:
        return {keyword: node[keyword] for keyword in _FORM_KEYWORDS if keyword in node}

    form = {
        "type": "object",
        "properties": {n: narrowed(f) for n, f in schema["properties"].items()},
    }
    return form | ({"required": schema["required"]} if "required" in schema else {})
