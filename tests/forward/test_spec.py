"""Mistakes in a spec that forwards, and what `diff`, `--mock` and the test tools make of one."""

import datetime
import json

import httpx2
import pytest

from tests.forward.fronts import READ, WRITE, Stranger, said
from tests.support.specs import contract_of, dispatch, spec_of
from toolcast.compat import compare
from toolcast.spec import InputError, load_spec
from toolcast.spec.backends.forward.lock import Locked, lock_data
from toolcast.testing import Client, check_contract

COMMAND, TEXT = {"command": ["s"]}, {"type": "string"}
CONFIG = {"root": TEXT | {"optional": True}}


@pytest.mark.parametrize(
    ("upstream", "tool", "problem"),
    [
        ({}, {}, "needs url or command or mcp"),
        (COMMAND | {"headers": {}}, {}, "with `command` cannot have `headers`"),
        ({"mcp": "http://a", "env": {}}, {}, "with `mcp` cannot have `env`"),
        ({"command": "npx s"}, {}, "must be of type array"),
        ({"command": ["s", "{rot}"]}, {}, "Did you mean root?"),
        ({"command": ["s", "{root}"]}, {}, "which may be unset"),
        ({"command": ["s", "{caller}"], "shared": True}, {}, "no one caller"),
        ({"mcp": "http://a", "shared": True, "auth": {"caller_header": "X-A"}}, {}, "cannot share"),
        ({"url": "http://a"}, {}, "no `upstream` for it"),
        (COMMAND, {"forward": {"fixed": {"a": "{root}"}}}, "every call needs root"),
        (COMMAND, {"http": {"request": "GET /"}}, "cannot have `http`"),
        (COMMAND, {"forward": {"prompt": "p"}}, "a tool has no `prompt`"),
        (COMMAND, {"forward": {"errors": {"x": "NOT_FUND"}}}, "Did you mean NOT_FOUND?"),
        (
            COMMAND,
            {"forward": {"fixed": {"a": 1}}, "input": {"b": TEXT | {"to": "a"}}},
            "a is given twice",
        ),
        (COMMAND, {"output": {"a": TEXT | {"from_header": "A"}}}, "has no headers"),
        (COMMAND, {"output_schema": {"type": "array"}}, "must be an open object"),
        (
            COMMAND,
            {"effect": "write", "idempotency": {"key": "required", "transactional": True}},
            "does not cover",
        ),
    ],
)
def test_a_mistake_is_reported(upstream, tool, problem):
    with pytest.raises(InputError) as raised:
        spec_of({"t": {"effect": "read", "forward": {}} | tool}, upstream=upstream, config=CONFIG)
    assert problem in str(raised.value)


def test_a_handler_cannot_project_without_an_api():
    with pytest.raises(InputError, match="no `upstream` with a `url`"):
        spec_of({"t": {"effect": "read", "project": True, "output": {"a": TEXT}}}, upstream=COMMAND)


@pytest.mark.parametrize(
    ("tool", "problem"),
    [
        ({"forward": {"tool": "edti"}}, "Did you mean edit?"),
        ({"input": {"path": TEXT, "dry_run": {}}}, "Did you mean dryRun?"),
        (
            {
                "input": {
                    "path": TEXT,
                    "edits": {"type": "array", "items": {"type": "object", "fields": {"new": {}}}},
                }
            },
            "no argument edits[].new",
        ),
        ({}, "the server requires path"),
        ({"input": {"path": {"type": "integer"}}}, "path must be of type string"),
        ({"input": {"path": TEXT | {"optional": True}}}, "Make it required"),
        ({"forward": {"fixed": {"path": "a", "dryRun": "yes"}}}, "dryRun must be of type boolean"),
    ],
)
def test_a_tool_is_checked_against_the_pin_with_no_server(tmp_path, tool, problem):
    edits = {"type": "array", "items": {"properties": {"old": {}}}}
    schema = {
        "properties": {"path": TEXT, "dryRun": {"type": "boolean"}, "edits": edits},
        "required": ["path"],
    }
    listed = {"tools": [{"name": "edit", "inputSchema": schema}]}
    (tmp_path / "tools.mcp.lock").write_bytes(lock_data({"default": Locked(listed)}))
    head = {"format": 1, "server": {"name": "s", "version": "1"}, "upstream": COMMAND}
    (tmp_path / "tools.yaml").write_text(
        json.dumps(head | {"tools": {"edit": {"forward": {}} | tool}})
    )
    with pytest.raises(InputError, match=r"tools.yaml:1:\d+") as raised:
        load_spec(tmp_path / "tools.yaml")
    assert problem in str(raised.value)


def test_any_content_needs_forward():
    with pytest.raises(InputError, match="`any` is for a tool with `forward`"):
        spec_of({"t": {"content": "any"}})


def test_diff_notices_another_target():
    old, new = (
        spec_of({"t": READ | {"forward": {"tool": name}}}, upstream=COMMAND) for name in "ab"
    )
    assert [each.kind for each in compare(old, new, datetime.date(2026, 1, 1))] == [
        "forward-changed"
    ]


def test_a_mock_starts_nothing(stranger):
    spec = stranger.spec({"read": READ | {"examples": [{"content": {"text": "Hi"}}]}})
    assert dispatch(contract_of(spec), None, "read", {}).content[0]["text"] == "Hi"
    assert stranger.seen("initialize") == []


def test_check_contract_reaches_only_a_stand_in(stranger, tmp_path):
    contract = contract_of(
        stranger.spec({"write": WRITE | {"examples": [{"arguments": {"effect": "a"}}]}})
    )
    with Client(contract) as client, pytest.warns(match="stand-in"):
        check_contract(client)
    other = Stranger(tmp_path / "other")
    with Client(contract, upstream=other.command) as client:
        check_contract(client)
        other.lists(tools=[])
    with (
        Client(contract, upstream=other.command) as client,
        pytest.raises(AssertionError, match="UPSTREAM_CHANGED"),
    ):
        check_contract(client)
    assert (stranger.seen("initialize"), other.effects) == ([], ["a"])


def test_an_api_and_a_server_stand_behind_one_spec(stranger):
    upstreams = {"api": {"url": "http://127.0.0.1:1"}, "server": {"command": stranger.command}}
    tools = {"read": READ, "get": {"effect": "read", "http": {"request": "GET /"}}}
    contract = contract_of(spec_of(tools, upstreams=upstreams))
    with Client(contract, upstream={"api": lambda _: httpx2.Response(200, json={})}) as client:
        assert client.call("get") == {"success": True} and said(client.call("read"))["count"] == 1
