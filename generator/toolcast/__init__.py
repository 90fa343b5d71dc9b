"""toolcast generates an MCP server from a tools.yaml, and the server enforces what it publishes."""
