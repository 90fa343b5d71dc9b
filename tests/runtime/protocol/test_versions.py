"""All that a client is sent is valid under the schema.json of its own version."""

import base64
import json
import shutil
import sys

import jsonschema
import pytest

from tests.conftest import need
from tests.support.processes import HELLO, MODERN, ROOT, Stdio, body, call, request, run
from tests.support.specs import from_yaml, generate, spec_of
from toolcast.runtime.protocol.older import FormWithoutArrays
from toolcast.runtime.wire.versions import ALL_VERSIONS, MODERN_VERSIONS

SPEC = """
    server: {handlers: 'handlers:Tools', title: Demo, icons: [{src: 'https://a.example/a.png'}]}
    tools:
      keyed:
        effect: write
        idempotency: {key: required}
        output: {n: {type: integer}}
        content: {audio: {}, link: {untrusted: true}}
      blocks: {effect: read}
      raw:
        input_schema: {type: object, properties: {any: true, none: false}}
        output_schema: {type: object, properties: {any: true}}
      pick:
        effect: read
        ask:
          what:
            message: Which?
            fields:
              sizes: {type: array, items: {type: string, enum: [s, m, l]}, minItems: 1}
              sizes_1: {type: string, format: email, default: a@a.example}
    resources:
      fixed: {uri: 'demo://fixed', title: Fixed, untrusted: true}
      each: {uri: 'demo://each/{x}', input: {x: {type: boolean}}}
    prompts:
      both: {description: Both.}
"""
HANDLERS = """
from toolcast.runtime import Audio, Link, Result

PIECES = [Audio(b"RIFF", "audio/wav"), Link("demo://fixed", "it", description="About it.")]

class Tools:
    def keyed(self, args, ctx):
        return Result({"n": 1}, *PIECES)

    def blocks(self, args, ctx):
        ctx.progress(1, 2, "half")
        return [dict(type="resource_link", uri="a:b", name="b", annotations={"priority": 1})]

    raw = blocks

    def pick(self, args, ctx):
        answer = ctx.ask("what")
        return {"sizes": list(answer.sizes), "other": answer.sizes_1}

    def resource_fixed(self, args, ctx):
        return b"1"

    resource_each = resource_fixed

    def prompt_both(self, args, ctx):
        return PIECES
"""


@pytest.fixture(scope="module")
def schemas():
    suite = ROOT / "tests" / "node_modules" / "@modelcontextprotocol" / "conformance"
    need(shutil.which("node") and suite.exists(), "run `make tests/node_modules/installed`")
    printed = run("node", ROOT / "tests" / "interop" / "schemas.mjs").stdout
    found = dict(zip(ALL_VERSIONS[1:], json.loads(printed), strict=True))
    # The suite lacks the first version. For what a server sends, that is the second without audio.
    first = json.loads(printed)[0]
    first["definitions"]["AudioContent"] = False
    return found | {ALL_VERSIONS[0]: first}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("versions")
    generate(spec_of(**from_yaml(SPEC)), out)
    (out / "handlers.py").write_text(HANDLERS)
    return out


class Session:
    """A client of one version, which checks each message that it gets."""

    def __init__(self, server, version, schema):
        self._server, self._schema, self._meta = server, schema, {}
        self.forms = []
        capabilities = {"elicitation": {}}
        if version in MODERN_VERSIONS:
            self._meta = dict(zip(MODERN, (version, capabilities), strict=True))
            self.ask("DiscoverResult", request("server/discover"))
        else:
            hello = HELLO | {"protocolVersion": version, "capabilities": capabilities}
            self.ask("InitializeResult", request("initialize", **hello))

    def check(self, name, value):
        place = "$defs" if "$defs" in self._schema else "definitions"
        schema = self._schema | {"$ref": f"#/{place}/{name}"}
        jsonschema.validators.validator_for(schema)(schema).validate(value)

    def ask(self, result_type, message, answers=()):
        answers = list(answers)
        meta = self._meta | {"progressToken": 1}
        self._server.send(message | {"params": message.get("params", {}) | {"_meta": meta}})
        while "method" in (got := self._server.receive()):
            self.check("ServerRequest" if "id" in got else "ServerNotification", got)
            if "id" in got:
                self.forms.append(got["params"]["requestedSchema"]["properties"])
                result = {"action": "accept", "content": answers.pop(0)}
                self._server.send({"jsonrpc": "2.0", "id": got["id"], "result": result})
        self.check("JSONRPCMessage", got)
        if result_type:
            self.check(result_type, got["result"])
        return got.get("result")


