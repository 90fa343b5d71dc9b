"""Runs a command again whenever a file that it read changes, for `generate --watch`."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import typer

from ..spec import InputError, Spec, parse_spec
from ..spec.source.files import read_text
from ..spec.source.project import Project

Load: TypeAlias = Callable[[Path], Spec]

_POLL_SECONDS = 0.2


def keep_running(run: Callable[[Load], None]) -> None:
    """Call `run` now and after each change, until Ctrl-C. A failed run is only reported.

    `run` must load specs with the function that it is given, which notes the files to watch.
    """
    with suppress(KeyboardInterrupt):
        while True:
            files = _Watched()
            try:
                run(files.load)
            except (InputError, OSError) as error:
                print(error, file=sys.stderr)
            except typer.Exit:
                pass  # the run has already printed why it failed
            print("Watching for changes. Ctrl-C stops.", flush=True)
            files.wait()


class _Watched:
    """The files that one run has read, each with its state at that time."""

    def __init__(self) -> None:
        self._stamps: dict[Path, object] = {}
        for folder in (Path.cwd(), *Path.cwd().parents):
            self.note(folder / "pyproject.toml")

    def note(self, path: Path) -> None:
        """Watch a path. Call this before reading it, so that no edit during a run is missed."""
        self._stamps.setdefault(path, _stamp(path))

    def load(self, path: Path) -> Spec:
        self.note(path)
        return parse_spec(read_text(path), str(path), _NotingProject(path, self.note))

    def wait(self) -> None:
        while all(_stamp(path) == stamp for path, stamp in self._stamps.items()):
            time.sleep(_POLL_SECONDS)
        time.sleep(_POLL_SECONDS)  # an editor may save in several steps


class _NotingProject(Project):
    """Reports each file and folder that the loader reads."""

    def __init__(self, spec: Path, note: Callable[[Path], None]) -> None:
        super().__init__(spec)
        self._note = note

    def read(self, path: Path) -> bytes:
        self._note(path)
        return super().read(path)

    def entries(self, folder: Path) -> dict[str, bool]:
        self._note(folder)  # a new file may match an `include`
        return super().entries(folder)


def _stamp(path: Path) -> object:
    """A value that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
