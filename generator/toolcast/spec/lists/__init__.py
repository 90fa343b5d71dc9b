"""Reads a server's lists into the same model as a spec, to audit, compare or import it."""
