"""FastMCP's BM25 search over a saved list of tools: python -m ... LIST."""

import json
import sys
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.server.transforms.search import BM25SearchTransform
from fastmcp.tools import Tool

server = FastMCP("peer", transforms=[BM25SearchTransform(max_results=5)])
for each in json.loads(Path(sys.argv[1]).read_bytes()):
    schema = each["inputSchema"]
    server.add_tool(Tool(name=each["name"], description=each["description"], parameters=schema))
server.run(show_banner=False, log_level="WARNING")
