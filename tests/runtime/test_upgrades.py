"""Keys and cursors outlive a compatible change to the spec, in either direction."""

import datetime
import itertools

import pytest

from tests.support.specs import contract_of, spec_of
from toolcast.compat import compare
from toolcast.runtime import Page
from toolcast.runtime.calls import fingerprints
from toolcast.testing import Client

MODE = {"type": "string", "default": "calm"}
LOUD = {"type": "boolean", "default": False}
FIRST = {"mode": MODE, "boxes": {"type": "array", "items": {"fields": {"mode": MODE}}}}
LATER = {
    "one more default": FIRST | {"loud": LOUD},
    "several more": FIRST | {name: LOUD for name in "abc"},
    "one inside a list": FIRST
    | {"boxes": {"type": "array", "items": {"fields": {"mode": MODE, "loud": LOUD}}}},
    "an object of defaults": FIRST | {"options": {"default": {}, "fields": {"loud": LOUD}}},
}
SENT = {"boxes": [{}, {"mode": "glad"}]}
KEY = {"idempotency_key": "k"}


class Handlers:
    def __init__(self):
        self._runs = itertools.count(1)

    def write(self, args, ctx):
        return {"run": next(self._runs)}

    async def read(self, args, ctx):
        return Page({"rows": [ctx.position or 0]}, (ctx.position or 0) + 1)


def spec(fields):
    write = {"effect": "write", "idempotency": {"key": "required"}, "input": fields}
    read = {"effect": "read", "paginate": {"items": "rows"}, "input": fields}
    return spec_of({"write": write, "read": read | {"output": {"rows": {"type": "array"}}}})


@pytest.fixture
def version(tmp_path):
    handlers = Handlers()
    return lambda fields: Client(contract_of(spec(fields)), handlers, db=str(tmp_path / "store.db"))


def begin(client, sent):
    client.call("write", sent | KEY)
    return client.call("read", sent)["next_cursor"]


def assert_goes_on(client, sent, cursor):
    assert client.call("write", sent | KEY) == {"run": 1}
    assert client.call("read", sent, cursor=cursor)["rows"] == [1]
    assert client.error("write", sent | KEY, mode="other")["error"] == "IDEMPOTENCY_CONFLICT"
    assert client.error("read", sent, mode="other", cursor=cursor)["error"] == "INVALID_CURSOR"


@pytest.mark.parametrize("later", LATER)
@pytest.mark.parametrize("is_rollback", [False, True])
def test_a_new_input_with_a_default_changes_nothing(version, later, is_rollback):
    assert not any(
        c.blocks for c in compare(spec(FIRST), spec(LATER[later]), datetime.date.today())
    )
    before, after = (LATER[later], FIRST) if is_rollback else (FIRST, LATER[later])
    with version(before) as client:
        cursor = begin(client, SENT)
    with version(after) as client:
        assert_goes_on(client, SENT, cursor)
        assert_goes_on(
            client, {"mode": "calm", "boxes": [{"mode": "calm"}, {"mode": "glad"}]}, cursor
        )


@pytest.mark.parametrize("later", LATER)
@pytest.mark.parametrize("length", [4, 200_000])
def test_nor_does_it_for_what_runtime_0_1_stored(version, monkeypatch, later, length):
    sent = {"boxes": [{}, {"mode": "x" * length}]}
    with monkeypatch.context() as patch, version(FIRST) as client:
        patch.setattr(fingerprints, "spellings", lambda shape, value: iter([value]))
        cursor = begin(client, sent)  # with every default written out, as that runtime had it
    with version(LATER[later]) as client:
        assert_goes_on(client, sent, cursor)


def test_nor_does_a_default_for_an_input_that_was_sent(version):
    with version(FIRST | {"loud": {"type": "boolean"}}) as client:
        cursor = begin(client, SENT | {"loud": False})
    with version(FIRST | {"loud": LOUD}) as client:
        assert_goes_on(client, SENT | {"loud": False}, cursor)


def test_a_value_that_only_python_takes_for_the_default_is_another_argument(version):
    with version({"loud": {"default": False}}) as client:
        client.call("write", KEY)
        assert client.error("write", KEY, loud=0)["error"] == "IDEMPOTENCY_CONFLICT"


def test_the_search_for_other_spellings_is_bounded(version):
    with version({f"a{number}": LOUD for number in range(60)}) as client:
        client.call("write", KEY)
        assert client.error("write", KEY, a0=True)["error"] == "IDEMPOTENCY_CONFLICT"


def test_a_default_that_was_not_filled_in_is_not_left_out_either(version):
    choices = {name: {"type": "boolean", "default": True} for name in ("archive", "purge")}
    how = {"fields": choices, "oneOf": [{"required": [name]} for name in choices]}
    with version({"how": how}) as client:
        assert client.call("write", KEY, how={"archive": True}) == {"run": 1}
        assert client.call("write", KEY, how={"archive": True}) == {"run": 1}
        assert client.error("write", KEY, how={"purge": True})["error"] == "IDEMPOTENCY_CONFLICT"
