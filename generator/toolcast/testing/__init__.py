"""For testing handlers: a client that needs no server process, and a test of a whole contract."""

from .client import CallError, Client
from .contract import check_contract

__all__ = ["CallError", "Client", "check_contract"]
