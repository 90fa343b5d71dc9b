"""`import --forward`: a spec that stands in front of an MCP server, and updates to it."""
