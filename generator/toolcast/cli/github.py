"""Workflow commands, by which GitHub Actions shows a message at a line of a pull request."""

import os
import re
from pathlib import Path
from typing import Literal

from ..spec.source.diagnostics import Place, visible

Level = Literal["error", "warning", "notice"]


def annotation(level: Level, place: Place, title: str, *lines: str) -> str:
    """One line of output. A place with no line, such as a URL, is left out."""
    # GitHub wants a path from the repository's root, wherever the command runs.
    file = Path(os.path.relpath(place.file, os.environ.get("GITHUB_WORKSPACE") or ".")).as_posix()
    properties = {"file": file, "line": place.line, "col": place.column} if place.line else {}
    given = (properties | {"title": title}).items()
    where = ",".join(f"{key}={_escaped(visible(str(value)), ':,')}" for key, value in given)
    message = "\n".join(map(visible, lines))
    return f"::{level} {where}::{_escaped(message)}"


def log_line(text: str) -> str:
    """Like `visible`. The runner would also obey `::` at its start, and `##[` anywhere in it."""
    spelt_out = visible(text).replace("##[", r"#\x23[")
    return re.sub(r"^( *)::", r"\1:\\x3a", spelt_out)


def _escaped(text: str, also: str = "") -> str:
    return "".join(f"%{ord(char):02X}" if char in f"%\r\n{also}" else char for char in text)
