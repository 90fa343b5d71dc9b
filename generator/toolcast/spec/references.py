"""Resolving what one part of a spec says about another: error codes, tool keys and inputs.

Prose names a tool as `{key}`, which is published as the tool's name. A backslash before the brace
keeps it as it is written.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..runtime.contract.backends import UpstreamInfo
from ..runtime.support import templates
from ..schema.values import JsonObject, KeyPath
from .clauses import clauses, is_ordinary_word
from .source.diagnostics import did_you_mean
from .source.document import Document
from .source.project import Project

# `{key}`, with any backslash before it. `${key}` and `{{key}}` are another language's syntax.
_REFERENCE = re.compile(r"(\\?)(?<![{$])\{([A-Za-z_][\w.-]*)\}(?!\})")
# The same in a template, where it must also match in `${amount}` and `{"id": {id}}`.
_IN_TEMPLATE = re.compile(r"(\\?)(?<!\{)\{([A-Za-z_][\w.-]*)\}")


def may_be_absent(schema: JsonObject, name: str) -> bool:
    """Whether a field is neither required nor has a default."""
    return name not in schema.get("required", ()) and "default" not in schema["properties"][name]


def literally(text: str, keys: Collection[str] | None = None) -> str:
    """Escape the braces in prose, so that `SpecContext.expand` gives the same text back.

    In a field's description only the tools' keys are expanded, so pass those as `keys`.
    """

    def escaped(found: re.Match[str]) -> str:
        return found[0].replace("{", "\\{") if keys is None or found[2] in keys else found[0]

    return _REFERENCE.sub(escaped, text)


@dataclass(frozen=True)
class SpecContext:
    """What the parts of a spec may refer to, and the server's settings that the traits need."""

    document: Document
    names: Mapping[str, str]
    """Each tool's published name, by key."""
    codes: Collection[str]
    settings: Collection[str] = ()
    secrets: Collection[str] = ()
    optional_settings: Collection[str] = ()
    upstreams: Mapping[str, UpstreamInfo] = field(default_factory=dict)
    drops_output: bool = False
    """Whether the server has `undeclared_output: drop`."""
    toolsets: Collection[str] = ()
    server_errors: Sequence[str] = ()
    """The codes that any of the server's tools may fail with."""
    max_result_chars: int = 0
    project: Project | None = None
    mentions: dict[str, dict[str, None]] = field(default_factory=dict)
    """`ServerInfo.mentions`, collected as prose is expanded. Each value is an ordered set."""

    def check_code(self, code: str, at: KeyPath) -> None:
        """Report an error code that is neither declared nor built in."""
        if code not in self.codes:
            hint = did_you_mean(code, self.codes, "Declare it under `errors`.")
            self.document.report(at, "unknown-error", f"no error has the code {code}", hint)

    def tool_name(self, key: str, at: KeyPath, hint: str = "Use a key of `tools`.") -> str:
        """The published name of the tool with this key. An unknown key is reported."""
        if key not in self.names:
            hint = did_you_mean(key, self.names, hint)
            self.document.report(at, "unknown-tool", f"no tool has the key {key}", hint)
        return self.names.get(key, key)

    def expand(self, text: str, at: KeyPath | None = None) -> str:
        """Replace each `{key}` in prose with that tool's name.

        With `at`, an unknown key is reported there. Without it, one is left alone, as in
        `/users/{id}`.
        """

        def replace(found: re.Match[str]) -> str:
            escaped, key = found.groups()
            if at is None and key not in self.names:
                return found[0]
            if escaped:
                return f"{{{key}}}"
            return self.tool_name(key, at or (), f"For plain braces, write \\{{{key}}}.")

        expanded = _REFERENCE.sub(replace, text)
        self._note_mentions(text, expanded)
        return expanded

    def template(self, text: str, inputs: JsonObject, at: KeyPath) -> str:
        """Make a runtime template from prose in which `{name}` is an input, or else a tool.

        `inputs` is the input schema.
        """
        self.document.check_comment(at)
        fields = inputs["properties"]
        # After the first piece, they come in threes: any backslash, the key, and the text after.
        pieces = _IN_TEMPLATE.split(text.strip())
        template = templates.escaped(pieces[0])
        for escaped, key, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            if escaped:
                template += templates.escaped(f"{{{key}}}")
            elif key in self.names and key not in fields:
                template += templates.escaped(self.names[key])
            else:
                self._check_input(key, inputs, at)
                template += f"{{{key}}}"
            template += templates.escaped(after)
        self._note_mentions(text, template)
        return template

    def _check_input(self, name: str, inputs: JsonObject, at: KeyPath) -> None:
        fields = inputs["properties"]
        if name not in fields:
            hint = did_you_mean(name, [*fields, *self.names], f"For braces, write \\{{{name}}}.")
            self.document.report(at, "unknown-input", f"{{{name}}} is no input or tool", hint)
        elif may_be_absent(inputs, name):
            message = f"this text needs {name}, which may be absent"
            self.document.report(at, "conflict", message, "Make it required, or give it a default.")

    def _note_mentions(self, text: str, expanded: str) -> None:
        """Note the clauses in which a word such as `search` is the name of a tool."""
        if "{" not in text:
            return
        for written, clause in zip(clauses(text.strip()), clauses(expanded.strip()), strict=False):
            for escaped, key in _REFERENCE.findall(written):
                if not escaped and is_ordinary_word(name := self.names.get(key, "")):
                    self.mentions.setdefault(name, {})[clause] = None
