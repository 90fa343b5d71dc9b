"""Writes a spec from a database's tables."""
