"""What a test puts in place of a spec's upstreams."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from ..runtime import Contract
from ..runtime.backends.forward.declared import Command
from ..runtime.backends.http.account import Account
from ..runtime.backends.http.api import Api
from ..runtime.backends.sql.declared import SqlDatabase, address_fault
from ..runtime.contract.backends import USUAL
from ..schema.values import without

StandIn: TypeAlias = str | list[str] | Callable[..., Any]
"""Another address or command, or a function from an `httpx2.Request` to an `httpx2.Response`."""


def by_name(
    contract: Contract, given: StandIn | Mapping[str, StandIn] | None
) -> dict[str, StandIn]:
    """One that names no upstream stands in for all."""
    names = contract.all_upstreams
    if given and not names:
        raise ValueError("the spec has no `upstream` to stand in for")
    if not isinstance(given, Mapping):
        return dict.fromkeys(names, given) if given else {}
    if unknown := given.keys() - names.keys():
        raise ValueError(f"no upstream is named {min(unknown)}; the spec has {', '.join(names)}")
    return dict(given)


def with_addresses(contract: Contract, stand_ins: Mapping[str, StandIn]) -> Contract:
    every = dict(contract.all_upstreams)
    for name, stand_in in stand_ins.items():
        upstream = every[name]
        if isinstance(upstream, Command) != isinstance(stand_in, list):
            needed = (
                "a command, as a list" if isinstance(upstream, Command) else "a URL or a function"
            )
            raise ValueError(f"the stand-in for {name} must be {needed}")
        if isinstance(upstream, SqlDatabase):
            if not isinstance(stand_in, str) or address_fault(stand_in):
                raise ValueError(f"the stand-in for {name} must be a database's URL or path")
            every[name] = replace(upstream, database=stand_in)
        elif isinstance(upstream, Command) and isinstance(stand_in, list):
            every[name] = replace(upstream, command=stand_in)
        elif isinstance(upstream, Api) and isinstance(stand_in, str):
            every[name] = replace(upstream, url=stand_in)
    if every == contract.all_upstreams:
        return contract
    return replace(contract, upstream=every.get(USUAL), upstreams=without(every, USUAL))


def put_in_place(accounts: Mapping[str, Account], stand_ins: Mapping[str, StandIn]) -> None:
    for name in stand_ins.keys() & accounts.keys():
        pool, stand_in = accounts[name].pool, stand_ins[name]
        pool.is_stood_in = True
        if callable(stand_in):
            import httpx2

            pool.stand_in = httpx2.MockTransport(stand_in)
