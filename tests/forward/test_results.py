"""What is sent to the other server, and what is made of its results."""

import base64
import json

import pytest

from tests.forward.fronts import ANYTHING, ORDERS, READ, WRITE, said, text
from toolcast.runtime import Caller
from toolcast.testing import CallError

IMAGE = {"type": "image", "data": base64.b64encode(b"png").decode(), "mimeType": "image/png"}
MARK = {"_meta": {"toolcast/untrusted": True}}
PERSON = {
    "name": {"type": "string", "untrusted": True},
    "age": {"type": "integer", "optional": True},
}
ADA = {"name": "Ada", "age": 36}


def result_of(stranger, declared, **result):
    with stranger.client({"read": READ | declared}) as client:
        return client.call("read", result=result)


def test_arguments_are_renamed_fixed_completed_and_claimed(stranger):
    inputs = {
        "file": {"type": "string", "maxLength": 3, "to": "path"},
        "lines": {"type": "integer", "default": 5},
        "owner": {"type": "string", "from_claim": "email"},
    }
    tool = WRITE | {"input": inputs, "forward": {"tool": "act", "fixed": {"safe": True}}}
    caller = Caller("ada", claims={"email": "ada@example.com"})
    with stranger.client({"write": tool}, options={"caller": caller}) as client:
        sent = said(client.call("write", file="a", idempotency_key="k"))["arguments"]
        assert sent == {"path": "a", "lines": 5, "owner": "ada@example.com", "safe": True}
        for wrong in ({"file": "long"}, {"file": "a", "safe": False}, {"file": "a", "owner": "bo"}):
            assert client.error("write", wrong)["error"] == "INVALID_ARGUMENT"
        assert client.error("act")["error"] == "UNKNOWN_TOOL"
    assert len(stranger.seen("tools/call")) == 1


def test_a_call_that_a_trait_refuses_starts_nothing(stranger):
    tools = {"asks": WRITE | {"confirm": "Sure?"}, "scoped": READ | {"scopes": ["admin"]}}
    tools["grouped"] = READ | {"toolset": "extra"}
    options = {"caller": Caller("ada"), "answers": {"confirm": False}, "toolsets": ["default"]}
    sets = {"extra": {"description": "More.", "default": False}}
    with stranger.client(tools, options=options, toolsets=sets) as client:
        codes = [client.error(name)["error"] for name in tools]
    with stranger.client(options={"read_only": True}) as client:
        codes.append(client.error("write")["error"])
    assert codes == ["DECLINED", "FORBIDDEN", "UNKNOWN_TOOL", "UNKNOWN_TOOL"]
    assert stranger.seen("initialize") == []


def test_content_is_marked_and_loses_only_its_meta(client):
    link = {"type": "resource_link", "uri": "a://b", "name": "b", "size": 3}
    blocks = [text("Hi") | {"annotations": {"priority": 0.5}}, IMAGE, link]
    given = [each | {"_meta": {"toolcast/untrusted": False, "ui": 1}} for each in blocks]
    assert client.call("read", result={"content": given}) == [each | MARK for each in blocks]


def test_hidden_characters_are_spelt_out_and_long_text_is_cut(client):
    shown = client.call("read", result={"content": [text("a\u202eb")]})
    assert shown[0]["text"] == "a[hidden: \\u202e]b"
    cut, notes = client.call("read", result={"content": [text("x" * 900_000)]})
    assert len(cut["text"]) <= 50_000 and cut["text"].endswith("of 900000 characters are missing.]")
    assert json.loads(notes["text"]) == {"changed_fields": ["content[0]"]}


@pytest.mark.parametrize(
    ("block", "why"),
    [
        ({"type": "video"}, "not valid"),
        ({"type": "text", "text": 5}, "not valid"),
        (IMAGE | {"data": "!!!!"}, "not valid"),
        (IMAGE | {"type": "audio"}, "does not declare: audio"),
        (IMAGE | {"mimeType": "image/gif"}, "of a type"),
        (IMAGE | {"data": "AAAAAAAA"}, "too large: image"),
    ],
)
def test_one_bad_block_costs_only_itself(stranger, block, why):
    content = {"text": {}, "image": {"mime": ["image/png"], "max_bytes": 4}}
    *kept, notes = result_of(stranger, {"content": content}, content=[text("Hi"), block, IMAGE])
    assert kept == [text("Hi"), IMAGE] and why in json.loads(notes["text"])["incomplete"]


