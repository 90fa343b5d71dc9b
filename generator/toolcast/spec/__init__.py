"""From a tools.yaml, or a server's tool list, to a frozen model."""

from .diagnostics import Diagnostic, InputError
from .listing import read_listing, spec_of_listing
from .model import PromptSpec, ResourceSpec, SchemaSpec, Spec, ToolSpec
from .resolve import load_spec, parse_spec

__all__ = [
    "Diagnostic",
    "InputError",
    "PromptSpec",
    "ResourceSpec",
    "SchemaSpec",
    "Spec",
    "ToolSpec",
    "load_spec",
    "parse_spec",
    "read_listing",
    "spec_of_listing",
]
