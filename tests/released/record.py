"""Records what a release promises: `python -m tests.released.record FOLDER`.

Run it once for a release, with that release installed. The tests beside it hold every later
version to what it wrote, so a recording is never made again.
"""

import contextlib
import gzip
import importlib
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from tests.released.stores import APPLICANT, answer, operator, row_counts
from tests.released.surface import facts
from tests.support import postgres
from tests.support.specs import generate
from toolcast.spec import load_spec
from toolcast.testing import Client

# Keys, cursors and rate limits are stamped a century ahead, so that they are still live in tests.
CLOCK = SimpleNamespace(**{**vars(time), "time": lambda: time.time() + 100 * 365 * 86_400})
_MAY_CHANGE = ("next_cursor", "hint", "untrusted_fields")


def use_diary(call, keep, operate):
    for number in range(5):
        call("ann", "write", text=f"Day {number}", idempotency_key=f"day {number}")
    keep("ann", "write", text="Day 0", idempotency_key="day 0")
    keep("ann", "write", text="Day 1", mood="calm", idempotency_key="day 1")
    keep("ann", "write", text="Another", idempotency_key="day 2")
    keep("ann", "write", text="Away", mood="glad", place={}, weather=None, idempotency_key="trip")
    keep("ann", "write", text="locked", idempotency_key="refused")
    keep("bob", "mail", to="ann", idempotency_key="sent")
    call("bob", "mail", to="nobody", idempotency_key="crashed")
    keep("bob", "mail", to="nobody", idempotency_key="crashed")
    keep("ann", "read", cursor=call("ann", "read")["next_cursor"])
    call("ann", "knock")
    keep("ann", "knock")


def use_agentnet(call, keep, operate):
    ann, bob, gone = (operate("agent", "add", name) for name in ("ann", "bob", "gone"))
    operate("agent", "revoke", gone["agent_id"])
    for number in range(3):
        message = {"to": bob["agent_id"], "body": f"Hello {number}", "idempotency_key": str(number)}
        keep(ann["token"], "send_message", **message)
    members = {"participants": [ann["agent_id"]], "subject": "Plans"}
    thread = keep(bob["token"], "create_thread", **members, idempotency_key="thread")["thread_id"]
    keep(ann["token"], "post_to_thread", thread_id=thread, body="Soon.", idempotency_key="post")
    for tool in ("list_messages", "list_agents"):
        keep(bob["token"], tool, cursor=keep(bob["token"], tool, limit=1)["next_cursor"])
    keep(gone["token"], "list_agents")


def use_marketnow(call, keep, operate):
    operate("ca", "init", "--id", "home")
    code = call(None, "mint_referral", agent_id="agent_one")["ref_code"]
    card = operate("card", "issue", "scout", *APPLICANT)["card_id"]
    operate("catalog", "price", "fetch", "2.50")
    receipt = operate("purchase", "fetch", "--tx", "1", "--ref", code, "--card", card)
    operate("ca", "rotate")
    operate("card", "revoke", card)
    keep(None, "verify_receipt", receipt_id=receipt["receipt_id"])
    keep(None, "verify_trust", card_id=card)
    keep(None, "lookup_referral", ref_code=code)
    keep(None, "get_skill", skill_id="fetch")
    keep(None, "search_skills", limit=1, cursor=call(None, "search_skills")["next_cursor"])


USES = {"diary": use_diary, "agentnet": use_agentnet, "marketnow": use_marketnow}


def fill(server, db, folder):
    """Use a server, and write down calls whose answers must stay as they are."""
    kept = []
    with Client(importlib.import_module(f"{server}_contract.registry").CONTRACT, db=db) as client:

        def call(token, tool, **arguments):
            return answer(client, token, tool, arguments)

        def keep(token, tool, **arguments):
            given = call(token, tool, **arguments)
            if given.get("error") in ("RATE_LIMITED", "FORBIDDEN", "OUTCOME_UNKNOWN"):
                given = {"error": given["error"]}
            lasting = {key: value for key, value in given.items() if key not in _MAY_CHANGE}
            kept.append({"token": token, "tool": tool, "arguments": arguments, "answer": lasting})
            return given

        USES[server](call, keep, operator(server, db, folder / "keys"))
    state = {"rows": row_counts(db), "calls": kept}
    (folder / f"{server}.json").write_text(json.dumps(state, indent=1) + "\n")


def record_sqlite(server, folder):
    with tempfile.TemporaryDirectory() as temporary:
        file = Path(temporary, "store.db")
        fill(server, f"sqlite:///{file}", folder)
        with contextlib.closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (folder / f"{server}.gz").write_bytes(gzip.compress(file.read_bytes()))


def record_postgresql(server, folder, cluster):
    db = cluster.new_database()
    fill(server, db, folder)
    command = [postgres.binaries() / "pg_dump", "--inserts", "--no-owner", db]
    lines = subprocess.run(command, check=True, capture_output=True).stdout.splitlines(True)
    sql = b"".join(line for line in lines if not line.startswith(b"\\"))  # commands of psql's own
    (folder / f"{server}.gz").write_bytes(gzip.compress(sql))


def main(folder):
    (folder / "surface.txt").write_text("\n".join(facts()) + "\n")
    generate(load_spec(folder / "specs" / "diary.yaml"), folder)
    sys.path.insert(0, str(folder))
    importlib.import_module("toolcast.runtime.store")
    with contextlib.ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name.startswith("toolcast.runtime") and getattr(module, "time", None) is time:
                stack.enter_context(mock.patch.object(module, "time", CLOCK))
        cluster = stack.enter_context(contextlib.closing(postgres.Cluster()))
        for kind in ("sqlite", "postgresql"):
            (folder / kind).mkdir()
        for server in USES:
            record_sqlite(server, folder / "sqlite")
            record_postgresql(server, folder / "postgresql", cluster)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
