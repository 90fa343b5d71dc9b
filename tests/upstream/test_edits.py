"""An edit changes what the caller asked for, all of it and no more, or says otherwise."""

import json
from types import SimpleNamespace

import pytest

from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.testing import Client

INPUT = """
    id: {type: integer}
    title: {type: string, optional: true}
    assignee: {type: string, optional: true}
    more: {optional: true, fields: {due: {type: string, optional: true}}}
"""


def tool(**more):
    return {"effect": "write", "input": from_yaml(INPUT), **more}


@pytest.mark.parametrize("request_line", ["PATCH /{id}", "PUT /{id}", "POST /{id}"])
def test_an_edit_with_nothing_left_is_refused(wrap, api, request_line):
    client = wrap(str(tool(http={"request": request_line})))
    for sent in ({"assignee": None}, {"more": {"due": None}}, {"more": '{"due": null}'}):
        assert "cannot be null" in client.error("it", sent, id=1)["message"]
    assert not api.seen
    result = client.call("it", id=1, title="New", assignee=None, more={"due": None})
    assert result == {"success": True, "ignored_arguments": ["assignee", "more.due"]}
    assert api.last.json == {"title": "New", "more": {}}


@pytest.mark.parametrize("request_line", ["POST /{id}/lock", "PUT /{id}/merge", "DELETE /{id}"])
def test_an_action_that_needs_no_input_still_runs(wrap, api, request_line):
    client = wrap(str(tool(http={"request": request_line})))
    assert client.call("it", id=1, title=None)["ignored_arguments"] == ["title"]


def test_the_same_holds_for_handlers():
    tools = {"update_issue": tool(), "close_issue": tool(), "get_issue": tool(effect="read")}
    handlers = SimpleNamespace(**dict.fromkeys(tools, lambda args, ctx: {}))
    with Client(contract_of(spec_of(tools)), handlers) as client:
        nothing, noted = {"id": 1, "assignee": None}, {"ignored_arguments": ["assignee"]}
        assert client.error("update_issue", nothing)["error"] == "INVALID_ARGUMENT"
        assert client.call("update_issue", nothing, title="New") == noted
        assert client.call("close_issue", nothing) == noted
        assert client.call("get_issue", nothing) == {}


def test_optional_drops_the_default_of_a_type(wrap, api):
    types = {"visibility": {"type": "string", "default": "public"}}
    edit = """
        effect: write
        http: {request: PATCH /page}
        input:
          title: {type: string}
          visibility: {type: visibility, optional: true}
          own: {type: visibility, optional: true, default: private, to: query.own}
    """
    wrap(edit, types=types).call("it", title="New")
    assert (api.last.json, api.last.query) == ({"title": "New"}, {"own": "private"})


@pytest.mark.parametrize("method", ["PATCH", "POST"])
def test_a_caller_whose_null_means_not_given_clears_nothing(wrap, api, method):
    nullable = {"type": ["string", "null"], "optional": True}
    fields = from_yaml(INPUT) | {"note": nullable}
    fields["more"]["fields"]["due"] = nullable
    path = "/{id}" if method == "PATCH" else "/{id}/copies"
    client = wrap(str(tool(http={"request": f"{method} {path}"}, input=fields)))
    for name, null in (("note", {"note": None}), ("more.due", {"more": {"due": None}})):
        strict = {"id": 1, "title": "New", "assignee": None} | null
        if method == "POST":  # which adds a record, and so has nothing to clear
            assert client.call("it", strict)["ignored_arguments"] == ["assignee"]
        else:
            assert f"would clear {name}" in client.error("it", strict)["message"]
            assert not api.seen
    client.call("it", id=1, note=None)
    assert json.loads(api.seen[-1].body) == {"note": None}
