"""A contract as `--schema-profile` serves it."""

from dataclasses import replace

from ...schema.profiles import PROFILES, forms_of
from ..contract.server import Contract
from ..support.errors import SetupError


def with_profile(contract: Contract, name: str) -> Contract:
    """Each tool gains the form in which it is published. What it enforces stays as it is."""
    if name not in PROFILES:
        choices = ", ".join(PROFILES)
        raise SetupError(f"no schema profile is named {name}; the choices are {choices}")
    forms = forms_of([tool.input.schema for tool in contract.tools], PROFILES[name])
    tools = [replace(tool, form=form) for tool, form in zip(contract.tools, forms, strict=True)]
    return replace(contract, tools=tools)
