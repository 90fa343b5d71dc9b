import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from marketnow import atc
from marketnow.referrals import commission
from marketnow_contract.registry import CONTRACT
from tests.support.processes import run, script
from toolcast.runtime import InvalidArgumentError
from toolcast.testing import Client


def reasons(client, card, receipt):
    return (
        client.call("verify_trust", card_id=card["card_id"]).get("reason"),
        client.call("verify_receipt", receipt_id=receipt["receipt_id"].upper()).get("reason"),
    )


def test_documents_survive_rotation_and_fail_under_a_compromised_key(client, operate, issue):
    old_key = operate("ca", "list")
    old = issue(), operate("purchase", "fetch", "--tx", "1")
    operate("ca", "rotate")
    new = issue(), operate("purchase", "fetch", "--tx", "2")
    assert reasons(client, *old) == reasons(client, *new) == (None, None)
    operate("ca", "compromise", old_key["key_id"])
    assert reasons(client, *old) == ("signature_invalid",) * 2
    assert reasons(client, *new) == (None, None)
    with_key = {"ca_public_key": old_key["public_key"], "revocation_status": {"revoked": False}}
    assert client.call("verify_atc_spec", with_key, atc=old[0])["trust_decision"] == "DENY"
    with pytest.raises(InvalidArgumentError, match="compromised"):
        operate("ca", "trust", "home", old_key["public_key"])
    operate("ca", "rotate", "--compromised")
    assert reasons(client, *new) == ("signature_invalid",) * 2


def test_the_stored_document_is_verified_on_each_call(client, operate, issue, tamper):
    card, receipt = issue(), operate("purchase", "fetch", "--tx", "1")
    other = issue(), operate("purchase", "fetch", "--tx", "2")

    def stored_as(*documents):
        for table, row, document in zip(
            ("cards", "receipts"), (card["card_id"], receipt["receipt_id"]), documents, strict=True
        ):
            text = document if isinstance(document, str) else json.dumps(document)
            tamper(f"UPDATE marketnow_{table} SET document = :d WHERE id = :id", d=text, id=row)
        return set(reasons(client, card, receipt))

    better = card | {"risk": card["risk"] | {"trust_score": 10}}
    assert stored_as(better, receipt | {"amount_usd": 9}) == {"signature_invalid"}
    assert "sentinel_review_score" not in client.call("verify_trust", card_id=card["card_id"])
    assert stored_as(*other) == stored_as("{", "{") == stored_as([], []) == {"malformed"}
    assert stored_as(card, receipt) == {None}


def test_the_operator_lists_the_cards(db, client, operate, issue):
    assert operate("card", "list") is None
    revoked, risky = issue()["card_id"], issue("--score", 1)["card_id"]
    operate("card", "revoke", revoked, "--reason", "Lost.")
    printed = run(script("marketnow"), "--db", db, "card", "list").stdout.splitlines()
    first, second = map(json.loads, printed)
    assert (first["card_id"], first["valid"], first["revocation_reason"]) == (
        revoked,
        False,
        "Lost.",
    )
    assert (second["card_id"], second["valid"], second["agent_id"]) == (risky, True, "scout")
    (warning,) = client.call("verify_trust", card_id=risky)["warnings"]
    assert "critical" in warning


def test_unknown_and_expired(client, issue, tamper, tmp_path):
    assert client.error("verify_trust", card_id="ATC-2026-000000")["error"] == "NOT_FOUND"
    assert client.call("verify_receipt", receipt_id="rcpt_" + "0" * 16)["reason"] == "not_found"
    (pem,) = (tmp_path / "keys").iterdir()
    past = {"issued_at": "2020-01-01T00:00:00Z", "expires_at": "2020-01-02T00:00:00Z"}
    card = issue() | {"validity": past | {"max_ttl_days": 1}}
    old = atc.sign(card, load_pem_private_key(pem.read_bytes(), None).sign)
    tamper("UPDATE marketnow_cards SET document = :document", document=json.dumps(old))
    assert client.call("verify_trust", card_id=card["card_id"])["reason"] == "expired"


