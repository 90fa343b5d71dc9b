"""Stores for the tests that would otherwise take long."""

import contextlib
import tempfile
from functools import cache
from pathlib import Path

import pytest

from toolcast.runtime.store import Store

slow_on_postgres = pytest.mark.parametrize(
    "db", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True
)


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
