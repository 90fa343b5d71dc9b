"""Checks JMESPath, the language in which a spec says where a value is in an answer."""

from collections.abc import Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from ..runtime.backends.expressions import Functions
from ..schema.values import KeyPath
from .source.diagnostics import did_you_mean
from .source.document import Document

_JMESPATH_HINT = """Write it as in user.login or labels[].name, and an odd name as in '"a-b"'."""


def check_expression(document: Document, expression: str, at: KeyPath) -> None:
    """Check a JMESPath. Its library would check the function calls only when they run."""
    try:
        tree = jmespath.compile(expression).parsed
        calls = list(_calls(tree))
    except (JMESPathError, RecursionError) as error:
        position = getattr(error, "lex_position", getattr(error, "lexer_position", None))
        where = "" if position is None else f", at character {position + 1}"
        document.report(at, "bad-jmespath", f"this is not valid JMESPath{where}", _JMESPATH_HINT)
        return
    if tree["type"] == "expref":
        document.report(at, "bad-jmespath", "& belongs in a function's argument", _JMESPATH_HINT)
    known = Functions.FUNCTION_TABLE
    for name, count in calls:
        if name not in known:
            hint = did_you_mean(name, known, "See jmespath.org for its functions.")
            document.report(at, "bad-jmespath", f"JMESPath has no function {name}", hint)
            continue
        takes = known[name]["signature"]
        if count != len(takes) and not (takes[-1].get("variadic") and count > len(takes)):
            message = f"{name} is given {count} arguments"
            document.report(at, "bad-jmespath", message, f"It takes {len(takes)}.")


def _calls(node: Any) -> Iterator[tuple[str, int]]:
    """The name and the number of arguments of each function call in a parsed expression."""
    if isinstance(node, dict):
        if node["type"] == "function_expression":
            yield node["value"], len(node["children"])
        for child in node["children"]:
            yield from _calls(child)
