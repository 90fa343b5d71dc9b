"""Replacing a user's file so that no fault can leave it half written."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path


def save(files: Mapping[Path, bytes]) -> None:
    """All are written out before any is replaced. Links and modes stay as they are."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in files.items():
            real = path.resolve()
            if real.exists() and real.read_bytes() == data:
                continue
            real.parent.mkdir(parents=True, exist_ok=True)
            staged[real] = real.with_name(f".{real.name}.{os.getpid()}.new")
            with staged[real].open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if real.exists():
                shutil.copymode(real, staged[real])
        for real, temporary in staged.items():
            temporary.replace(real)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
