"""Reading a tools.yaml, or a server's lists, into the frozen model in `model.py`.

`resolve.py` takes a tools.yaml through these steps, and collects the problems of all of them:

1. `source/` parses the YAML, and adds the files that it includes.
2. `format.py` checks the keys and the types of their values.
3. `sections/` resolves each tool: `fields/` makes its schemas, and `traits/` reads the rest.

`lists/` reads a server's lists instead.
"""

from .lists.tools import spec_of_listing
from .model import PromptSpec, ResourceSpec, SchemaSpec, Spec, ToolSpec
from .resolve import load_spec, parse_spec
from .source.diagnostics import Diagnostic, InputError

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
    "spec_of_listing",
]
