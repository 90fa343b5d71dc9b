import compileall
import gc
import importlib
import os
import shutil
import sys
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from tests.support import postgres
from tests.support.airflow import Airflow
from tests.support.django import Django
from tests.support.gitea import Gitea
from tests.support.identity import Provider
from tests.support.meilisearch import Meilisearch
from tests.support.processes import ROOT
from tests.support.specs import generate
from toolcast.spec import load_spec

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Two for each core, since many tests spend their time waiting for a deadline."""
    return 2 * (yield)


def pytest_sessionstart():
    gc.set_threshold(50_000)  # at the default, much of the suite's time goes into seeking garbage
    # Hundreds of processes import the source. Where Python is told not to cache its bytecode,
    # each of them would compile it afresh.
    if "PYTEST_XDIST_WORKER" not in os.environ:
        for folder in ("generator", "generated", "handlers"):
            compileall.compile_dir(ROOT / folder, quiet=1)


def pytest_collection_finish():
    gc.freeze()  # the libraries that the tests import need not be scanned again and again


def need(present, reason):
    """What a fresh machine may lack is skipped there, but CI must have it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def no_store_of_the_user(tmp_path_factory, monkeypatch):
    # `mktemp` would list the folders of all earlier tests, to find a free number.
    folder = tmp_path_factory.getbasetemp() / "data" / uuid.uuid4().hex
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    monkeypatch.delenv("TOOLCAST_DB", raising=False)


@pytest.fixture(autouse=True)
def no_plugins_in_new_projects(monkeypatch):
    """A new project's tests borrow this environment, but would have none of its pytest plugins."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture(autouse=True)
def one_mypy_cache(tmp_path_factory, monkeypatch):
    """Most of a run of mypy goes into the libraries, which are the same for every test.

    Tests that run it are in the xdist group "mypy", so that one worker runs them in turn. They
    all use `--strict`, since a run with other options would start the cache afresh.
    """
    monkeypatch.setenv("MYPY_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "mypy"))


@pytest.fixture(scope="session")
def data():
    """The folder of outside data."""
    if os.environ.get("TOOLCAST_DATA") == "none":
        pytest.skip("TOOLCAST_DATA is none")
    folder = Path(os.environ.get("TOOLCAST_DATA", ROOT.parent / "shared" / "data")).resolve()
    need(folder.is_dir(), "outside data is absent; TOOLCAST_DATA names its folder")
    return folder


@pytest.fixture(scope="session")
def cluster():
    need(postgres.binaries(), "PostgreSQL is not installed")
    started = postgres.Cluster(fsync="off")
    yield started
    started.close()


@pytest.fixture
def bouncer(cluster):
    need(postgres.pgbouncer(), "PgBouncer is not installed")
    with postgres.Bouncer(cluster) as started:
        yield started


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Provider() as started:
        yield started


@pytest.fixture(scope="session")
def gitea():
    """Tests that use it are in the xdist group "gitea", so that only one is started."""
    need(shutil.which("gitea"), "Gitea is not installed; put `gitea` on the PATH")
    started = Gitea()
    yield started
    started.close()


@pytest.fixture(scope="session")
def airflow(tmp_path_factory):
    """As with Gitea, the tests of this and the next two are in an xdist group of that name."""
    need(shutil.which("airflow"), "Airflow is not installed; put `airflow` on the PATH")
    with Airflow(tmp_path_factory.mktemp("airflow")) as started:
        yield started


@pytest.fixture(scope="session")
def meilisearch(tmp_path_factory):
    need(shutil.which("meilisearch"), "Meilisearch is not installed; put `meilisearch` on the PATH")
    with Meilisearch(tmp_path_factory.mktemp("meilisearch")) as started:
        yield started


@pytest.fixture(scope="session")
def django(tmp_path_factory):
    need(shutil.which("django-admin"), "Django is not installed; put `django-admin` on the PATH")
    with Django(tmp_path_factory.mktemp("django")) as started:
        yield started


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """The URL of a new, empty store of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'store.db'}"
    return request.getfixturevalue("cluster").new_database()


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return generated_server("lab", tmp_path_factory)


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    return generated_server("studio", tmp_path_factory)


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    return generated_server("desk", tmp_path_factory)


@pytest.fixture(scope="session")
def works(tmp_path_factory):
    return generated_server("works", tmp_path_factory)


def generated_server(name, tmp_path_factory):
    """The server in tests/NAME, generated afresh: its contract, handlers and command."""
    out = tmp_path_factory.mktemp(name)
    generate(load_spec(ROOT / "tests" / name / "tools.yaml"), out)
    sys.path.insert(0, str(out))
    return SimpleNamespace(
        contract=importlib.import_module(f"{name}_contract.registry").CONTRACT,
        handlers=importlib.import_module(f"tests.{name}.tools").Tools,
        command=(sys.executable, "-m", f"{name}_contract"),
        env={"PYTHONPATH": os.pathsep.join([str(out), str(ROOT)])},
        folder=out / f"{name}_contract",
    )
