"""Reading a tools.yaml, or a server's lists, into the frozen model in `model.py`.

`resolve.py` takes a tools.yaml through these steps, and collects the problems of all of them:

1. `document.py` parses the YAML, and `includes.py` adds the files that it includes.
2. `format.py` checks the keys and the types of their values.
3. `tools.py` resolves each tool: `fields.py` makes its schemas, and `traits/` reads the rest.

`listing.py` and `other_lists.py` read a server's lists instead.
"""

from .lists.tools import read_listing, spec_of_listing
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
    "read_listing",
    "spec_of_listing",
]
