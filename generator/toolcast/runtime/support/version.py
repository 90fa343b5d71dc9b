"""The release's version, and the check that a generated package makes against it."""

import re

VERSION = "0.3.0"
"""The version of toolcast that is installed."""
# Generated packages record this. Raise it whenever they come to use something new in the runtime.
RUNTIME_NEEDED = "0.3"


def require_runtime(needed: str, package: str) -> None:
    """Raise ImportError unless toolcast is at version `needed` or later.

    Each generated package calls this as it is imported. `package` is its name, for the message.
    """
    if _numbers(VERSION) < _numbers(needed):
        raise ImportError(
            f"{package} needs toolcast {needed} or later, but {VERSION} is installed. "
            "Upgrade toolcast, or run `toolcast generate` to rebuild the package for this version."
        )


def _numbers(version: str) -> list[int]:
    """The major, minor and patch numbers. A pre-release such as 0.2.0rc1 counts as 0.2.0."""
    release = re.split(r"[^0-9.]", version)[0].rstrip(".")
    return [*map(int, release.split(".")), 0, 0][:3]
