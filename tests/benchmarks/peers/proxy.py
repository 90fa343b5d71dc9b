"""FastMCP's proxy, with one session that it keeps: python -m ... URL | COMMAND..."""

import asyncio
import sys

from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy


async def main(target, *arguments):
    transport = StdioTransport(target, list(arguments)) if arguments else target
    async with Client(transport) as client:  # a client that is connected already is reused
        await create_proxy(client).run_async(show_banner=False, log_level="WARNING")


asyncio.run(main(*sys.argv[1:]))
