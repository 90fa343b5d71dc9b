"""A catalogue that was written at revision 0002 gets what later revisions bring."""

import contextlib
import shutil

from marketnow.tools import Tools
from marketnow_contract.registry import CONTRACT
from tests.conftest import db  # noqa: F401 - the fixture of a store with no tables yet
from tests.marketnow.listings import entry, slugs
from toolcast.runtime.store import Store
from toolcast.testing import Client

FLOCK = "https://github.com/acme/flock"
INSERT = """INSERT INTO marketnow_skills (
        seq, id, slug, source, source_key, status, name, description, category, url, price_cents,
        published_at, name_words, other_words, needs, capabilities
    ) VALUES (
        :seq, :id, :slug, 'registry', :key, :status, :slug, :description, 'Other', :url, 250,
        '2025-01-01T00:00:00.000Z', :slug, :description, '[]', '{}'
    )"""
ROWS = [
    ("host-acme-flock", "ai.host/acme-flock", "listed", "Counts alpacas.", FLOCK),
    ("acme-flock", "io.github.acme/flock", "listed", "Tracks the expenses of sheep.", FLOCK),
    ("acme-herd", "io.github.acme/herd", "listed", "Tracks the expenses of sheep.", FLOCK),
    ("acme-gone", "io.github.acme/gone", "removed", "Counts sheep.", None),
    ("acme-sheep", "io.github.acme/sheep", "listed", "Description of my MCP server", None),
]


def test_a_released_catalogue_is_indexed_sorted_and_rid_of_duplicates(db, tmp_path, load):  # noqa: F811
    released = tmp_path / "released"
    released.mkdir()
    for pattern in ("000[12]_*.py", "*.toml"):
        for file in Tools.store_migrations.glob(pattern):
            shutil.copy(file, released)
    with contextlib.closing(Store(db, "marketnow", released)) as old, old.transaction() as write:
        for seq, row in enumerate(ROWS, 45):
            values = dict(zip(("slug", "key", "status", "description", "url"), row, strict=True))
            write.execute(INSERT, values | {"seq": seq, "id": f"mn-other-{seq:05}"})

    with Client(CONTRACT, db=db) as client:
        assert slugs(client, query="sheep") == ["acme-flock", "acme-sheep"]
        # This may be in another folder of the repository, which only an import can tell.
        assert slugs(client, query="alpcaas") == ["host-acme-flock"]
        copy, original = (client.call("get_skill", skill_id=f"mn-other-000{n}") for n in (47, 46))
        assert (copy["duplicate_of"], copy["price"]) == (original["id"], 2.5)
        assert original["category"] == "Finance"
        assert load(entry("flock", "Shears goats.", repository={"url": FLOCK}))["updated"] == 1
        assert slugs(client, query="goat") == ["acme-flock"]
        assert slugs(client, query="sheep") == ["acme-herd", "acme-sheep"]
