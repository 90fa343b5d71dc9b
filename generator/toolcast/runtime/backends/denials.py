"""How the data of an answer that looks like a success may say that it is none."""

from typing import Any

import jmespath
from jmespath.exceptions import JMESPathTypeError

from ...schema.projection import UNREADABLE
from .expressions import Functions, reader

REFUSAL_FLAGS = ("ok", "success")


def is_false(value: Any) -> bool:
    return value is False or value == "false"


def is_true_of(body: Any, expression: str) -> Any:
    """True, False or UNREADABLE. `length(errors) > `0`` is false of a body without `errors`."""
    if (found := reader(expression)(body)) is not UNREADABLE:
        return bool(found)
    try:
        jmespath.search(expression, body, jmespath.Options(custom_functions=Functions()))
    except (ValueError, TypeError, ArithmeticError) as error:
        lacks_it = isinstance(error, JMESPathTypeError) and error.current_value is None
        return False if lacks_it and isinstance(body, dict | list) else UNREADABLE
    return UNREADABLE
