"""`import --check`: finds where a spec's tools no longer fit the document.

A *misfit* is any disagreement between the two. The user may know better than the document, so a
misfit counts as a *break* only if the earlier document did not have it.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...runtime.backends.http.operation import http_of
from ...runtime.upstream import Http
from ...schema.documents import dotted
from ...spec import Spec
from ...spec.source.diagnostics import Diagnostic
from .access import access_misfits, covered_credentials
from .catalogue import route
from .excerpt import Excerpt
from .fit import Misfit
from .lock import LockFile
from .operation import Operation, encoded_path
from .schema_reader import Schemas
from .secrets import Secrets
from .tool_fit import ToolFit


class _Located(NamedTuple):
    """A misfit, with its place in the spec."""

    key: str
    """What the lock file knows it by. It has the tool's route, since the tool may be renamed."""
    tool: str
    """The tool's key, or empty for a misfit of `upstream`."""
    problem: Diagnostic
    is_hint: bool = False


def used_requests(spec: Spec, requests: Collection[str]) -> dict[str, list[str]]:
    """For the route of each tool, the requests in a document that the tool may be calling."""
    by_route: dict[str, list[str]] = {}
    for request in requests:
        method, path = request.split(" ", 1)
        by_route.setdefault(route(f"{method} {encoded_path(path)}"), []).append(request)
    found = {}
    for own in {_route(http_of(tool)) for tool in spec.callables if tool.http}:
        fitting = (general for general in by_route if _fills_in(own, general))
        found[own] = by_route.get(own) or by_route.get(max(fitting, key=len, default=""), [])
    return found


def find_breaks(
    spec: Spec, new: Excerpt, lock: LockFile | None, *, with_hints: bool
) -> dict[str, Diagnostic]:
    """The breaks, by a key that stays the same from run to run.

    With no lock file, every misfit counts as one.
    """
    before: set[tuple[str, str]] = set()
    called_before: dict[str, list[str]] = {}
    if lock:
        called_before = used_requests(spec, [*lock.imported, *lock.others])
        earlier = _misfits(spec, lock.excerpt, called_before, unseen=lock.others)
        before = {(each.key, each.tool) for each in earlier}
    breaks: dict[str, Diagnostic] = {}
    for key, tool, problem, is_hint in _misfits(spec, new, called_before):
        if is_hint and not with_hints:
            continue
        if (key, tool) not in before or (lock and key in lock.broken):
            breaks[key if key not in breaks else f"{key} ({tool})"] = problem
    return breaks


def _fills_in(own: str, general: str) -> bool:
    """Whether a tool's route is the document's, with constants for some of its placeholders."""
    return bool(re.fullmatch("[^/]+".join(map(re.escape, general.split("{}"))), own))


def _route(http: Http) -> str:
    return route(f"{http.method} {http.path}")


def _misfits(
    spec: Spec, excerpt: Excerpt, called_before: dict[str, list[str]], unseen: Collection[str] = ()
) -> Iterator[_Located]:
    """Every misfit between a spec and an excerpt.

    `called_before` has the operations that each route called at the last import. A tool is compared
    with those, and not with another that its route also matches. `unseen` has operations that the
    document had but the excerpt may lack, which are not reported as gone.
    """
    schemas, used = Schemas(excerpt), used_requests(spec, excerpt.operations)
    secrets = Secrets(schemas)
    credentials = {name: covered_credentials(spec, excerpt, name) for name in spec.all_upstreams}
    for own, requests in called_before.items():
        routes = set(map(route, requests))
        used[own] = [each for each in used[own] if not routes or route(each) in routes]
    for tool in spec.callables:
        if not tool.http:
            continue
        own = _route(http := http_of(tool))
        sent = credentials[http.upstream]
        if used[own]:  # of several operations, the tool calls the one that it fits best
            fits = (
                ToolFit(tool, http, Operation(excerpt, each), schemas, secrets, sent)
                for each in used[own]
            )
            misfits = min((fit.misfits() for fit in fits), key=len)
        elif any(request in unseen for request in called_before.get(own, ())):
            misfits = []
        else:
            message = f"the document has no {http.method} {http.path}"
            misfits = [Misfit((), "gone", message)]
        for misfit in misfits:
            key = f"{own}: {dotted(misfit.path) or 'operation'}: {misfit.kind}"
            message = f"{tool.key}: {misfit.message}"
            problem = Diagnostic(spec.place(tool.at), "api-changed", message)
            yield _Located(key, tool.key, problem, misfit.is_hint)
    for name in spec.all_upstreams:
        sending = (http_of(t) for t in spec.callables if t.http and t.http.upstream == name)
        requests = [request for each in sending for request in used[_route(each)]]
        for misfit in access_misfits(spec, excerpt, name, requests):
            problem = Diagnostic(spec.place(misfit.path), "api-changed", misfit.message)
            yield _Located(f"{dotted(misfit.path)}: {misfit.kind}", "", problem)
