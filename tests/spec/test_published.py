"""What a tool's entry in the list gains for the sake of hosts."""

import pytest

from tests.support.specs import contract_of, spec_of
from toolcast.runtime.app.toolsets import served

NEEDS_USER, SIZE = "anthropic/requiresUserInteraction", "anthropic/maxResultSizeChars"
LIMIT = {"type": "integer", "minimum": 1, "maximum": 50, "default": 20}
KEYED = {"effect": "destructive", "idempotency": {"key": "required"}, "confirm": "Sure?"}


def published(tool, **more):
    spec = spec_of({"drop_note": tool}, **more)
    assert contract_of(spec).tools[0].published == spec.tools[0].published
    return spec.tools[0].published


def test_a_declared_input_says_its_constraints_and_a_raw_one_stays_as_it_is():
    declared = published({"input": {"n": LIMIT}, "output": {"n": {"maximum": 5}}})
    assert declared["inputSchema"]["properties"]["n"]["description"] == "1 to 50; default 20."
    assert declared["outputSchema"]["properties"]["n"] == {"maximum": 5}
    raw = {"type": "object", "properties": {"n": LIMIT}}
    assert published({"input_schema": raw})["inputSchema"] == raw


@pytest.mark.parametrize("long_part", ["does", "use_when", "returns"])
@pytest.mark.parametrize("length", [10, 380, 400, 420, 3000])
def test_effect_and_retry_come_within_the_first_thousand_bytes(long_part, length):
    prose = {"does": "Drops it.", "use_when": "Asked.", "returns": "Its ID."}
    prose[long_part] = "é" * length
    tool = KEYED | prose | {"deprecated": {"sunset": "2999-01-01"}, "scopes": ["admin"]}
    text = published(tool)["description"]
    start = text.encode()[:1000].decode(errors="ignore")
    assert start.startswith("Deprecated")
    for words in ("Destructive", "confirm first", "same idempotency_key", "done twice."):
        assert words in start and text.count(words) == 1
    assert all(part in text for part in (*prose.values(), "Needs the scope admin."))


@pytest.mark.parametrize(
    ("tool", "server", "meta"),
    [
        ({}, {}, None),
        ({"max_result_chars": 80_000}, {}, {SIZE: 80_000}),
        ({}, {"max_result_chars": 900_000}, {SIZE: 500_000}),
        ({"max_result_chars": 100}, {"max_result_chars": 900_000}, None),
        ({"confirm": "Sure?"}, {}, {NEEDS_USER: True}),
        ({"confirm": {"message": "Sure?", "otherwise": "proceed"}}, {}, None),
        ({"confirm": "Sure?", "meta": {NEEDS_USER: False}}, {}, {NEEDS_USER: False}),
        ({"does": "Removes it.", "title": "Drop a note"}, {}, None),
        ({"does": "Removes it.", "title": "Shred"}, {}, {"anthropic/searchHint": "Shred"}),
        ({"description": "Removes it.", "title": "Shred"}, {}, None),
    ],
)
def test_the_keys_that_hosts_read_follow_from_the_spec(tool, server, meta):
    assert published(tool, server=server).get("_meta") == meta


def test_a_server_that_skips_confirmation_does_not_ask_the_host_for_it():
    contract = contract_of(spec_of({"drop_note": KEYED | {"does": "x" * 2000}}))
    entry = served(contract, None, False, True).tools[0].published
    assert "_meta" not in entry and "confirm" not in entry["description"]


def test_the_limits_of_a_large_schema_are_in_the_tools_description():
    fields = {"a": LIMIT | {"description": "At most 50. " * 500}, "b": LIMIT}
    fields["rows"] = {"type": "array", "items": {"fields": {"id": {"maxLength": 3}}}}
    text = published({"does": "Drops it.", "input": fields})["description"]
    assert text.splitlines()[1:] == [
        "Limits of the arguments:",
        "- a, b: 1 to 50; default 20",
        "- rows.id: at most 3 characters",
    ]
    many = {f"field_{n}": LIMIT | {"maximum": 50 + n} for n in range(200)}
    assert 2000 < len(published({"does": "Drops it.", "input": many})["description"]) <= 2048
