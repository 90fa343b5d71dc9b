"""The store, in SQLite or PostgreSQL.

Handlers reach it through `ctx.db`. Other code, such as an operator's command, opens a `Store`.
"""

from typing import TYPE_CHECKING

from ..support.errors import SetupError, StoreUnavailableError
from ..support.lazy import on_first_use

if TYPE_CHECKING:
    from .store import Store
    from .transaction import Transaction
else:  # they load SQLAlchemy
    __getattr__ = on_first_use(__name__, {"store": "Store", "transaction": "Transaction"})

__all__ = ["SetupError", "Store", "StoreUnavailableError", "Transaction"]
