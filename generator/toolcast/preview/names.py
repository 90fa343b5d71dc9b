"""The names under which a host offers a server's tools."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

_HASH_DIGITS = 12


@dataclass(frozen=True, kw_only=True)
class Naming:
    prefix: str
    """`{server}` is the server's name in the host's settings."""
    strips: str = ""
    """A start of the server's name that the prefix does not repeat."""
    is_namespace: bool = False
    """Whether the model gets the prefix once, apart from the names."""
    drops_joint: bool = False
    """Whether the prefix loses its last underscores before a name that starts with one."""
    replaces: str
    """A pattern for the characters that become `_`."""
    most: int
    """The greatest length, with the prefix."""
    if_longer: Literal["hash", "cut_middle", "cut_end", "leave_out"]
    """With `hash`, names that would be equal get a hash too."""
    last_twin_wins: bool = False
    """Whether it keeps the last, not the first, of the tools that end up with one name."""

    def prefix_for(self, server: str) -> str:
        return self._plain(self.prefix.format(server=server.removeprefix(self.strips)))

    def given(self, server: str, names: Sequence[str]) -> dict[str, str | None]:
        """What the model calls each tool, or None if its name is too long."""
        prefix = self.prefix_for(server)
        uses = Counter(map(self._plain, set(names)))

        def given(name: str) -> str | None:
            is_joined = self.drops_joint and self._plain(name).startswith("_")
            whole = (prefix.rstrip("_") if is_joined else prefix) + self._plain(name)
            is_twin = self.if_longer == "hash" and uses[self._plain(name)] > 1
            if len(whole) <= self.most and not is_twin:
                return whole
            if self.if_longer == "hash":
                return f"{whole[: self.most - _HASH_DIGITS - 1]}_{_hash(server, name)}"
            if self.if_longer == "cut_middle":
                half = (self.most - len("...")) // 2
                return f"{whole[:half]}...{whole[-half:]}"
            return whole[: self.most] if self.if_longer == "cut_end" else None

        start = len(prefix) if self.is_namespace else 0
        return {name: whole[start:] if (whole := given(name)) else None for name in names}

    def _plain(self, text: str) -> str:
        return re.sub(self.replaces, "_", text)


def _hash(server: str, name: str) -> str:
    """Codex's hash, of a tool's server, namespace, connector and two names."""
    identity = f"{server}\0{server}\0\0{name}\0{name}"
    return hashlib.sha1(identity.encode(), usedforsecurity=False).hexdigest()[:_HASH_DIGITS]
