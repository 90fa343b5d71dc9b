"""Small things that any layer may use. They know nothing of tools."""
