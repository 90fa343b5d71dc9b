"""Checks the texts of an upstream, of any kind, in which `{name}` stands for a setting."""

import re
from collections.abc import Mapping
from typing import Any

from ...runtime.backends.settings import SETTING
from ...schema.values import JsonObject, KeyPath
from ..model import ConfigSpec
from ..references import may_be_absent
from ..source.diagnostics import did_you_mean
from ..source.document import Document

ALWAYS_SET_HINT = "Give it a default, or make it required."
# How other tools write a variable: ${name}, {{name}} or $name.
_OTHER_SYNTAX = re.compile(r"\$\{\w+\}|\{\{ *\w+ *\}\}|\$(\w+)")


def check_templates(document: Document, value: Any, at: KeyPath, config: ConfigSpec | None) -> None:
    """Check each `{setting}` in a text, or in all the texts within a list or a mapping."""
    if isinstance(value, Mapping | list | tuple):
        for step, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            check_templates(document, item, (*at, step), config)
    if not isinstance(value, str):
        return
    variables = config.variables if config else {}
    for name in SETTING.findall(value):
        if name not in variables:
            hint = did_you_mean(name, variables, "Declare it under `config`.")
            document.report(at, "unknown-setting", f"no setting is named {name}", hint)
    for found in _OTHER_SYNTAX.finditer(value):
        bare_name = found[1]  # a plain $word may be meant as text, unless it names a setting
        if bare_name is None or bare_name in variables or bare_name in variables.values():
            hint = "Write a setting as {name}, with one pair of braces and no $."
            document.report(at, "bad-value", f"{found[0]} would be sent as it is", hint)


def check_always_set(
    document: Document, text: str, at: KeyPath, config: ConfigSpec | None, what: str
) -> None:
    """Report each optional setting in a text. `what` names the text, as in "the URL"."""
    for name in dict.fromkeys(SETTING.findall(text)):
        if config and name in config.variables and may_be_absent(config.fields.schema, name):
            message = f"{what} needs {name}, which may be unset"
            document.report(at, "conflict", message, ALWAYS_SET_HINT)


def as_written(document: Document, declared: JsonObject, at: KeyPath) -> dict[str, Any]:
    """A mapping's values as text, so that a version such as 2.10 does not become 2.1."""
    return {
        name: value if isinstance(value, list) else document.node((*at, name)).text
        for name, value in declared.get(str(at[-1]), {}).items()
    }
