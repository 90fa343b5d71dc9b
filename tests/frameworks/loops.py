"""Runs each framework's agent loop in strict mode, with its own test model, on a stdio server.

`server` holds the `command`, `args` and `env` of that server.
"""

import json
from dataclasses import replace

import agents
import agents.mcp
import agents.testing
import pydantic_ai
from fastmcp.client.transports import StdioTransport
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage, ToolMessage
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.providers.openai import OpenAIProvider

OPENAI_MODEL = "gpt-5.5"
MOST_TURNS = 20


async def langchain(server, model):
    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            openai = ChatOpenAI(model=OPENAI_MODEL, api_key="unused")
            return self.bind(tools=openai.bind_tools(tools, **options).kwargs["tools"])

        def _generate(self, messages, *_, tools, **options):
            functions = [tool["function"] for tool in tools]
            assert all(function["strict"] for function in functions)
            if isinstance(messages[0], SystemMessage):
                model.instructions = messages[0].text
            result = messages[-1].text if isinstance(messages[-1], ToolMessage) else None
            call = model.next_call({f["name"]: f["parameters"] for f in functions}, result)
            calls = [{"name": call[0], "args": call[1], "id": f"c{len(messages)}"}] if call else []
            self.messages = iter([AIMessage("", tool_calls=calls)])
            return super()._generate(messages)

    @wrap_model_call
    async def strict(request, handler):
        return await handler(request.override(model_settings={"strict": True}))

    tools = await MultiServerMCPClient({"s": {"transport": "stdio", **server}}).get_tools()
    agent = create_agent(Scripted(messages=iter(())), tools, middleware=[strict])
    await agent.ainvoke({"messages": "Go."})


async def pydantic(server, model):
    def respond(messages, info):
        assert all(tool.strict for tool in info.function_tools)
        model.instructions = info.instructions
        part = messages[-1].parts[-1]
        result = part.model_response_str() if part.part_kind == "tool-return" else None
        schemas = {tool.name: tool.parameters_json_schema for tool in info.function_tools}
        call = model.next_call(schemas, result)
        return ModelResponse([ToolCallPart(*call) if call else TextPart("Done.")])

    def strict(_, tools):
        return [replace(tool, strict=True) for tool in tools]

    scripted = FunctionModel(respond, profile=OpenAIProvider.model_profile(OPENAI_MODEL))
    # By default, the second error in a row would end the run.
    transport = StdioTransport(**server, keep_alive=False)
    toolset = MCPToolset(transport, tool_error_behavior="failed").prepared(strict)
    await pydantic_ai.Agent(scripted, toolsets=[toolset]).run("Go.")


async def openai_agents(server, model):
    def respond(request):
        assert all(tool.strict_json_schema for tool in request.tools)
        model.instructions = request.system_instructions
        output = request.input[-1].get("output")
        schemas = {tool.name: tool.params_json_schema for tool in request.tools}
        if not (call := model.next_call(schemas, output and output[0]["text"])):
            return [agents.testing.assistant_message("Done.")]
        number = f"c{len(request.input)}"
        return [agents.testing.function_call(call[0], json.dumps(call[1]), call_id=number)]

    scripted = agents.testing.ScriptedModel(
        [agents.testing.ModelStep.respond(respond)] * MOST_TURNS
    )
    async with agents.mcp.MCPServerStdio(server, client_session_timeout_seconds=60) as connected:
        agent = agents.Agent(
            "a",
            model=scripted,
            mcp_servers=[connected],
            mcp_config={"convert_schemas_to_strict": True},
        )
        config = agents.RunConfig(tracing_disabled=True)
        await agents.Runner.run(agent, "Go.", max_turns=MOST_TURNS, run_config=config)
