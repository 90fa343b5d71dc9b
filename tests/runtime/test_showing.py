"""What the SDK's client, which checks each result against its schema, is given for a model."""

import asyncio
import json
from types import SimpleNamespace

import mcp
import pytest

from tests.support.processes import Http, Stdio, call, request
from tests.support.specs import contract_of, dispatch, spec_of
from toolcast.runtime.calls.render.showing import shown, with_whole_body
from toolcast.runtime.handlers.reply import Reply
from toolcast.runtime.support.limits import ERROR_BYTES, RESULT_CHARS
from toolcast.schema.hidden import HIDDEN
from toolcast.testing import Client

SLY = "Hi\u202e\U000e0041\U000e0042 there"
SPELT = r"Hi[hidden: \u202e\U000e0041\U000e0042] there"
HONEST = "Hi, می\u200cخواهم 👩\u200d💻 1\ufe0f\u20e3"


@pytest.fixture(scope="module")
def server(desk, tmp_path_factory):
    with Http(*desk.command, "--db", tmp_path_factory.mktemp("desk") / "db", env=desk.env) as http:
        yield http


@pytest.fixture(params=["legacy", "auto"])
def use(request, server):
    async def ask(tool, arguments):
        async with mcp.Client(server.url, mode=request.param) as client:
            return await client.call_tool(tool, arguments)

    return lambda tool, **arguments: asyncio.run(ask(tool, arguments))


def first(result):
    return json.loads(result.content[0].text)


def test_hidden_characters_are_spelt_out_wherever_others_wrote(use):
    result = use("post", text=SLY)
    for half in (first(result), result.structured_content):
        assert (half["body"], half["by_name"]) == (SPELT, {SPELT: SPELT})
        assert half["open"] == {"deep": [{SPELT: [SPELT, 1]}]}
        assert half["short"] == "Hi⯑⯑⯑ there"  # its maxLength leaves no room
        assert half["spelt_out"] == {"short": SPELT}
        assert half["own"] == "as\u200bit is"
        changed = ["body", "short", "by_name[]", "open", "content[0]", "content[1]"]
        assert half["changed_fields"] == changed
    assert (result.content[1].text, result.content[2].name) == (SPELT, SPELT)
    assert str(result.content[2].uri) == "https://example.com/Hi%E2%80%AE"
    assert result.structured_content["content"][0]["text"] == SPELT


UNTRUSTED = {"type": "string", "untrusted": True}
LETTERS = {"pattern": "^[a-z\u202e]+$"}


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("*", UNTRUSTED, SLY),
        ("a.b", UNTRUSTED, SLY),
        ("pair", {"type": "array", "prefixItems": [{"type": "integer"}, UNTRUSTED]}, [1, SLY]),
        ("map", {"type": "object", "patternProperties": {"^H": UNTRUSTED}}, {SLY: SLY}),
        ("keys", {"type": "object", "untrusted": True, "propertyNames": LETTERS}, {"a\u202e": 1}),
        ("long", {"type": "object", "untrusted": True}, {SLY: 2**60}),
    ],
)
def test_no_shape_of_field_lets_a_hidden_character_by(name, field, value):
    contract = contract_of(spec_of({"it": {"effect": "write", "output": {name: field}}}))
    handlers = SimpleNamespace(it=lambda args, ctx: {name: value})
    reply = shown(contract, contract.tools[0], dispatch(contract, handlers, "it", {}))
    assert not reply.error and reply.body["changed_fields"]
    assert not HIDDEN.search(reply.encoded_body.decode())


def test_emoji_and_scripts_stay_as_they_are_in_both_halves(use):
    result = use("post", text=HONEST)
    assert HONEST in result.content[0].text and result.content[1].text == HONEST
    assert result.structured_content["body"] == HONEST
    assert "changed_fields" not in result.structured_content


def test_spelling_out_keeps_within_the_budget(use):
    result = use("post", text="a\u200b" * 1_000)
    assert result.structured_content["body"] == "a⯑" * 1_000
    assert len(result.content[0].text) < RESULT_CHARS


def test_a_success_stays_one_where_its_schema_allows_no_mark(use):
    result = use("latin")
    assert not result.is_error and result.structured_content["word"] == "software"
    assert result.structured_content["spelt_out"] == {"word": r"soft[hidden: \xad]ware"}


def test_a_result_whose_schema_demands_a_hidden_character_still_arrives(use):
    result = use("hyphenated")
    assert result.is_error and result.content[0].text.startswith("The call succeeded")
    assert json.loads(result.content[1].text)["word"] == "soft⯑ware"


@pytest.mark.parametrize("rest_is_first", [True, False])
def test_rest_is_exact_and_mcp_is_not_whichever_used_the_key_first(server, rest_is_first):
    sent = {"text": SLY, "idempotency_key": f"one-key-for-both-{rest_is_first}"}
    if not rest_is_first:
        server.call("post", sent)
    response = server.client.post("/post", json=sent)
    assert ("idempotent-replayed" in response.headers) != rest_is_first
    exact = response.json()
    assert (exact["body"], exact["by_name"], exact["content"][0]["text"]) == (SLY, {SLY: SLY}, SLY)
    assert "changed_fields" not in exact
    assert server.call("post", sent)["body"] == SPELT


