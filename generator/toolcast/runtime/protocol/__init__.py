"""MCP itself, apart from any transport: JSON-RPC, the versions, and the table of methods."""