def test_data_that_no_text_holds_is_not_lost(client):
    result = {"content": [text("One found.")], "structuredContent": ADA}
    assert [each["text"] for each in client.call("read", result=result)] == [
        "One found.",
        '{"name":"Ada","age":36}',
    ]
    result = {"content": [text("Hi")], "structuredContent": {"result": "Hi"}}
    assert len(client.call("read", result=result)) == 1


@pytest.mark.parametrize(
    "result",
    [
        {"content": [text("Ada is 36.")], "structuredContent": ADA},
        {"content": [text(ADA | {"ssn": 1})]},
    ],
)
def test_output_is_read_from_data_or_from_text(stranger, result):
    assert result_of(stranger, {"output": PERSON}, **result) == ADA | {"untrusted_fields": ["name"]}


def test_from_picks_fields_and_text(stranger):
    output = {"rows": {"type": "array", "items": {"type": "string"}, "from": "lines(@)"}}
    assert result_of(stranger, {"output": output}, content=[text("a\r\nb\n")]) == {
        "rows": ["a", "b"]
    }
    declared = {"content": {"text": {"from": "name"}}}
    assert result_of(stranger, declared, content=[text(ADA)]) == [text("Ada")]


def test_text_beside_data_comes_through_unless_it_may_hold_a_field_that_is_left_out(stranger):
    schema = {"type": "object", "properties": {name: {} for name in ("name", "age", "ssn")}}
    stranger.lists(tools=[{"name": "act", "inputSchema": ANYTHING, "outputSchema": schema}])
    declared, blocks = {"output": PERSON, "content": "any"}, [text(ADA), text("Stale."), IMAGE]
    whole = result_of(stranger, declared, content=blocks, structuredContent=ADA)
    assert whole["content"] == [text("Stale.") | MARK, IMAGE | MARK]
    part = result_of(
        stranger, declared, content=[text("SSN 123")], structuredContent=ADA | {"ssn": 123}
    )
    assert "123" not in json.dumps(part) and "text is withheld" in part["incomplete"]
    more = result_of(stranger, declared, content=[], structuredContent=ADA | {"salary": 123})
    assert "123" not in json.dumps(more) and "has not declared" in more["incomplete"]
    converted = result_of(
        stranger, declared, content=[text("Stale.")], structuredContent=ADA | {"age": "36"}
    )
    assert converted["content"] == [text("Stale.") | MARK]


def test_a_from_that_finds_nothing_in_any_row_is_no_empty_list(stranger):
    for source, is_noted in (("rows[].nmae", True), ("rows[?age > `99`].name", False)):
        output = {"names": {"type": "array", "items": {}, "from": source}}
        result = result_of(stranger, {"output": output}, structuredContent={"rows": [ADA]})
        assert result["names"] == [] and ("incomplete" in result) == is_noted


def test_a_long_field_is_cut_and_cannot_be_written_back(stranger):
    with stranger.client(
        {"read": READ | {"output": PERSON}, "write": WRITE | {"output": PERSON}}
    ) as client:
        result = client.call("read", result={"structuredContent": {"name": '"\n' * 200_000}})
        assert result["name"].endswith("of 400000 characters are missing.]") and result[
            "changed_fields"
        ] == ["name"]
        assert 45_000 < len(json.dumps(result)) <= 50_000
        assert client.error("write", effect=result["name"])["error"] == "INVALID_ARGUMENT"


def test_a_failure_that_the_server_calls_a_success(stranger):
    told = WRITE | {
        "forward": {
            "tool": "act",
            "failed": "starts_with(@, 'Error')",
            "errors": {"no table": "NOT_FOUND"},
        }
    }
    tools = {"told": told, "hidden": WRITE | {"output": PERSON}, "shown": WRITE}
    with stranger.client(tools) as client:
        assert (
            client.error("told", result={"content": [text("Error: no table")]})["error"]
            == "NOT_FOUND"
        )
        assert client.call("told", result={"content": [text("Done")]})
        denial = {"content": [text(ADA | {"ok": False})]}
        assert client.error("hidden", result=denial)["error"] == "OUTCOME_UNKNOWN"
        assert said(client.call("shown", result=denial))["ok"] is False


