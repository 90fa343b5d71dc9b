"""Records what a release promises: `python -m tests.released.record FOLDER`.

Start FOLDER with a copy of the last recording's specs, handlers, `programs`, `imported` and
names.txt, and bring them up to date with the manual. This adds what the release makes of them. Run
it once, with that release installed, and add the packages' digest to test_package.py. The tests
beside it hold every later version to what it wrote, so a recording is never made again.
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

from tests.released import billing
from tests.released.packages import generate_packages
from tests.released.stores import APPLICANT, answer, client_of, operator, row_counts
from tests.released.surface import facts, is_shown
from tests.support import postgres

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
    ann, bob, eve, gone = (operate("agent", "add", name) for name in ("ann", "bob", "eve", "gone"))
    operate("agent", "revoke", gone["agent_id"])
    for number in range(3):
        message = {"to": bob["agent_id"], "body": f"Hello {number}", "idempotency_key": str(number)}
        keep(ann["token"], "send_message", **message)
    members = {"participants": [ann["agent_id"], eve["agent_id"]], "subject": "Plans"}
    thread = keep(bob["token"], "create_thread", **members, idempotency_key="thread")["thread_id"]
    post = {"thread_id": thread, "body": "Soon.", "idempotency_key": "post"}
    posted = keep(ann["token"], "post_to_thread", **post)["id"]
    aside = {"to": ann["agent_id"], "reply_to": posted, "body": "When?", "idempotency_key": "aside"}
    keep(bob["token"], "send_message", **aside)
    read, deleted, *_ = call(bob["token"], "wait_for_messages")["messages"]
    call(bob["token"], "mark_read", ids=[read["id"]])
    call(bob["token"], "delete_message", message_id=deleted["id"])
    call(ann["token"], "set_availability", accepting=False)
    for tool in ("list_messages", "wait_for_messages", "list_threads", "list_agents"):
        keep(bob["token"], tool, cursor=keep(bob["token"], tool, limit=1)["next_cursor"])
        keep(bob["token"], tool)
    keep(bob["token"], "list_messages", sent=True)
    keep(ann["token"], "list_messages", thread_id=thread)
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


def use_billing(call, keep, operate):
    def both_ways(tool, key, defaults, **arguments):
        """Two keys, one first sent without its defaults and one with. Each is retried both ways."""
        for name, first in ((key, {}), (f"{key}, in full", defaults)):
            call(None, tool, **arguments | first, idempotency_key=name)
            for again in ({}, defaults):
                keep(None, tool, **arguments | again, idempotency_key=name)

    both_ways(
        "invoice", "sent", {"currency": "eur", "terms": {"days": 30}}, customer="Ann", terms={}
    )
    both_ways("invoice", "unknown", {"currency": "eur"}, customer="lost")
    both_ways("pay", "paid", {"currency": "eur"}, payee="Ann")
    both_ways("cancel", "cancelled", {"reason": "None given."}, id=1)
    both_ways("remind", "kept", {"days": 7}, text="Ask Ann.")
    call(None, "cancel", id=billing.CLOSED, idempotency_key="half done")
    keep(None, "cancel", id=billing.CLOSED, idempotency_key="half done")
    keep(None, "attach", id=1, text="Hello", idempotency_key="attached")
    keep(None, "invoice", customer="Bob", idempotency_key="sent")
    keep(None, "invoice", customer="Bob", idempotency_key="unknown")
    cursor = call(None, "list_invoices")["next_cursor"]
    keep(None, "list_invoices", cursor=cursor)
    keep(None, "list_invoices", cursor=cursor, currency="eur", limit=1)


def lose_answers(client, api):
    """Payments whose answers never came, each with the key that the API was sent."""
    for key, more in (
        ("lost", {}),
        ("lost, in full", {"currency": "eur"}),
        ("lost, usd", {"currency": "usd"}),
    ):
        arguments = {"payee": "lost", **more, "idempotency_key": key}
        assert client.error("pay", arguments)["retryable"]
        yield {"arguments": arguments, "header": api.writes[-1].headers["Idempotency-Key"]}


USES = {
    "diary": use_diary,
    "agentnet": use_agentnet,
    "marketnow": use_marketnow,
    "billing": use_billing,
}


def fill(server, db, folder):
    """Use a server, and write down calls whose answers must stay as they are."""
    kept, api = [], billing.Api(loses_answers=True)
    with client_of(server, db, api) as client:

        def call(token, tool, **arguments):
            return answer(client, token, tool, arguments)

        def keep(token, tool, **arguments):
            given = call(token, tool, **arguments)
            if given.get("error") in (
                "RATE_LIMITED",
                "FORBIDDEN",
                "OUTCOME_UNKNOWN",
                "IDEMPOTENCY_CONFLICT",
            ):
                given = {"error": given["error"]}
            lasting = {key: value for key, value in given.items() if key not in _MAY_CHANGE}
            kept.append({"token": token, "tool": tool, "arguments": arguments, "answer": lasting})
            return given

        USES[server](call, keep, operator(server, db, folder / "keys"))
        lost = {"lost": list(lose_answers(client, api))} if server == "billing" else {}
    state = {"rows": row_counts(db), "calls": kept, **lost}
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
    (folder / "surface.txt").write_text("\n".join(filter(is_shown, facts())) + "\n")
    generate_packages(folder, folder)
    sys.path.insert(0, str(folder))
    for name in ("store", "sealing"):  # loaded now, so that they get the clock
        importlib.import_module(f"toolcast.runtime.{name}")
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
