"""What a replica of release 0.2 writes before and after a newer one has migrated the store."""

import contextlib
import time

import pytest
import sqlalchemy as sa

from tests.released.billing import Api
from tests.released.stores import client_of, engine_of
from toolcast.runtime.store import Store

pytestmark = pytest.mark.parametrize("release", ["v0_2"], indirect=True)

# These two statements are the release's own.
CLAIM = """
    INSERT INTO toolcast_keys (id, fingerprint, deadline, expires_at)
    VALUES (:id, :fingerprint, :deadline, :expires_at) ON CONFLICT (id) DO NOTHING RETURNING id
"""
USE = """
    INSERT INTO toolcast_windows (id, calls, expires_at) VALUES (:id, 1, :expires_at)
    ON CONFLICT (id) DO NOTHING RETURNING id
"""
MARKED = (
    "SELECT id, fingerprint, deadline, expires_at FROM toolcast_keys WHERE fingerprint LIKE '%+'"
)


def run(db, statement, values=None):
    with engine_of(db).begin() as connection:
        return [dict(row) for row in connection.execute(sa.text(statement), values).mappings()]


@pytest.mark.parametrize("package", ["recorded"], indirect=True)
@pytest.mark.parametrize("claimed", ["before", "after"])
def test_a_marked_claim_is_resumed_with_the_key_that_was_sent(restore, db, package, claimed):
    lost, api = restore("billing")["lost"], Api()
    claims = run(db, MARKED)
    assert len(claims) == len(lost)
    with contextlib.closing(Store(db, "billing")) as store:
        store.migrate()
    if claimed == "after":
        for claim in claims:
            assert run(db, "DELETE FROM toolcast_keys WHERE id = :id RETURNING id", claim)
            assert run(db, CLAIM, claim) == [{"id": claim["id"]}]
    assert [run(db, CLAIM, claim) for claim in claims] == [[]] * len(claims)
    assert run(db, MARKED) == []
    with client_of("billing", db, api) as client:
        for call in lost * 2:
            client.call("pay", call["arguments"])
    assert [sent.headers["Idempotency-Key"] for sent in api.writes] == [c["header"] for c in lost]


def test_a_used_nonce_stays_used_for_both_releases(restore, db):
    restore("billing")
    used = {"id": "used:abc", "expires_at": time.time() + 600}
    assert run(db, USE, used)
    with contextlib.closing(Store(db, "billing")) as store:
        assert [store.use_once(nonce) for nonce in ("abc", "new", "new")] == [False, True, False]
    assert run(db, USE, used) == []
    assert run(db, "SELECT id FROM toolcast_nonces ORDER BY id") == [{"id": "abc"}, {"id": "new"}]


def test_nonces_expire_from_both_tables(restore, db):
    restore("billing")
    run(db, USE, {"id": "used:abc", "expires_at": time.time() - 1})
    with contextlib.closing(Store(db, "billing")) as store:
        store.use_once("new")
    assert run(db, "SELECT id FROM toolcast_nonces") == [{"id": "new"}]
    assert run(db, "SELECT id FROM toolcast_windows WHERE id LIKE 'used:%'") == []
