import contextlib

import pytest

from tests.jobs.plant import Plant


@pytest.fixture
def plant(works, db, tmp_path):
    with contextlib.closing(Plant(works, db, tmp_path)) as made:
        yield made


@pytest.fixture
def small_plant(works, tmp_path):
    """One whose store is SQLite, for what is the same in both databases."""
    with contextlib.closing(Plant(works, str(tmp_path / "store.db"), tmp_path)) as made:
        yield made
