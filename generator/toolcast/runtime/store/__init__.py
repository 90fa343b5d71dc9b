"""The store, in SQLite or PostgreSQL. Importing this package loads SQLAlchemy.

Handlers reach it through `ctx.db`. Other code, such as an operator's command, opens a `Store`.
"""

from ..errors import SetupError, StoreUnavailableError
from .store import Store
from .transaction import Transaction

__all__ = ["SetupError", "Store", "StoreUnavailableError", "Transaction"]
