"""Resolves the top-level sections of a spec."""
