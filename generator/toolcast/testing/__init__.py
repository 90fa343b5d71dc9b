"""For handler authors: an in-process client, and one ready test of the whole contract."""

from .client import CallError, Client
from .contract import check_contract

__all__ = ["CallError", "Client", "check_contract"]
