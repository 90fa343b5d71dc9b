"""Stores for tests that need many, and are not about migrating one."""

import contextlib
import tempfile
from functools import cache
from pathlib import Path

from toolcast.runtime.store import Store


@cache
def _migrated():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "store.db")
        with contextlib.closing(Store(str(file), "any")) as store:
            store.migrate()
        return file.read_bytes()


@contextlib.contextmanager
def new_store():
    """The path of a SQLite file with the runtime's tables, and no secret or key in them yet."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "store.db")
        file.write_bytes(_migrated())
        yield str(file)
