"""A line from another MCP server. The guard keeps its value, and any result in it can be used."""

import contextlib
import json
from types import SimpleNamespace

from tests.support.specs import contract_of, spec_of
from toolcast.runtime.backends.forward.answer import Answer
from toolcast.runtime.backends.forward.guard import as_relayed, with_digits_kept
from toolcast.runtime.backends.forward.link import with_digits_restored
from toolcast.runtime.backends.forward.listing import Listed
from toolcast.runtime.backends.forward.results import Output
from toolcast.runtime.calls.render import content
from toolcast.runtime.calls.render.outcome import Outcome
from toolcast.runtime.support.errors import Refusal, UpstreamError
from toolcast.runtime.support.request_info import RequestInfo
from toolcast.schema.values import dumps, loads

IS_JSON = True
_FIELDS = {"a": {"type": "string", "untrusted": True}, "n": {"type": "number", "optional": True}}
_TOOLS = {
    "any": {},
    "both": {"output": _FIELDS, "content": "any"},
    "from": {"content": {"text": {"from": "a"}}},
}
_CONTRACT = contract_of(
    spec_of(
        {name: {"effect": "read", "forward": {}} | each for name, each in _TOOLS.items()},
        upstream={"command": ["s"]},
    )
)


def run(data):
    kept = with_digits_kept(data)
    as_relayed(data)
    try:
        value = loads(data)
    except ValueError:
        return
    if b"toolcast/" not in data and b"\\u" not in data:
        assert with_digits_restored(dumps(json.loads(kept))) == value
    if not isinstance(value, dict):
        return
    listed, pinned = Listed(value), Listed({})
    for tool in _CONTRACT.tools:
        listed.why_less_safe(tool, pinned.pin)
        listed.why_not_taken(tool, {"a": [{"b": 1}]}, pinned.pin)
        call = SimpleNamespace(notes={}, budget=200, deadline=float("inf"))
        with contextlib.suppress(UpstreamError, Refusal):
            result = Output(tool).of(Answer(value, listed.output), call)
            content.render(
                Outcome(result, call.notes, tool, _CONTRACT, 200, None, RequestInfo(), False, None)
            )


def seeds():
    blocks = [
        {"type": "text", "text": '{"a": "b"}', "annotations": {"priority": 1}},
        {"type": "image", "data": "AAAA", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "a://b", "text": "c"}},
        {"type": "resource_link", "uri": "a://b", "name": "c"},
    ]
    schema = {"properties": {"a": {"items": {"properties": {"c": {"default": 1}}}}}}
    return [
        dumps({"content": blocks, "structuredContent": {"a": "b", "n": 1.5, "more": [1]}}),
        dumps(
            {"inputSchema": schema, "outputSchema": schema, "annotations": {"readOnlyHint": True}}
        ),
        b'{"structuredContent": {"a": "1.00000000000000000001", "n": -1.00000000000000000001e-5}}',
    ]