@pytest.mark.parametrize("version", ALL_VERSIONS)
def test_a_client_gets_everything_in_a_form_that_its_version_has(schemas, folder, version):
    with Stdio(sys.executable, "-m", "demo_contract", cwd=folder) as server:
        client = Session(server, version, schemas[version])
        reference = {"type": "ref/resource", "uri": "demo://each/{x}"}
        completing = {"ref": reference, "argument": {"name": "x", "value": ""}}
        for result_type, message in [
            ("ListToolsResult", request("tools/list")),
            ("ListResourcesResult", request("resources/list")),
            ("ListResourceTemplatesResult", request("resources/templates/list")),
            ("ListPromptsResult", request("prompts/list")),
            ("ReadResourceResult", request("resources/read", uri="demo://fixed")),
            ("CompleteResult", request("completion/complete", **completing)),
            ("CallToolResult", call("absent")),
            (None, request("resources/read", uri="demo://absent")),
        ]:
            client.ask(result_type, message)

        keyed = call("keyed", {"idempotency_key": "k"})
        first, replayed = (client.ask("CallToolResult", keyed)["content"][1:] for _ in range(2))
        messages = client.ask("GetPromptResult", request("prompts/get", name="both"))["messages"]
        assert first == replayed
        assert first[1]["_meta"] == {"toolcast/untrusted": True}
        for audio, link in (first, [each["content"] for each in messages]):
            assert (audio["type"] == "audio") == (version != "2024-11-05")
            assert base64.b64decode(audio.get("data") or audio["resource"]["blob"]) == b"RIFF"
            link = link if version >= "2025-06-18" else json.loads(link["text"])
            assert (link["uri"], link["description"]) == ("demo://fixed", "About it.")
        (raw,) = client.ask("CallToolResult", call("blocks"))["content"]
        assert raw["annotations"] == {"priority": 1}

        if version in MODERN_VERSIONS:
            assert client.ask("InputRequiredResult", call("pick"))["inputRequests"]
            return
        ticked = [{"sizes_2": False}, {"sizes_1_": True, "sizes_3": True}]
        answers = ticked if version == "2025-06-18" else [{"sizes": []}, {"sizes": ["s", "l"]}]
        picked = body({"result": client.ask("CallToolResult", call("pick"), answers)})
        if version < "2025-06-18":
            assert (picked["error"], client.forms) == ("CONFIRMATION_UNAVAILABLE", [])
        else:
            assert (picked, len(client.forms)) == ({"sizes": ["s", "l"], "other": "a@a.example"}, 2)


@pytest.mark.parametrize(
    ("more", "ticked", "content"),
    [
        ({}, {"x_1": False}, {}),
        ({}, {"x_1": "false", "x_2": "true"}, {"x": ["b"]}),
        ({}, {"x_1": "perhaps"}, {"x": [None]}),
        ({"default": ["a"]}, {"x_2": True}, {"x": ["a", "b"]}),
        ({"default": ["a"]}, {"x_1": False}, {"x": []}),
    ],
)
def test_checkboxes_are_read_back_as_an_optional_choice(more, ticked, content):
    field = {"type": "array", "items": {"type": "string", "enum": ["a", "b"]}, **more}
    form = FormWithoutArrays({"requestedSchema": {"type": "object", "properties": {"x": field}}})
    shown = form.params["requestedSchema"]["properties"]
    assert [box["title"] for box in shown.values()] == ["x: a", "x: b"]
    assert form.read({"action": "accept", "content": ticked})["content"] == content
