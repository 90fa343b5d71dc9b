"""Traits: what a tool declares about its behaviour. Each has one file here."""

from .address import Address
from .ask import Asks
from .budget import Budget
from .claims import Claimed
from .confirm import Confirmed
from .content import Content, UntrustedContent
from .deprecated import Deprecated
from .effect import Effect
from .errors import Errors
from .idempotency import Idempotent
from .job import RunsAsJob
from .paginate import Paginated
from .projected import Projected
from .rate_limit import RateLimited
from .rest import Rest
from .scopes import Scopes
from .timeout import Timeout
from .toolset import InToolset
from .trait import BackendTrait, Draft, Trait, Verdict
from .untrusted import Untrusted
from .wait import Waits

TRAITS: list[Trait] = [
    Claimed(),
    Address(),
    InToolset(),
    Effect(),
    Confirmed(),
    Asks(),
    Idempotent(),
    RateLimited(),
    Scopes(),
    Errors(),
    Paginated(),
    Content(),
    UntrustedContent(),
    Untrusted(),
    Projected(),
    Timeout(),
    Waits(),
    RunsAsJob(),
    Budget(),
    Rest(),
    Deprecated(),
]
"""The order in which traits are read. Their added fields and their sentences follow it too."""

__all__ = ["TRAITS", "BackendTrait", "Draft", "Trait", "Verdict"]
