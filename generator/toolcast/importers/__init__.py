"""Writes a spec from an MCP server's lists or an OpenAPI document, and updates it later."""
