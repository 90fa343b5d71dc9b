"""Writing a first spec from something that already describes a server's tools."""
