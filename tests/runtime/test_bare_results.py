"""An output schema whose root is no object, which MCP allows since 2026."""

import json
import sys

import pytest

from tests.support.processes import MODERN, Stdio, call, request, toolcast
from tests.support.specs import generate, spec_of
from toolcast.spec import InputError, load_spec

NUMBERS = {"type": "array", "items": {"type": "integer"}}
HANDLERS = """
class Tools:
    def count(self, args, ctx):
        return list(range(args.n)) if args.n else ["none"]
"""


def test_an_array_is_imported_served_to_each_era_and_noted(tmp_path):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    saved, out = tmp_path / "demo.json", tmp_path / "tools.yaml"
    saved.write_text(
        json.dumps([{"name": "count", "inputSchema": schema, "outputSchema": NUMBERS}])
    )
    report = json.loads(toolcast("audit", saved, "--format", "json").stdout)
    statuses = {each["rule"]: each["status"] for each in report["findings"]}
    assert (statuses["object-result"], "valid-schema" in statuses) == ("NOTE", False)

    assert toolcast("import", saved, "--out", out).returncode == 0
    out.write_text(out.read_text().replace("server:\n", "server:\n  handlers: mine:Tools\n"))
    (tmp_path / "mine.py").write_text(HANDLERS)
    assert toolcast("generate", out, "--out", tmp_path).returncode == 0
    assert "list[int]" in (generate(load_spec(out), tmp_path) / "models.py").read_text()
    command = (sys.executable, "-m", "demo_contract")
    with Stdio(*command, cwd=tmp_path) as server:
        assert "outputSchema" not in server.ask(request("tools/list"))["result"]["tools"][0]
        older = server.ask(call("count", {"n": 2}))["result"]
        assert older == {"content": [{"type": "text", "text": "[0,1]"}], "isError": False}
        modern = server.ask(call("count", {"n": 2}, _meta=MODERN))["result"]
        assert modern["structuredContent"] == [0, 1]
        assert server.call("count", {"n": 0})["error"] == "INTERNAL_ERROR"
    assert toolcast("diff", saved, "--", *command, cwd=tmp_path).returncode == 0
    assert json.loads(toolcast("call", "count", "n=2", out).stdout) == [0, 1]


def test_a_result_that_toolcast_adds_to_must_be_an_object():
    with pytest.raises(InputError, match="type: object"):
        spec_of({"t": {"output_schema": NUMBERS, "content": {"text": {}}}})
