"""Asks whether the real thing behind each tool still fits the spec.

A back end has a `Check`, which tries its tools and gives each a `Trial`. `report.py` writes those
out, whichever back end made them.
"""

from ..runtime import Contract
from ..runtime.app.config import Config
from ..spec.backends import BACKENDS
from ..spec.findings import Check


def checks_for(contract: Contract, config: Config) -> list[Check]:
    """The check of each back end that the contract has."""
    return [check for each in BACKENDS if (check := each.check(contract, config))]
