from pathlib import Path

import pytest


@pytest.fixture
def release(monkeypatch):
    """The folder of the release's recording, with its package and handlers importable."""
    folder = Path(__file__).with_name("v0_1")
    monkeypatch.syspath_prepend(folder)
    return folder
