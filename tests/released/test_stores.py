"""The stores that a release wrote open whole, with their keys, cursors and tokens still good."""

import shutil

import pytest

from tests.released.billing import Api
from tests.released.comparing import as_far_as
from tests.released.packages import HERE, RELEASES
from tests.released.stores import APPLICANT, answer, client_of, operator, row_counts
from tests.released.surface import SERVERS

# Only a user's own server has a package that may or may not have been generated again.
STORES = [
    (file.parents[1].name, file.stem, package)
    for file in sorted(HERE.glob("v*/sqlite/*.json"))
    for package in (["recorded"] if file.stem in SERVERS else ["recorded", "regenerated"])
]
with_billing = pytest.mark.parametrize("release", RELEASES[1:], indirect=True)


@pytest.mark.parametrize(("release", "server", "package"), STORES, indirect=["release", "package"])
def test_recorded_calls_get_the_same_answers_and_do_nothing_again(restore, db, server, package):
    recorded, api = restore(server), Api()
    with client_of(server, db, api) as client:
        for call in recorded["calls"]:
            now = answer(client, call["token"], call["tool"], call["arguments"])
            assert as_far_as(now, call["answer"]) == call["answer"], call
    assert api.writes == []
    rows = row_counts(db)
    for table, count in recorded["rows"].items():
        # toolcast may come to keep more in its own tables.
        assert rows[table] >= count if table.startswith("toolcast_") else rows[table] == count, (
            table
        )


@with_billing
def test_a_write_whose_answer_was_lost_is_sent_with_the_same_key(restore, db, package):
    lost, api = restore("billing")["lost"], Api()
    with client_of("billing", db, api) as client:
        for number, call in enumerate(lost, 1):
            other = call["arguments"] | {"payee": "Bob"}
            assert client.error("pay", other)["error"] == "IDEMPOTENCY_CONFLICT"
            assert [client.call("pay", call["arguments"])["id"] for _ in range(2)] == [number] * 2
    assert [sent.headers["Idempotency-Key"] for sent in api.writes] == [c["header"] for c in lost]
    assert len({call["header"] for call in lost}) == 3


@with_billing
def test_nothing_runs_again_after_a_secret_is_replaced(restore, db, package):
    recorded, api = restore("billing"), Api()
    with client_of("billing", db, api, token="another-unreal-token") as client:
        for call in recorded["calls"]:
            answer(client, call["token"], call["tool"], call["arguments"])
    assert api.writes == []
    assert row_counts(db)["reminders"] == recorded["rows"]["reminders"]


@pytest.mark.parametrize("release", ["v0_1"], indirect=True)
def test_no_stored_message_of_agentnet_counts_as_read(restore, db):
    tokens = {call["token"] for call in restore("agentnet")["calls"]}
    found = 0
    with client_of("agentnet", db) as client:
        for token in tokens:
            inbox = answer(client, token, "agentnet_list_messages", {"limit": 100})
            if messages := inbox.get("messages"):
                found += 1
                client.caller = token
                assert client.call("wait_for_messages", limit=100)["messages"] == messages[::-1]
                threads = client.call("list_threads", limit=100)["threads"]
                assert sum(thread["unread"] for thread in threads) == len(messages)
    assert found


@pytest.mark.parametrize("release", RELEASES, indirect=True)
def test_the_key_files_of_the_ca_still_sign(release, restore, db, tmp_path):
    restore("marketnow")
    keys = shutil.copytree(release / db.partition(":")[0] / "keys", tmp_path / "keys")
    for file in keys.iterdir():
        file.chmod(0o600)  # git does not keep this
    card = operator("marketnow", db, keys)("card", "issue", "scout", *APPLICANT)
    with client_of("marketnow", db) as client:
        assert client.call("verify_trust", card_id=card["card_id"])["valid"] is True
