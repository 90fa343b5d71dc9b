"""Writing a server's tools as a spec that publishes exactly the same."""

import re
from typing import Any

import yaml

from ..spec.diagnostics import Diagnostic, InputError, Place
from ..spec.listing import RAW_KEYS
from ..spec.model import Spec
from ..spec.references import literally
from ..spec.resolve import parse_spec
from ..spec.scalars import plain_scalar

_HEADER = """\
# Imported by toolcast: each tool is published exactly as the server listed it.
# `toolcast lint` shows what to tighten. Add server.handlers to run it without --mock.
"""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None
        if re.search("[\x85\u2028\u2029\ufeff\t]", data):
            style = '"'
        elif "\n" in data:
            style = "|"
        elif not _stays_text(data):
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def _stays_text(text: str) -> bool:
    try:
        return isinstance(plain_scalar(text), str)
    except ValueError:
        return False


def import_spec(listed: Spec, *, skip_invalid: bool) -> str:
    if listed.invalid and not skip_invalid:
        hint = "Mend the server's schema, or pass --skip-invalid to import the other tools."
        raise InputError(
            Diagnostic(Place(listed.source), "invalid-tool", f"{tool.name}: {tool.problem}", hint)
            for tool in listed.invalid
        )
    server = {"name": listed.name, "version": listed.version, "contract": "report"}
    if listed.instructions:
        server["instructions"] = literally(listed.instructions)
    tools = {
        tool.name: {RAW_KEYS[key]: value for key, value in tool.published.items() if key != "name"}
        for tool in listed.tools
    }
    document = {"format": 1, "server": server, "tools": tools}
    text = _HEADER + yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100
    )
    # Read it back: an import is lossless or it is refused.
    written = parse_spec(text, f"the import of {listed.source}")
    for before, after in zip(listed.tools, written.tools, strict=True):
        if before.published != after.published:
            raise InputError.of(
                listed.source, "invalid-tool", f"{before.name} does not survive YAML"
            )
    return text
