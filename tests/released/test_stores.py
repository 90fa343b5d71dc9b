"""The stores that a release wrote open whole, with their keys, cursors and tokens still good."""

import gzip
import importlib
import json
import shutil
from pathlib import Path

import psycopg
import pytest

from tests.released.stores import APPLICANT, answer, operator, row_counts
from toolcast.testing import Client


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


def contract(server):
    return importlib.import_module(f"{server}_contract.registry").CONTRACT


def as_far_as(now, released):
    """Today's answer without the fields that were added since."""
    if isinstance(now, dict) and isinstance(released, dict):
        return {key: as_far_as(now[key], released[key]) for key in released if key in now}
    if isinstance(now, list) and isinstance(released, list) and len(now) == len(released):
        return list(map(as_far_as, now, released))
    return now


@pytest.mark.parametrize("server", ["diary", "agentnet", "marketnow"])
def test_recorded_calls_get_the_same_answers_and_do_nothing_again(restore, db, server):
    recorded = restore(server)
    with Client(contract(server), db=db) as client:
        for call in recorded["calls"]:
            now = answer(client, call["token"], call["tool"], call["arguments"])
            assert as_far_as(now, call["answer"]) == call["answer"], call
    assert as_far_as(row_counts(db), recorded["rows"]) == recorded["rows"]


def test_no_stored_message_of_agentnet_counts_as_read(restore, db):
    tokens = {call["token"] for call in restore("agentnet")["calls"]}
    found = 0
    with Client(contract("agentnet"), db=db) as client:
        for token in tokens:
            inbox = answer(client, token, "agentnet_list_messages", {"limit": 100})
            if messages := inbox.get("messages"):
                found += 1
                assert client.call("wait_for_messages", limit=100)["messages"] == messages[::-1]
                threads = client.call("list_threads", limit=100)["threads"]
                assert sum(thread["unread"] for thread in threads) == len(messages)
    assert found


def test_the_key_files_of_the_ca_still_sign(release, restore, db, tmp_path):
    restore("marketnow")
    keys = shutil.copytree(release / db.partition(":")[0] / "keys", tmp_path / "keys")
    for file in keys.iterdir():
        file.chmod(0o600)  # git does not keep this
    card = operator("marketnow", db, keys)("card", "issue", "scout", *APPLICANT)
    with Client(contract("marketnow"), db=db) as client:
        assert client.call("verify_trust", card_id=card["card_id"])["valid"] is True
