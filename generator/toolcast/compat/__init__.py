"""Finding the changes between two versions of a contract, and saying which ones break clients.

`compare.py` pairs the tools and lets each trait judge its own changes. For schemas, `schemas.py`
puts into words the gaps that `schema/solver/` finds, and `witnesses.py` looks for an example of
each. `published.py` and `fields.py` find what else a model would read differently.

The *solver* is the part of `jsonschema_rs` that decides whether one schema allows every value
that another does.
"""

from .change import Change
from .compare import compare

__all__ = ["Change", "compare"]
