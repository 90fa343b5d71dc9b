"""Finding a provider's keys, and outlasting its faults."""

import itertools
import time

import pytest

from tests.support.api import Api, Raw, head, reply
from tests.support.identity import public_key
from tests.support.processes import Http, call, with_limits
from tests.support.specs import eventually
from toolcast.runtime.support import limits

FAULTS = {
    "a reset": lambda _: Raw(),
    "a hang": lambda _: time.sleep(5),
    "a trickle": lambda _: Raw(
        itertools.chain([head()], (time.sleep(0.1) or b" " for _ in "a" * 50))
    ),
    "an endless body": lambda _: Raw(itertools.chain([head()], itertools.repeat(b" " * 65536))),
    "an error": lambda _: reply({}, 500),
    "a page": lambda _: reply(b"<p>"),
    "a list": lambda _: [1],
    "no keys": lambda _: {},
    "a loop": lambda _: reply(status=302, location="/keys"),
}


@pytest.mark.parametrize(
    ("issuer", "place"),
    [
        ("/", "/.well-known/openid-configuration"),
        ("/oauth2/default", "/.well-known/oauth-authorization-server/oauth2/default"),
        ("/a", "/.well-known/openid-configuration/a"),
        ("/realms/a", "/realms/a/.well-known/openid-configuration"),
    ],
)
def test_an_issuer_is_enough(provider, verifier, issuer, place):
    provider.issuer, provider.metadata_path = provider.url + issuer, place
    assert verifier()(provider.token()).id == "ada"
    assert provider.last.headers["user-agent"].startswith("toolcast/")


def test_metadata_of_another_issuer_is_not_believed(provider, verifier, capsys):
    verify, token = verifier(), provider.token()
    provider.issuer += "/"
    assert verify(token) == "retry"
    assert f"calls itself '{provider.issuer}'" in capsys.readouterr().err


def test_a_redirect_is_followed_within_the_origin_only(provider, verifier):
    with Api({"keys": provider.keys}) as elsewhere:
        moves = {"/near": "/keys", "/far": elsewhere.url}
        provider.answer = lambda seen: (
            reply(status=308, location=moves[seen.path])
            if seen.path in moves
            else provider.usual_answer(seen)
        )
        assert verifier(f"{provider.url}/near")(provider.token()).id == "ada"
        assert verifier(f"{provider.url}/far")(provider.token()) == "retry"
        assert not elsewhere.seen


@pytest.mark.parametrize("fault", FAULTS)
def test_known_keys_outlast_a_fault_for_the_stated_time(provider, verifier, monkeypatch, fault):
    verify, token = verifier(f"{provider.url}/keys"), provider.token()
    assert verify(token).id == "ada"
    provider.answer = FAULTS[fault]
    for name, seconds in (("KEYS_FRESH", 0), ("KEY_FETCH", 1), ("KEY_FETCH_PAUSE", 0)):
        monkeypatch.setattr(limits, f"{name}_SECONDS", seconds)
    assert verify(token).id == "ada"
    assert verify(provider.token(key="two")) == "retry"
    monkeypatch.setattr(limits, "KEYS_KEPT_SECONDS", 0)
    assert verify(token) == "retry"
    monkeypatch.undo()
    provider.answer, provider.keys = provider.usual_answer, [public_key("two")]
    assert eventually(lambda: verify(provider.token(key="two")) != "retry")
    assert verify(provider.token(key="two")).id == "ada"


def test_a_new_key_is_found_at_once_and_a_withdrawn_one_soon_fails(provider, verifier, monkeypatch):
    verify = verifier()
    assert verify(provider.token()).id == "ada"
    monkeypatch.setattr(limits, "KEY_FETCH_PAUSE_SECONDS", 0)
    provider.keys.append(public_key("two"))
    assert verify(provider.token(key="two")).id == "ada"
    del provider.keys[0]
    monkeypatch.setattr(limits, "KEYS_FRESH_SECONDS", 0)
    assert eventually(lambda: verify(provider.token()) is None)
    provider.keys.clear()
    assert eventually(lambda: verify(provider.token(key="two")) == "retry")


def test_forged_key_ids_cause_few_fetches_and_refuse_no_good_token(provider, verifier, monkeypatch):
    monkeypatch.setattr(limits, "KEY_FETCH_PAUSE_SECONDS", 600)
    verify = verifier()
    assert verify(provider.token()).id == "ada"
    outcomes = [verify(provider.token(kid=f"forged {n % 20}")) for n in range(21)]
    assert outcomes == [None, *["retry"] * 19, None]
    provider.keys.append(public_key("two"))
    assert verify(provider.token(key="two")) == "retry"
    assert verify(provider.token()).id == "ada"
    assert provider.fetches == 2


def test_without_keys_a_replica_is_not_ready_and_says_to_retry(lab, provider):
    provider.answer = Raw()
    command = with_limits("lab_contract", KEY_FETCH_PAUSE_SECONDS=1.0)
    with Http(*command, *provider.flags, env=lab.env) as server:
        refused = server.post(call("lab_whoami"), provider.token())
        assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
        assert server.client.get("/readyz").json()["failing"] == ["keys"]
        provider.answer = provider.usual_answer
        eventually(lambda: server.client.get("/readyz").is_success)
        assert server.call("lab_whoami", token=provider.token())["caller"] == "ada"
        assert "Traceback" not in server.stderr
