import contextlib
import functools
import json
import shutil

import pytest
from typer.testing import CliRunner

from marketnow import atc
from marketnow.cli import app
from marketnow.tools import Tools
from marketnow_contract.registry import CONTRACT
from tests.marketnow.stand_ins import GitHub
from toolcast.runtime.store import Store
from toolcast.testing import Client

APPLICANT = ("--name", "Scout", "--owner", "Example", "--public-key", atc.encode_key(bytes(32)))


@pytest.fixture(autouse=True)
def github(monkeypatch):
    with contextlib.ExitStack() as stack:
        stand_in = GitHub(stack)
        monkeypatch.setenv("MARKETNOW_GITHUB_API", stand_in.api)
        monkeypatch.setenv("MARKETNOW_GITHUB_TOKEN", "sesame")
        yield stand_in


@pytest.fixture(scope="session")
def migrated(request, tmp_path_factory):
    """Gives a store of either kind, which is migrated once and then only copied."""

    @functools.cache
    def store_of(kind):
        if kind == "sqlite":
            url = str(tmp_path_factory.mktemp("migrated") / "store.db")
        else:
            url = request.getfixturevalue("cluster").new_database()
        with contextlib.closing(Store(url, "marketnow", Tools.store_migrations)) as store:
            store.migrate()
        return url

    return store_of


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, migrated, tmp_path):
    """As elsewhere, but its tables are there already."""
    if request.param == "sqlite":
        return f"sqlite:///{shutil.copy(migrated('sqlite'), tmp_path)}"
    return request.getfixturevalue("cluster").new_database(like=migrated("postgresql"))


@pytest.fixture
def client(db):
    with Client(CONTRACT, db=db) as connected:
        yield connected


@pytest.fixture
def operate(db, tmp_path):
    """Run an operator's command. Gives its last line of JSON, or raises its error."""

    def command(*arguments):
        words = ["--db", db, "--keys", tmp_path / "keys", *arguments]
        done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        if done.exit_code == 2:
            raise ValueError(done.stderr)
        return json.loads(done.stdout.splitlines()[-1]) if done.stdout else None

    return command


@pytest.fixture
def load(operate, tmp_path):
    """Import registry entries. Gives the import's report."""

    def from_file(*entries):
        (tmp_path / "list.json").write_text(json.dumps({"servers": entries}), "utf-8-sig")
        return operate("catalog", "import", tmp_path / "list.json")

    return from_file


@pytest.fixture
def issue(operate):
    operate("ca", "init", "--id", "home")
    return lambda *more: operate("card", "issue", "scout", *APPLICANT, *(more or ("--score", 9)))


@pytest.fixture
def tamper(db):
    """Change the store behind the server's back."""
    with contextlib.closing(Store(db, "marketnow", Tools.store_migrations)) as store:

        def execute(sql, **values):
            with store.transaction() as transaction:
                transaction.execute(sql, values)

        yield execute
