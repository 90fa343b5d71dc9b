"""One difference between two contracts."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal, get_args

from ..schema.values import KeyPath

Severity = Literal["breaking", "unproved", "notice"]
"""A change is unproved if it was shown neither to break a client nor to be safe."""
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
# These notices are about the comparison itself, and tell of no change to the server.
_REMARKS = ("accept-unused", "only-tools-compared", "instructions-not-compared")


@dataclass(frozen=True)
class Change:
    severity: Severity
    kind: str
    tool: str
    """Empty for a change to the server as a whole."""
    message: str
    field: str = ""
    witness: Any = None
    """Arguments that were valid and now are not, or a new result that the old schema refuses.

    A result may be any JSON value. None means that no witness was found.
    """
    accepted: str | None = None
    """The spec's reason for letting it pass."""
    key: str = ""
    """The tool's key in the spec, which lacks the namespace."""
    old: str | None = None
    new: str | None = None
    """What changed, as it was and as it is: a text, or else JSON. None where there is nothing."""
    at: KeyPath = ()
    """Its place in the new spec."""

    @property
    def id(self) -> str:
        return "/".join(filter(None, (self.kind, self.tool, self.field)))

    def matches(self, pattern: str) -> bool:
        """Whether an entry of `accept` covers this change.

        Only `*` is a wildcard, because IDs hold brackets. `a/*` also matches the ID `a`.
        """
        plain = pattern.replace("[", "[[]").replace("?", "[?]")
        return fnmatchcase(self.id, plain) or fnmatchcase(f"{self.id}/", plain)

    @property
    def blocks(self) -> bool:
        """Whether this change makes `diff` fail by default."""
        return self.fails("unproved")

    def fails(self, threshold: Severity) -> bool:
        is_grave = SEVERITIES.index(self.severity) <= SEVERITIES.index(threshold)
        return is_grave and not self.accepted and self.kind not in _REMARKS

    @property
    def hint(self) -> str:
        key = self.key or self.tool
        if self.kind in ("tool-removed", "tool-renamed"):
            advice = f"Keep {key}, with `deprecated: {{use: KEY, sunset: DATE}}`, until its sunset."
        elif self.kind == "setting-narrowed":
            advice = "Keep what worked valid: a new setting needs a default, or `optional: true`."
        elif self.tool.startswith(("resource:", "prompt:")):
            advice = f"Keep {key} as it was, and add the new form beside it."
        elif key and self.kind not in ("sunset-earlier", "name-reused", "toolset-moved"):
            deprecation = f"`deprecated: {{use: {key}_v2, sunset: DATE}}`"
            advice = f"Ship the change as {key}_v2, and keep {key} as it was, with {deprecation}."
        else:
            advice = "Undo it."
        return f"{advice} Or accept the break in the spec: `accept: {{'{self.id}': REASON}}`."
