"""The SDK's client uses each feature of tests/studio, in both eras, through real processes."""

import asyncio
import contextlib
import json

import mcp
import mcp_types
import pytest

from tests.support.processes import ROOT, Http, run, script

WAYS = [("stdio", "legacy"), ("stdio", "auto"), ("http", "legacy"), ("http", "auto")]


@pytest.fixture
def session(studio, tmp_path):
    """Runs a function with a connected client."""

    def start(function, transport, mode, *flags, **options):
        command = (*studio.command, "--db", str(tmp_path / "db"), *flags)

        async def connect(server):
            async with mcp.Client(server, mode=mode, **options) as client:
                return await function(client)

        with contextlib.ExitStack() as stack:
            if transport == "http":
                server = stack.enter_context(Http(*command, env=studio.env)).url
            else:
                server = mcp.StdioServerParameters(
                    command=command[0], args=list(command[1:]), env=studio.env
                )
            return asyncio.run(connect(server))

    return start


def error_of(result):
    assert result.is_error
    return json.loads(result.content[0].text)["error"]


@pytest.mark.parametrize(("transport", "mode"), WAYS)
def test_content_resources_prompts_and_the_hook(session, transport, mode):
    async def use(client):
        assert client.server_info.title == "Sketch Studio"
        assert client.server_info.icons[0].mime_type == "image/png"
        drawn = await client.call_tool("studio_draw", {"points": 0})
        assert drawn.structured_content["points"] == 0
        assert (drawn.content[1].mime_type, drawn.content[1].data) == ("image/png", "iVBORw==")
        sound, file, link = (await client.call_tool("studio_bundle")).content
        assert (sound.type, file.resource.text, link.uri) == ("audio", "a,b", "studio://guide")

        listed = (await client.list_resources()).resources
        assert [each.name for each in listed] == ["guide", "logo", "ledger"]
        templates = (await client.list_resource_templates()).resource_templates
        assert [each.name for each in templates] == ["sketch", "size"]
        (guide,) = (await client.read_resource("studio://guide")).contents
        assert (guide.mime_type, guide.text[:7]) == ("text/markdown", "# Guide")
        (sketch,) = (await client.read_resource("studio://sketch/a/b%20c?times=2")).contents
        assert (sketch.text, sketch.meta) == ("a/b ca/b c", {"toolcast/untrusted": True})
        assert (await client.read_resource("studio://logo")).contents[0].blob == "iVBORw=="
        for uri in ("studio://sketch/lost", "studio://nothing"):
            with pytest.raises(mcp.MCPError) as refused:
                await client.read_resource(uri)
            assert refused.value.error.code == (-32002 if mode == "legacy" else -32602)
            assert refused.value.error.data["uri"] == uri

        prompts = (await client.list_prompts()).prompts
        assert [each.name for each in prompts] == ["studio_review", "studio_compare"]
        review = await client.get_prompt("studio_review", {"name": "{tone}", "tone": ""})
        assert [each.content.text for each in review.messages] == [
            'Review {tone}, after studio_describe. Be kind. Answer as {"mark": {n}}.',
            "I will.",
        ]
        compared = await client.get_prompt("studio_compare", {"count": "2"})
        assert [each.content.type for each in compared.messages] == ["image", "image", "text"]
        with pytest.raises(mcp.MCPError, match="count must be at most 3"):
            await client.get_prompt("studio_compare", {"count": "4"})
        reference = mcp_types.PromptReference(type="ref/prompt", name="studio_review")
        found = await client.complete(reference, {"name": "tone", "value": "B"})
        assert found.completion.values == ["blunt", "brief"]

        assert error_of(await client.call_tool("studio_erase", {"name": "after hours"})) == "CLOSED"
        with pytest.raises(mcp.MCPError, match="closed"):
            await client.read_resource("studio://sketch/after%20hours")
        known = await client.call_tool("studio_whoami", meta={"com.example/a": 1})
        known = json.loads(known.content[0].text)
        assert (known["tool"], known["meta"]["com.example/a"]) == ("studio_whoami", 1)
        assert known["id"] is not None and bool(known["headers"]) == (transport == "http")

    session(use, transport, mode)


@pytest.mark.parametrize(("transport", "mode"), WAYS)
def test_questions_are_asked(session, transport, mode):
    asked = []
    forms = {"Which layout?": {"style": "full", "copies": 2}, "With a cover?": {"wanted": True}}

    async def answer(context, params):
        asked.append(params.message)
        if "mine" in params.message:
            return mcp_types.ElicitResult(action="decline")
        return mcp_types.ElicitResult(action="accept", content=forms.get(params.message, {}))

    async def use(client):
        calls = [("erase", {"name": "mine"}), ("erase", {"name": "cat"}), ("export", {})]
        results = [await client.call_tool(f"studio_{name}", given) for name, given in calls]
        return [each.structured_content or error_of(each) for each in results]

    results = session(use, transport, mode, elicitation_callback=answer)
    # The rounds that ended with a question left no row behind.
    assert results == ["DECLINED", {"count": 1}, {"count": 203}]
    assert asked == ["Erase mine for good?", "Erase cat for good?", *forms]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_client_that_cannot_ask_goes_ahead_only_where_that_is_allowed(session, mode):
    async def use(client):
        tools = {tool.name: tool.description for tool in (await client.list_tools()).tools}
        erased = await client.call_tool("studio_erase", {"name": "a"})
        wiped = await client.call_tool("studio_wipe")
        return erased.is_error, wiped.is_error, "confirm" in tools["studio_erase"]

    assert session(use, "stdio", mode, "--toolsets", "all") == (True, False, True)
    flags = ("--toolsets", "admin", "--skip-confirmation")
    assert session(use, "stdio", mode, *flags) == (False, False, False)


@pytest.mark.parametrize(("transport", "mode"), WAYS[1:3])
def test_what_is_switched_off_is_neither_listed_nor_named(session, transport, mode):
    async def use(client):
        tools = await client.list_tools()
        assert error_of(await client.call_tool("studio_erase", {"name": "a"})) == "UNKNOWN_TOOL"
        assert "wipe" not in tools.model_dump_json() + client.instructions
        return [tool.name.removeprefix("studio_") for tool in tools.tools]

    assert session(use, transport, mode, "--read-only") == ["describe", "draw", "bundle", "whoami"]


@pytest.mark.xdist_group("mypy")
def test_the_package_and_its_handlers_pass_ruff_and_mypy(studio):
    out = studio.folder.parent
    done = run(script("ruff"), "check", "--isolated", "--select", "E,F,I", studio.folder, cwd=out)
    assert done.returncode == 0, done.stdout
    handlers = ROOT / "tests" / "studio" / "tools.py"
    done = run(script("mypy"), "--strict", studio.folder, handlers, cwd=out)
    assert done.returncode == 0, done.stdout
