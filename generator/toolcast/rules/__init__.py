"""The contract rules, criteria A to J. `generate`, `lint` and `audit` all run these."""

from . import (
    clients,
    descriptions,
    errors,
    evolution,
    hosts,
    naming,
    offered,
    results,
    safety,
    schemas,
    shown,
    soundness,
    trust,
)
from .audit import Audit, Finding, run_rules
from .rule import RULES, Rule, Subject

# Importing a module registers its rules.
_MODULES = (
    naming,
    descriptions,
    schemas,
    soundness,
    errors,
    results,
    safety,
    trust,
    evolution,
    hosts,
    offered,
    shown,
    clients,
)

__all__ = ["RULES", "Audit", "Finding", "Rule", "Subject", "run_rules"]
