"""Asks whether the real thing behind each tool still fits the spec.

A back end has a `Check`, which tries its tools and gives each a `Trial`. `report.py` writes those
out, whichever back end made them. `api/` is the check of tools with `http`.
"""

from ..runtime import Contract
from ..runtime.app.config import Config
from ..spec.backends.findings import Check, Finding, Trial
from ..spec.backends.http.verify import ApiCheck

__all__ = ["Check", "Finding", "Trial", "checks_for"]


def checks_for(contract: Contract, config: Config) -> list[Check]:
    """The check of each back end that the contract has."""
    return [ApiCheck(contract, config)] if contract.upstream else []
