import functools
import gzip
import json
import os
import sys
from pathlib import Path

import psycopg
import pytest

from tests.released.packages import HERE, generate_packages


@pytest.fixture
def release(request):
    """The folder of a recording. A test names it, or several, by indirect parametrization."""
    return HERE / request.param


@pytest.fixture
def restore(release, db):
    """Fills `db` from the recording of a server, and gives what was written down beside it."""
    kind, _, path = db.partition("://")

    def restored(server):
        data = gzip.decompress((release / kind / f"{server}.gz").read_bytes())
        if kind == "sqlite":
            Path(path[1:]).write_bytes(data)
        else:
            with psycopg.connect(db) as connection:
                connection.execute(data)
        return json.loads((release / kind / f"{server}.json").read_text())

    return restored


@pytest.fixture(scope="session")
def regenerate(tmp_path_factory):
    @functools.cache
    def once(release):
        out = tmp_path_factory.mktemp(release.name)
        generate_packages(release, out)
        return out

    return once


@pytest.fixture
def regenerated(release, regenerate):
    """The folder of the packages that today's toolcast makes from the release's specs."""
    return regenerate(release)


@pytest.fixture(params=["recorded", "regenerated"])
def package(request, release, regenerate, monkeypatch):
    """Makes the release's code importable, and gives the variables that do so for a process."""
    folders = [release] if request.param == "recorded" else [regenerate(release), release]
    for folder in reversed(folders):
        monkeypatch.syspath_prepend(folder)
    yield {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    # The next test may want other modules of the same names.
    own = {path.name for path in release.glob("*_*")} | {"programs"}
    for name in [name for name in sys.modules if name.partition(".")[0] in own]:
        del sys.modules[name]