def test_private_keys_are_their_owners_alone(operate, issue, tmp_path):
    (key,) = (tmp_path / "keys").iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (key, key.parent)] == [0o600, 0o700]
    with pytest.raises(InvalidArgumentError, match="already"):
        operate("ca", "init")
    key.chmod(0o644)
    with pytest.raises(InvalidArgumentError, match="others can read"):
        issue()


def test_a_card_claims_only_what_was_given(issue):
    card = issue("--score", 4, "--grant", "filesystem.read=own_dir")
    assert card["capabilities"]["filesystem"] == {"read": "own_dir", "write": "none"}
    assert (card["risk"]["risk_level"], card["evidence"]["static_checks"]) == ("high", {})
    with pytest.raises(InvalidArgumentError, match=r"shell\.exec must be one of"):
        issue("--score", 4, "--grant", "shell.exec=yes")
    with pytest.raises(ValueError, match="never reviewed"):
        issue("--skill", "fetch")


def test_another_marketplace_verifies_a_card_once_it_trusts_the_ca(operate, issue, tmp_path):
    card, key = issue(), operate("ca", "list")
    elsewhere = (script("marketnow"), "--db", tmp_path / "elsewhere.db")
    (tmp_path / "card.json").write_text(json.dumps(card, indent=2), "utf-8-sig", newline="\r\n")

    def failed():
        (tmp_path / "list.json").write_text(json.dumps(operate("card", "revocations")))
        arguments = ("card", "verify", "card.json", "--revocation-status", "list.json")
        done = run(*elsewhere, *arguments, cwd=tmp_path)
        return done.returncode, json.loads(done.stdout)["controls_failed"]

    assert failed() == (1, ["ATC-006"])
    run(*elsewhere, "ca", "trust", key["ca_id"], key["public_key"])
    assert failed() == (0, [])
    operate("card", "revoke", card["card_id"], "--reason", "Its key was lost.")
    assert failed() == (1, ["ATC-007"])


def test_an_agent_has_one_code(db):
    def mint(agent_id):
        with Client(CONTRACT, db=db) as client:
            return client.call("mint_referral", agent_id=agent_id)["ref_code"]

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(mint, ["agent_one", "AGENT_ONE"] * 3))) == 1


def test_a_payment_is_credited_once_and_exactly(client, operate, issue):
    code = client.call("mint_referral", agent_id="agent_one")["ref_code"]

    def buy(tx, amount):
        return operate("purchase", "fetch", "--tx", tx, "--amount", amount, "--ref", code.upper())

    assert buy("0xAB", "2") == buy("0xab", "2.00")
    buy("second", "4")
    with pytest.raises(InvalidArgumentError, match="other terms"):
        buy("second", "5")
    operate("referral", "click", code, "--times", 3)
    operate("referral", "install", code)
    record = client.call("lookup_referral", ref_code=code)
    assert [record[name] for name in ("clicks", "installs", "purchases")] == [3, 1, 2]
    assert repr(record["total_earned_usd"]) == "0.3"  # 0.1 + 0.2 in floating point is not
    assert [commission(cents) for cents in (9, 10, 250, 290)] == [0, 1, 13, 15]


def test_no_receipt_is_given_that_would_mislead(operate, issue):
    card_id = issue()["card_id"]
    operate("purchase", "fetch", "--tx", "first")
    operate("card", "revoke", card_id)
    with pytest.raises(InvalidArgumentError, match="is revoked"):
        operate("purchase", "fetch", "--tx", "second", "--card", card_id)
    operate("ca", "rotate", "--compromised")
    with pytest.raises(InvalidArgumentError, match="no longer verifies"):
        operate("purchase", "fetch", "--tx", "first")


def test_text_that_a_card_cannot_hold_or_that_readers_differ_on_is_refused(
    operate, issue, tmp_path
):
    with pytest.raises(ValueError, match="printable"):
        issue("--score", 9, "--contact", "\udcff")
    (tmp_path / "card.json").write_text('{"risk": {}, ' + json.dumps(issue())[1:])
    with pytest.raises(InvalidArgumentError, match="same key twice"):
        operate("card", "verify", tmp_path / "card.json")
