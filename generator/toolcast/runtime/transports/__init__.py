"""The ways in: stdio, Streamable HTTP and REST. They move bytes and know nothing of tools."""
