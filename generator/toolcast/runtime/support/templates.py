"""Templates for messages: `{name}` is a call's argument, and `{{` and `}}` are plain braces."""

import re
from collections.abc import Callable

from ...schema.values import JsonObject, as_text

_MARK = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


def fill(template: str, values: JsonObject, show: Callable[[str], str] = str) -> str:
    """Put the values in, each passed through `show`. Braces within a value stay as they are."""

    def replace(found: re.Match[str]) -> str:
        if name := found[1]:
            return show(as_text(values.get(name, "")))
        return found[0][0]  # one brace of the two

    return _MARK.sub(replace, template)


def escaped(text: str) -> str:
    """A template that stands for exactly this text."""
    return text.replace("{", "{{").replace("}", "}}")