def test_a_record_from_an_earlier_release_is_shown_as_any_result_is(desk):
    tool = desk.contract.by_name["post"]
    body = {"own": "", "body": SLY, "short": "", "by_name": {}, "open": {}, "untrusted_fields": []}
    record = {"body": body, "more": [{"type": "text", "text": "+ one line"}], "error": None}
    reply = shown(desk.contract, tool, Reply.from_record(json.dumps(record)))
    whole = with_whole_body(tool, reply).body
    assert (whole["body"], whole["content"]) == (SPELT, record["more"])


def test_the_test_client_gets_fields_as_the_handler_gave_them(desk):
    with Client(desk.contract) as client:
        result = client.call("post", text=SLY)
    assert (result["body"], result["content"][0]["text"]) == (SLY, SPELT)


@pytest.mark.parametrize("sent", [SPELT, "Hi[hidden: \u202e]", "Hi⯑"])
def test_a_mark_that_is_sent_back_is_refused(server, sent):
    for tool, name in (("post", "text"), ("rows", "fill")):
        error = server.call(tool, {name: sent})
        assert error["error"] == "INVALID_ARGUMENT" and error["message"].startswith(f"{name} holds")
    assert server.client.post("/post", json={"text": sent}).json()["body"] == sent


def test_source_code_is_no_mark(server):
    code = r'strip("\u200b"); style = [hidden: true]'
    assert server.call("post", {"text": code})["body"] == code


@pytest.mark.parametrize("tool", ["bundle", "closed"])
def test_structured_content_holds_every_block(use, tool):
    whole = use(tool).structured_content
    text, file, link, image, *_ = whole["content"]
    assert (whole["n"], text["text"], file["resource"]["text"]) == (7, "+ one line", "a,b")
    assert link["uri"] == "https://example.com/report"
    assert image.keys() == {"type", "mimeType", "omitted"}
    assert "One attachment is gone." in json.dumps(whole)


def test_a_note_never_takes_the_place_of_a_field(use):
    whole = use("clash").structured_content
    assert (whole["incomplete"], whole["content"]) == (False, "mine")
    assert json.loads(whole["_content"][0]["text"]) == {"incomplete": "One attachment is gone."}


@pytest.mark.parametrize("line", ["x", "语", '"', "a\u202e"])
def test_a_long_error_is_cut_around_its_hint(use, line):
    result = use("build", line=line)
    text, error = result.content[0].text, first(result)
    assert 0.9 * ERROR_BYTES < len(text.encode()) <= ERROR_BYTES
    assert error["hint"] == "Mend the first error, and build again."
    assert error["message"].endswith("characters are missing.]")
    assert not HIDDEN.search(error["message"])


def test_an_error_quotes_no_hidden_character(use):
    error = first(use("rows", manner=SLY))
    assert "[hidden: " in error["message"]
    assert not HIDDEN.search(json.dumps(error, ensure_ascii=False))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("name", ["claude-code", "Visual Studio Code - Insiders", "another"])
def test_a_host_that_shows_only_the_body_gets_none_that_would_look_whole(
    desk, server, name, transport, mode
):
    command, *args = map(str, desk.command)
    local = mcp.StdioServerParameters(command=command, args=args, env=desk.env)

    async def ask():
        me = mcp.types.Implementation(name=name, version="1")
        source = local if transport == "stdio" else server.url
        async with mcp.Client(source, mode=mode, client_info=me) as client:
            listed = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
            tools = ("sealed", "names", "bundle", "clash")
            return listed, [await client.call_tool(tool, {}) for tool in tools]

    listed, (sealed, names, pictured, roomy) = asyncio.run(ask())
    assert listed["clash"] and "One attachment is gone" in json.dumps(roomy.structured_content)
    assert all("is gone" in each.content[-1].text for each in (sealed, names))
    if name == "another":
        assert listed["sealed"] and sealed.structured_content and pictured.structured_content
    else:
        assert [each.structured_content for each in (sealed, names, pictured)] == [None] * 3


def test_codex_keeps_its_output_schemas_and_is_known_by_a_handshake_too(desk):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    with Stdio(*desk.command, env=desk.env) as server:
        server.ask(request("initialize", clientInfo={"name": "codex-mcp-client"}, **hello))
        listed = {
            tool["name"]: tool for tool in server.ask(request("tools/list"))["result"]["tools"]
        }
        pictured, plain = (
            server.ask(call("bundle", {"image": image}))["result"] for image in (True, False)
        )
    assert "outputSchema" in listed["bundle"]
    assert ("structuredContent" in pictured, "structuredContent" in plain) == (False, True)


@pytest.mark.parametrize(
    ("text", "is_refused"),
    [
        ("a…12 tokens truncated…b", True),
        ("a\n\n... [5,173 characters omitted] ...\n\nb", True),
        ("a\n... [Tool output truncated to conserve memory]", True),
        ("12 tokens truncated, and 5 characters omitted", False),
    ],
)
def test_no_server_stores_a_hosts_notice_of_a_cut(text, is_refused):
    contract = contract_of(spec_of({"save": {"input": {"text": {"type": "string"}}}}))
    handlers = SimpleNamespace(save=lambda args, ctx: {})
    reply = dispatch(contract, handlers, "save", {"text": text, "wait_for_previous": False})
    assert reply.error == ("INVALID_ARGUMENT" if is_refused else None)
