"""What a call has asked its user so far, and the answers that it has."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...schema.hidden import spell_out_hidden
from ...schema.validation import Input
from ...schema.values import JsonObject, cut, mapping
from ...schema.violations import find_violations, overlong_fractions, rounded_numbers
from ..contract.questions import Confirm, Question
from ..support import limits
from ..support.errors import Refusal, ToolError
from ..support.secrets import mask
from ..support.templates import fill

_NO_FIELDS = {"type": "object", "properties": {}}
_FORM_KEYWORDS = (
    *("type", "title", "description", "default", "enum", "format", "items"),
    *("minLength", "maxLength", "minimum", "maximum", "minItems", "maxItems"),
)


class UnansweredError(ToolError):
    """Ends a call that lacks an answer, so that it is rolled back and its key is released."""

    code = "CONFIRMATION_UNAVAILABLE"


@dataclass
class Conversation:
    """The state of a call that asks questions, and so is sent in several rounds.

    Between the rounds the client holds it, sealed, as the `requestState`.
    """

    answers: dict[str, JsonObject] = field(default_factory=dict)
    """The valid answers so far, by the question's key."""
    is_approved: bool = False
    is_counted: bool = False
    """Whether an earlier round has counted against the rate limit."""
    asked: str | None = None
    """The key of the question that the last round ended with."""
    lacks: str | None = None
    """The key of the first question that the handler has missed an answer to, in this round."""
    tries: int = 0
    """How many times in a row that question has been asked."""
    problem: str = ""
    """What was wrong with the last answer."""
    nonce: str = ""
    """The store records this when the state comes back, so that it can be used only once."""

    def read_responses(self, responses: Any, ask: Mapping[str, Question]) -> None:
        """Record a client's `inputResponses`. Raises DECLINED if the user said no."""
        self.problem = ""
        # A form may be answered in advance, but an approval counts only if it was asked for.
        for key in dict.fromkeys(filter(None, [self.asked, *ask])):
            response = responses.get(key) if isinstance(responses, dict) else None
            if key in self.answers or not isinstance(response, dict):
                continue
            if response.get("action") in ("decline", "cancel"):
                raise Refusal("DECLINED")
            if response.get("action") == "accept" and key in ask:
                self._read_form(key, Input(ask[key].schema), response.get("content"))
            elif response.get("action") == "accept":
                self.is_approved = True

    def _read_form(self, key: str, form: Input, content: Any) -> None:
        given = mapping(content)
        values = {name: given[name] for name in form.shape.properties if name in given}
        rounded = rounded_numbers(values)
        values = form.repair(values, drop_empty=True)
        inexact = rounded or overlong_fractions(values)
        if violations := find_violations(form.shape, values) or inexact:
            self.problem = violations[0].message(echo=False)
        else:
            self.answers[key] = values

    def ask(self, key: str, question: Confirm | Question, values: JsonObject) -> JsonObject:
        """Record that a question is being asked, and return the params of `elicitation/create`."""
        self.tries = self.tries + 1 if key == self.asked else 1
        if self.tries > limits.QUESTION_TRIES:
            message = f"No valid answer came in {limits.QUESTION_TRIES} tries. Nothing was done."
            raise Refusal("CONFIRMATION_UNAVAILABLE", message, hint="Tell the user.")
        self.asked, self.lacks, self.nonce = key, None, os.urandom(16).hex()
        text = fill(question.message, values, _display_value)
        message = "\n\n".join(filter(None, [text, self.problem]))
        form = _form_schema(question.schema) if isinstance(question, Question) else _NO_FIELDS
        return {"mode": "form", "message": message, "requestedSchema": form}


def _display_value(value: str) -> str:
    """An argument as one short line, with nothing invisible in it.

    The model wrote it, and must not be able to imitate or hide a part of the question.
    """
    line = spell_out_hidden(mask(value)[: limits.QUESTION_VALUE_CHARS + 1])
    line = re.sub(r"[\t\n\r]", lambda found: ascii(found[0])[1:-1], line)
    return cut(line, limits.QUESTION_VALUE_CHARS)


def _form_schema(schema: JsonObject) -> JsonObject:
    """The schema with only the keywords that MCP allows in a form.

    Answers are still validated against the whole schema.
    """

    def narrowed(node: JsonObject) -> JsonObject:
        return {keyword: node[keyword] for keyword in _FORM_KEYWORDS if keyword in node}

    form = {
        "type": "object",
        "properties": {name: narrowed(node) for name, node in schema["properties"].items()},
    }
    return form | ({"required": schema["required"]} if "required" in schema else {})
