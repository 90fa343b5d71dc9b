"""Writing files so that no fault can leave one half written. Every command writes through this.

A run writes its files into a staging folder of its own, beside where they belong, and then renames
them into place. It holds a lock on that folder, which the system drops if the run is killed.
"""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .spec.source.diagnostics import InputError

_STAGING_SUFFIX = ".toolcast-tmp"
_ABANDONED_AFTER_SECONDS = 3600
_STANDARD_STREAMS = {"/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}


def save(files: Mapping[Path, bytes]) -> None:
    """Write every file out before replacing any. Symbolic links and file modes are kept."""
    streams = [path for path in files if is_stream(path)]
    staging: dict[Path, Path] = {}
    moves: list[tuple[Path, Path, Path]] = []
    with ExitStack() as stack:
        for path in files:
            if path in streams:
                continue
            with _as_input_error(path, "No file was changed."):
                real = Path(os.path.realpath(path))
                if real.is_file() and real.read_bytes() == files[path]:
                    continue
                if real.parent not in staging:
                    staging[real.parent] = stack.enter_context(_staging_folder(real.parent))
                staged = staging[real.parent] / str(len(moves))
                _stage(staged, files[path], real)
                moves.append((path, staged, real))
        for path in streams:
            descriptor = _descriptor(path)
            with (
                _as_input_error(path),
                open(descriptor or path, "wb", closefd=not descriptor) as stream,
            ):
                stream.write(files[path])
        for path, staged, real in moves:
            with _as_input_error(path, "Every file is whole. Run the command again."):
                staged.replace(real)


def is_stream(path: Path) -> bool:
    """Whether the path is something like a pipe, which can be written to but not replaced."""
    return bool(_descriptor(path)) or (os.path.exists(path) and not os.path.isfile(path))


def remove_abandoned(folder: Path) -> None:
    """Remove the staging folders of runs that were killed."""
    for staging in folder.glob(f".*{_STAGING_SUFFIX}"):
        with suppress(OSError), ExitStack() as stack:
            # An empty folder may be too new to have its lock, and some systems have no locks.
            # In those cases only its age shows that it was abandoned.
            is_old = time.time() - staging.stat().st_mtime > _ABANDONED_AFTER_SECONDS
            if (any(staging.iterdir()) and _lock(staging, stack)) or is_old:
                shutil.rmtree(staging)


@contextmanager
def _staging_folder(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(parent)
    staging = parent / f".{secrets.token_hex(8)}{_STAGING_SUFFIX}"
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, staging, ignore_errors=True)
        staging.mkdir()
        _lock(staging, stack)
        yield staging


def _lock(folder: Path, stack: ExitStack) -> bool:
    """Lock the folder until the stack closes.

    Return False if another run has the lock, or if the system has no locks.
    """
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _stage(staged: Path, data: bytes, real: Path) -> None:
    with staged.open("wb") as file:
        with suppress(FileNotFoundError):
            shutil.copymode(real, staged)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _descriptor(path: Path) -> int | None:
    """The number of the open file descriptor that a path such as /dev/stdout names, if any.

    Such a path may lead to a regular file, but the shell holds that open, so it cannot be replaced.
    """
    name = _STANDARD_STREAMS.get(str(path), str(path))
    found = re.fullmatch(r"/(?:dev|proc/self)/fd/([1-9][0-9]{0,5})", name)
    return int(found[1]) if found else None


@contextmanager
def _as_input_error(path: Path, hint: str = "") -> Iterator[None]:
    """Report an OSError under the user's path, since the error names a staged file or none."""
    try:
        yield
    except OSError as error:
        raise InputError.of(path, "unwritable", error.strerror or str(error), hint) from None
