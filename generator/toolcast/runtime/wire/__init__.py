"""What MCP's messages look like, whether toolcast is the server or the client."""
