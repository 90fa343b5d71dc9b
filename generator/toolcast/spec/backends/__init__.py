"""Back ends, as the generator knows them. Each is a `BackendTrait` in a folder of its own."""

from ...runtime.contract.tool import Kind
from ...schema.values import JsonObject
from ..traits import BackendTrait
from .fixed import File, Messages
from .forward import Forwarded
from .http import Proxied
from .python import Handler
from .sql import Queried

BACKENDS: list[BackendTrait] = [Proxied(), Forwarded(), Queried(), File(), Messages()]
"""Those that a key chooses. `mock/` has none, since an operator chooses it."""


def backend_for(kind: Kind, declared: JsonObject) -> BackendTrait:
    chosen = (each for each in BACKENDS if kind in each.kinds and each.key in declared)
    return next(chosen, Handler())
