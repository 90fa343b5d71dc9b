"""What generated code declares: the server, its tools, and how each behaves."""
