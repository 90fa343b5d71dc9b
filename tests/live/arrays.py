"""An SDK server that cannot give its list to a 2025 client, as its result is an array."""

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp_types import ListToolsResult, Tool


async def list_tools(context, params):
    tool = Tool(name="count", input_schema={"type": "object"}, output_schema={"type": "array"})
    return ListToolsResult(tools=[tool])


async def main():
    server = Server("arrays", on_list_tools=list_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


anyio.run(main)
