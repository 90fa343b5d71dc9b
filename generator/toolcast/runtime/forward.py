"""What generated code imports, if its spec has an MCP server among its `upstreams`."""

from .backends.forward.declared import Command, Forward, McpUrl, Pin
from .contract.media import any_content

__all__ = ["Command", "Forward", "McpUrl", "Pin", "any_content"]
