import pytest

from tests.forward.fronts import Stranger


@pytest.fixture
def stranger(tmp_path):
    return Stranger(tmp_path / "stranger")


@pytest.fixture
def client(stranger):
    """It has the tools `read` and `write`, which pass orders on to the stranger."""
    with stranger.client() as opened:
        yield opened
