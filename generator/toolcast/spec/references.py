"""What one part of a spec says of another: error codes, tool keys, and `{key}` in prose."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..runtime.upstream import Api
from ..schema.values import KeyPath
from .diagnostics import did_you_mean
from .document import Document

_REFERENCE = re.compile(r"(\\?)(?<![{$])\{([A-Za-z_][\w.-]*)\}(?!\})")


def literally(text: str) -> str:
    """Prose that `expand` gives back as it is."""
    return _REFERENCE.sub(lambda found: found[0].replace("{", "\\{"), text)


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

        return _REFERENCE.sub(replace, text)