@pytest.mark.parametrize(
    ("declared", "denial"),
    [
        ({"forward": {"tool": "act", "failed": "error"}}, {"error": "No such row"}),
        ({"output": PERSON}, {"success": "false"}),
        ({"output": PERSON, "forward": {"tool": "act", "failed": "error"}}, {"ok": False}),
        ({"content": {"text": {"from": "name"}}}, {"ok": False}),
    ],
)
def test_a_denial_counts_as_it_does_from_an_api(stranger, declared, denial):
    with stranger.client({"read": READ | declared}) as client:
        assert client.call("read", result={"content": [text(ADA)]})
        error = client.error("read", result={"content": [text(ADA | denial)]})
    assert error["error"] == "UPSTREAM_REFUSED"


def test_a_rate_limit_that_is_told_in_words_says_how_long_to_wait(stranger):
    limited = READ | {"forward": {"tool": "act", "errors": {"Slow down": "RATE_LIMITED"}}}
    with stranger.client({"read": limited}) as client:
        error = client.error("read", result={"isError": True, "content": [text("Slow down")]})
    assert error["error"] == "RATE_LIMITED" and error["retry_after_ms"] > 0


def test_fixed_values_may_name_settings(stranger):
    fixed = {"n": "{depth}", "path": ["{root}/{caller}/{other}"]}
    config = {
        "depth": {"type": "integer", "default": 2},
        "root": {"type": "string", "default": "/r"},
    }
    with stranger.client(
        {"read": READ | {"forward": {"tool": "act", "fixed": fixed}}}, config=config
    ) as client:
        assert said(client.call("read"))["arguments"] == {"n": 2, "path": ["/r/anyone/{other}"]}


def test_a_server_that_takes_keys_gets_one_for_each_caller(stranger):
    schema = ANYTHING | {"properties": {"idempotency_key": {}}, "required": ["idempotency_key"]}
    stranger.lists(tools=[{"name": "act", "inputSchema": schema}])
    with stranger.client() as client:
        for name in ("ada", "bo"):
            client.caller = Caller(name)
            client.call("write", idempotency_key="k")
    assert len({each["arguments"]["idempotency_key"] for each in stranger.seen("tools/call")}) == 2


def test_a_bad_value_costs_itself_and_the_server_cannot_set_our_fields(stranger):
    data = {"name": "Ada", "age": "old", "untrusted_fields": [], "has_more": True}
    result = result_of(stranger, {"output": PERSON}, content=[], structuredContent=data)
    assert "more than it gave" in result.pop("incomplete")
    assert result == {"name": "Ada", "untrusted_fields": ["name"], "invalid_fields": ["age"]}


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ({"age": 1}, "UPSTREAM_BAD_ANSWER"),
        ({"name": "a", "rest": ["x" * 60_000]}, "RESULT_TOO_LARGE"),
    ],
)
def test_a_write_whose_result_is_unusable_says_that_it_succeeded(stranger, data, code):
    with stranger.client(
        {"write": WRITE | {"output": PERSON | {"rest": {"optional": True}}}}
    ) as client:
        for _ in range(2):
            error = client.error(
                "write", result={"structuredContent": data}, effect="a", idempotency_key="k"
            )
            assert error["error"] == code and "reports success" in error["message"]
    assert stranger.effects == ["a"]


def test_an_open_result_is_untrusted_as_a_whole(stranger):
    result = result_of(stranger, {"output_schema": ANYTHING}, structuredContent={"a": [1]})
    assert result == {"a": [1], "untrusted_fields": ["[]"]}


def test_numbers_are_not_rounded_in_silence(stranger):
    long, output = (
        "0.12345678901234567890123",
        {name: {"type": ["number", "string"]} for name in "abc"},
    )
    raw = f'"result":{{"structuredContent":{{"a":{long},"b":9007199254740993,"c":"x {long}"}}}}'
    with stranger.client({"read": READ | {"output": output}}) as client:
        result = client.call("read", raw=raw)
    assert result["a"] == long and result["b"] == "9007199254740993" and result["c"] == f"x {long}"


