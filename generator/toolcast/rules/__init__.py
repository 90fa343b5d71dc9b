"""The contract rules, criteria A to J. `generate`, `lint` and `audit` all run these."""

import pkgutil
from importlib import import_module

from .audit import Audit, Finding, run_rules
from .rule import RULES, Rule, Subject

# Importing a module registers its rules.
for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["RULES", "Audit", "Finding", "Rule", "Subject", "run_rules"]
