"""Text with a call's arguments in it: `{name}` is an argument, and a doubled brace a plain one."""

import re
from collections.abc import Callable

from ..schema.values import JsonObject, as_text

_MARK = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


def fill(template: str, values: JsonObject, show: Callable[[str], str] = str) -> str:
    """This takes one pass, so braces in a value stay as they are."""

    def replace(found: re.Match[str]) -> str:
        return show(as_text(values.get(found[1], ""))) if found[1] else found[0][0]

    return _MARK.sub(replace, template)


def escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
