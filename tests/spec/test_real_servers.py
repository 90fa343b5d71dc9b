"""Real servers' tool lists are imported, generated, given handlers, and called."""

import asyncio
import json
import sys

import mcp
import pytest

from tests.support.processes import MODERN, request, run, script
from tests.support.specs import generate
from toolcast.emit.views import PackageView
from toolcast.importers.tool_list import import_spec
from toolcast.schema.samples import sample
from toolcast.sources import Source
from toolcast.spec import parse_spec

HINTS = {"title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}
HEAD = """from typing import Any

from toolcast.runtime import Context

from . import interface, models


class Tools(interface.Handlers):
"""


def as_published(file, invalid):
    """The saved list without what `import` says that it leaves out."""
    tools = [
        {key: value for key, value in tool.items() if value is not None}
        for tool in json.loads(file.read_text("utf-8"))["tools"]
        if tool["name"] not in {each.name for each in invalid}
    ]
    for tool in (tool for tool in tools if "annotations" in tool):
        given = tool["annotations"].items()
        tool["annotations"] = {k: v for k, v in given if k in HINTS and v is not None}
    return tools


def result_of(tool):
    return sample(tool.output.shape) if tool.output else f"{tool.name} ran."


def handlers_for(spec):
    """Source for a subclass of `Handlers`, whose methods are plain and async in turn."""
    view = PackageView(spec)
    for tool in spec.tools:
        view.add(tool)
    return HEAD + "\n".join(
        f"    {'async ' * (number % 2)}def {tool.method}"
        f"({', '.join(tool.parameters)}) -> Any:\n"
        f"        return {result_of(tool.spec)!r}\n"
        for number, tool in enumerate(view.tools)
    )


async def call_every_tool(spec, folder):
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", spec.package], cwd=folder
    )
    async with mcp.Client(server) as client:
        for tool in spec.tools:
            answer = await client.call_tool(tool.name, sample(tool.input.shape))
            given = answer.structured_content if tool.output else answer.content[0].text
            assert (answer.is_error, given) == (False, result_of(tool)), answer


@pytest.mark.slow
@pytest.mark.xdist_group("mypy")
def test_each_is_served_unchanged_on_handlers_of_its_own(data, tmp_path):
    files = sorted((data / "servers").glob("*.json"))
    assert len(files) >= 20
    for file in files:
        listed = Source(str(file)).read()
        assert bool(listed.invalid) == (file.stem == "xero")
        named = f"\nserver:\n  handlers: {listed.package}.tools:Tools\n"
        spec = parse_spec(import_spec(listed, skip_invalid=True).replace("\nserver:\n", named, 1))
        (generate(spec, tmp_path) / "tools.py").write_text(handlers_for(spec), "utf-8")
        command = (sys.executable, "-m", spec.package)
        # A 2025 client would get `{}` for a property whose schema is `true`.
        asked = request("tools/list", _meta=MODERN)
        served = run(*command, input=json.dumps(asked), cwd=tmp_path)
        assert json.loads(served.stdout)["result"]["tools"] == as_published(file, listed.invalid)
        asyncio.run(call_every_tool(spec, tmp_path))
    for check in (("ruff", "check", "--isolated"), ("mypy", "--strict")):
        checked = run(script(check[0]), *check[1:], ".", cwd=tmp_path)
        assert checked.returncode == 0, checked.stdout
