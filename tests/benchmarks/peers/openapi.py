"""FastMCP's `from_openapi`: python -m ... DOCUMENT URL [AUTHORIZATION]."""

import json
import sys
from pathlib import Path

import httpx2
from fastmcp import FastMCP

document, url, *authorization = sys.argv[1:]
headers = [("Authorization", value) for value in authorization]
client = httpx2.AsyncClient(base_url=url, headers=headers)
server = FastMCP.from_openapi(json.loads(Path(document).read_bytes()), client=client)
server.run(show_banner=False, log_level="WARNING")
