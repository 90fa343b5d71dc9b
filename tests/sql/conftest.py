import pytest

from tests.sql.databases import Database


@pytest.fixture
def pg(cluster):
    return Database(cluster.new_database())


@pytest.fixture
def lite(tmp_path):
    return Database(str(tmp_path / "shop.db")).run("VACUUM")


@pytest.fixture(params=["lite", "pg"])
def shop(request):
    """An empty database of each kind."""
    return request.getfixturevalue(request.param)
