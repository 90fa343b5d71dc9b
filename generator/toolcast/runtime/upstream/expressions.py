"""JMESPath, in which a spec says where an answer keeps a value."""

import base64
from collections.abc import Callable
from functools import cache
from typing import Any

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from ...schema.projection import UNREADABLE


class Functions(functions.Functions):
    @functions.signature({"types": ["string", "null"]})
    def _func_base64_text(self, encoded: str | None) -> str | None:
        """APIs send files as base64, which a model cannot read."""
        return None if encoded is None else base64.b64decode(encoded).decode("utf-8-sig")


# `search` makes a new interpreter each time, which costs more than most expressions do.
_INTERPRETER = TreeInterpreter(jmespath.Options(custom_functions=Functions()))


@cache
def reader(expression: str) -> Callable[[Any], Any]:
    """A function that finds the value. It gives UNREADABLE where the expression does not fit."""
    tree = jmespath.compile(expression).parsed

    def read(value: Any) -> Any:
        try:
            return _INTERPRETER.visit(tree, value)
        except (JMESPathError, ValueError, TypeError, ArithmeticError):
            return UNREADABLE

    return read