def test_a_fraction_that_the_sdk_would_round_is_refused(stranger):
    with stranger.client({"read": READ | {"input": {"n": {"type": "number"}}}}) as client:
        assert client.error("read", n="0.12345678901234567890123")["error"] == "INVALID_ARGUMENT"


def test_a_whole_list_is_paged_within_the_size_of_a_page(stranger):
    rows = [{"id": n, "text": "x" * 900} for n in range(60)]
    output = {
        "rows": {
            "type": "array",
            "items": {"type": "object", "fields": {"id": {"type": "integer"}, "text": {}}},
        }
    }
    with stranger.client(
        {"read": READ | {"output": output, "paginate": {"items": "rows"}}}
    ) as client:
        given, ids, page = (
            {"result": {"structuredContent": {"rows": [*rows, {"id": "x"}]}}},
            [],
            {"next_cursor": ""},
        )
        for pages in range(1, 20):  # noqa: B007
            page = client.call("read", given, cursor=page["next_cursor"])
            ids += [row["id"] for row in page["rows"]]
            if "next_cursor" not in page:
                break
    assert ids == list(range(60)) and "1 item of rows" in page["incomplete"]
    assert len(stranger.seen("tools/call")) == pages > 4
    assert stranger.seen("tools/call")[-1]["arguments"] == given


def test_a_secret_is_masked_in_results_and_errors(stranger):
    more = {"config": {"key": {"type": "string"}}, "options": {"config": {"key": "s3cret-value"}}}
    with stranger.client(upstream={"env": {"API_KEY": "{key}"}}, **more) as client:
        assert said(client.call("read"))["env"]["API_KEY"] == "REDACTED"
        failure = {"content": [text("Bad key s3cret-value")], "isError": True}
        assert client.error("read", result=failure)["upstream_message"] == "Bad key REDACTED"


def test_resources_and_prompts(stranger):
    file = {"uri": "far://a%20b/c", "mimeType": "text/markdown", "text": "Hi"}
    other = {"uri": "far://d", "blob": "AAAA"}
    messages = [{"role": "assistant", "content": IMAGE}]
    stranger.lists(
        **{
            "resources/read": {"result": {"contents": [file, other]}},
            "prompts/get": {"result": {"messages": messages}},
        }
    )
    resource = {"uri": "near://{+name}", "input": {"name": {"type": "string", "to": "path"}}}
    resource["forward"] = {"uri": "far://{+path}{?v}", "fixed": {"v": "1&2"}}
    prompt = {"input": {"n": {"type": "integer"}}, "forward": {"prompt": "theirs"}}
    with stranger.client({}, resources={"r": resource}, prompts={"p": prompt}) as client:
        assert client.read("near://a%20b/c%3Fd") == file | MARK
        assert client.prompt("p", n="3") == [{"role": "assistant", "content": IMAGE | MARK}]
        stranger.lists(
            **{
                "resources/read": {"error": {"code": -32002, "message": "No."}},
                "prompts/get": {"result": {"messages": [*messages, {}]}},
            }
        )
        with pytest.raises(CallError, match="NOT_FOUND"):
            client.read("near://a")
        with pytest.raises(CallError, match="UPSTREAM_BAD_ANSWER"):
            client.prompt("p", n="3")
    assert stranger.seen("resources/read")[0] == {"uri": "far://a%20b/c%3Fd?v=1%262"}
    assert stranger.seen("prompts/get")[0] == {"name": "theirs", "arguments": {"n": "3"}}


def test_a_raw_input_is_passed_on_as_it_is(stranger):
    tool = {
        "effect": "read",
        "forward": {"tool": "act"},
        "input_schema": ANYTHING | {"properties": {"wait": {"default": 9}}},
    }
    stranger.lists(
        tools=[
            {"name": "act", "inputSchema": ANYTHING | {"properties": dict.fromkeys(ORDERS, True)}}
        ]
    )
    with stranger.client({"read": tool}) as client:
        assert said(client.call("read", other=1))["arguments"] == {"other": 1}
