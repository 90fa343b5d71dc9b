"""Traits: what a tool declares about its behaviour. Each has one file here."""

from .deprecated import Deprecated
from .effect import Effect
from .errors import Errors
from .http import Proxied
from .idempotency import Idempotent
from .paginate import Paginated
from .projected import Projected
from .rate_limit import RateLimited
from .rest import Rest
from .scopes import Scopes
from .timeout import Timeout
from .trait import Draft, Trait, Verdict
from .untrusted import Untrusted

TRAITS: list[Trait] = [
    Effect(),
    Idempotent(),
    RateLimited(),
    Scopes(),
    Errors(),
    Paginated(),
    Untrusted(),
    Projected(),
    Proxied(),
    Timeout(),
    Rest(),
    Deprecated(),
]
"""In the order in which they are read, add their fields, and say their sentences."""

__all__ = ["TRAITS", "Draft", "Trait", "Verdict"]
