"""Lists and finds what a request may reach."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ...schema.values import cut
from ...schema.violations import nearest
from ..contract.names import GATEWAYS, SEARCH_TOOLS
from ..contract.server import Contract
from ..contract.tool import Tool
from ..support.errors import Refusal, SetupError

if TYPE_CHECKING:
    from .search import Index


class Selection(NamedTuple):
    """Which tools are served, and in what form."""

    toolsets: Collection[str] | None = None
    """None selects the toolsets that are on by default."""
    read_only: bool = False
    skip_confirmation: bool = False
    schema_profile: str | None = None
    search: bool = False


class Catalogue:
    """One view of a server's tools, resources and prompts. All views share its back ends."""

    def __init__(self, declared: Contract, selection: Selection | None = None) -> None:
        """Without a selection, everything is served."""
        self.declared = declared
        """The whole contract, including what is switched off."""
        self.contract = _selected(declared, selection) if selection else _with_own_tools(declared)
        """What this view serves."""
        self.chains: dict[int, Any] = {}
        """For the dispatcher: by the `id` of a tool, its chain, which keeps that tool alive."""
        self._selection = selection or Selection(list(declared.toolsets))
        self._wider: Catalogue | None = None
        self._index: Index | None = None
        self._indexing = threading.Lock()

    def search(self, query: str, limit: int) -> list[Tool]:
        """The tools that fit a request, the best first. This blocks."""
        from .search import Index

        with self._indexing:
            self._index = self._index or Index(self.contract.tools, self.contract.namespace)
        return self._index.find(query, limit)

    def narrower(self, toolsets: Collection[str] | None, read_only: bool) -> Selection:
        """What both this view and a client select. Raises ValueError for an unknown toolset."""
        from .toolsets import chosen_toolsets

        own = self._selection
        chosen = chosen_toolsets(self.declared, own.toolsets)
        try:
            chosen &= chosen if toolsets is None else chosen_toolsets(self.declared, toolsets)
        except SetupError as error:
            raise ValueError(f"In the URL, {cut(str(error), 2000)}.") from None
        return own._replace(toolsets=frozenset(chosen), read_only=own.read_only or read_only)

    def view(self, selection: Selection) -> "Catalogue":
        """The view for a result of `narrower`."""
        view = Catalogue(self.declared, selection)
        view._wider = self
        return view

    def unknown_tool(self, name: str) -> Refusal:
        if self._wider and name in self._wider.contract.by_name:
            advice = "Do not retry. Only the user can switch it on, in their client's settings."
            return Refusal("UNKNOWN_TOOL", f"{name} is switched off by the URL.", hint=advice)
        is_gateway = self.contract.search and name in map(self.contract.named, GATEWAYS)
        if name in self.declared.by_name or is_gateway:
            advice = "Do not retry. Only the server's operator can switch it on."
            return Refusal("UNKNOWN_TOOL", f"{name} is switched off on this server.", hint=advice)
        if name in self.contract.removed:
            message, other = f"{name} has been removed.", self.contract.removed[name]
        else:
            message = f"No tool is named {cut(name)}."
            suffixed = (known for known in self.contract.by_name if known.endswith(f"_{name}"))
            other = next(suffixed, None) or nearest(name, self.contract.by_name)
        hint = f"Use {other}." if other else None
        if self.contract.search:
            hint = f"{hint or ''} Find tools with {self.contract.named(SEARCH_TOOLS)}.".lstrip()
        return Refusal("UNKNOWN_TOOL", message, hint=hint, did_you_mean=other)


def _selected(contract: Contract, selection: Selection) -> Contract:
    toolsets, read_only, skip_confirmation, schema_profile, search = selection
    if contract.toolsets or toolsets or read_only or skip_confirmation:
        from .toolsets import served

        contract = served(contract, toolsets, read_only, skip_confirmation)
    contract = _with_own_tools(replace(contract, search=True) if search else contract, read_only)
    return _with_profile(contract, schema_profile) if schema_profile else contract


def _with_own_tools(contract: Contract, read_only: bool = False) -> Contract:
    if not (contract.search or any(tool.job for tool in contract.tools)):
        return contract
    from ..contract.own_tools import job_tools, search_tools

    own = search_tools(contract, contract.tools, read_only=read_only) if contract.search else []
    own += job_tools(contract, contract.tools)
    if taken := {tool.name for tool in own} & {tool.name for tool in contract.tools}:
        raise SetupError(f"--search adds the tool {min(taken)}, so rename the one in the spec")
    return replace(contract, own_tools=own)


def _with_profile(contract: Contract, name: str) -> Contract:
    """Each listed tool gains the form in which it is published. What it enforces stays as it is."""
    from ...schema.profiles import PROFILES, forms_of

    if name not in PROFILES:
        choices = ", ".join(PROFILES)
        raise SetupError(f"no schema profile is named {name}; the choices are {choices}")
    listed = contract.listed_tools
    made = forms_of([tool.input.schema for tool in listed], PROFILES[name])
    forms = {tool.name: form for tool, form in zip(listed, made, strict=True)}

    def in_form(tools: Sequence[Tool]) -> list[Tool]:
        return [replace(tool, form=forms.get(tool.name)) for tool in tools]

    return replace(contract, tools=in_form(contract.tools), own_tools=in_form(contract.own_tools))
