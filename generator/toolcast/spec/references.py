"""What one part of a spec says of another: error codes, tool keys, and `{key}` in prose."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..runtime import templates
from ..runtime.toolsets import clauses, is_ordinary_word
from ..runtime.upstream import Api
from ..schema.values import JsonObject, KeyPath
from .diagnostics import did_you_mean
from .document import Document
from .project import Project

_REFERENCE = re.compile(r"(\\?)(?<![{$])\{([A-Za-z_][\w.-]*)\}(?!\})")
_IN_TEMPLATE = re.compile(r"(\\?)(?<!\{)\{([A-Za-z_][\w.-]*)\}")  # also ${amount} and {"id": {id}}


def may_be_absent(schema: JsonObject, name: str) -> bool:
    return name not in schema.get("required", ()) and "default" not in schema["properties"][name]


def literally(text: str, keys: Collection[str] | None = None) -> str:
    """Prose that `expand` gives back as it is. For a field's description, give the tools' keys."""

    def escaped(found: re.Match[str]) -> str:
        return found[0].replace("{", "\\{") if keys is None or found[2] in keys else found[0]

    return _REFERENCE.sub(escaped, text)


@dataclass(frozen=True)
class References:
    document: Document
    names: Mapping[str, str]
    """Each tool's published name, by key."""
    codes: Collection[str]
    settings: Collection[str] = ()
    secrets: Collection[str] = ()
    upstream: Api | None = None
    drops_output: bool = False
    """Whether the server has `undeclared_output: drop`."""
    toolsets: Collection[str] = ()
    server_errors: Sequence[str] = ()
    budget: int = 0
    project: Project | None = None
    mentions: dict[str, dict[str, None]] = field(default_factory=dict)
    """This collects `Settings.mentions`."""

    def code(self, code: str, at: KeyPath) -> None:
        if code not in self.codes:
            hint = did_you_mean(code, self.codes, "Declare it under `errors`.")
            self.document.report(at, "unknown-error", f"no error has the code {code}", hint)

    def name(self, key: str, at: KeyPath, otherwise: str = "") -> str:
        if key not in self.names:
            hint = did_you_mean(key, self.names, otherwise or "Use a key of `tools`.")
            self.document.report(at, "unknown-tool", f"no tool has the key {key}", hint)
        return self.names.get(key, key)

    def expand(self, text: str, at: KeyPath | None = None) -> str:
        """Without `at`, braces around anything else are left alone, as in `/users/{id}`."""

        def replace(found: re.Match[str]) -> str:
            escaped, key = found.groups()
            if at is None and key not in self.names:
                return found[0]
            if escaped:
                return f"{{{key}}}"
            return self.name(key, at or (), f"For plain braces, write \\{{{key}}}.")

        expanded = _REFERENCE.sub(replace, text)
        self._note_mentions(text, expanded)
        return expanded

    def template(self, text: str, inputs: JsonObject, at: KeyPath) -> str:
        """Prose in which `{name}` is an input, or else a tool. `inputs` is their schema."""
        self.document.check_comment(at)
        fields, pieces = inputs.get("properties", {}), _IN_TEMPLATE.split(text.strip())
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
        fields = inputs.get("properties", {})
        if name not in fields:
            hint = did_you_mean(name, [*fields, *self.names], f"For braces, write \\{{{name}}}.")
            self.document.report(at, "unknown-input", f"{{{name}}} is no input or tool", hint)
        elif may_be_absent(inputs, name):
            message = f"this text needs {name}, which may be absent"
            self.document.report(at, "conflict", message, "Make it required, or give it a default.")

    def _note_mentions(self, text: str, expanded: str) -> None:
        pairs = zip(clauses(text.strip()), clauses(expanded.strip()), strict=False)
        for written, clause in pairs if "{" in text else ():
            for escaped, key in _REFERENCE.findall(written):
                if not escaped and is_ordinary_word(name := self.names.get(key, "")):
                    self.mentions.setdefault(name, {})[clause] = None
