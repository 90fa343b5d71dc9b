"""`--check`: where a spec's tools no longer fit the document.

A user may know better than a document, so only a misfit that the earlier document did not have
counts as a break.
"""

import re
from collections.abc import Collection, Iterator

from ...runtime.upstream import Http
from ...schema.documents import dotted
from ...spec import Spec
from ...spec.diagnostics import Diagnostic
from .access import access_misfits
from .catalogue import route
from .excerpt import Excerpt
from .fit import Misfit
from .operation import Operation, encoded_path
from .record import Record
from .schemas import Schemas
from .tool_fit import ToolFit

_SEGMENT = "[^/]+"


def used_requests(spec: Spec, requests: Collection[str]) -> dict[str, list[str]]:
    """By the route of each tool, those of a document's requests that it may be calling."""
    by_route: dict[str, list[str]] = {}
    for request in requests:
        method, path = request.split(" ", 1)
        by_route.setdefault(route(f"{method} {encoded_path(path)}"), []).append(request)
    found = {}
    for own in {_route(tool.http) for tool in spec.offers if tool.http}:
        # A tool may have a constant where the document has a parameter.
        fitting = (
            r for r in by_route if re.fullmatch(_SEGMENT.join(map(re.escape, r.split("{}"))), own)
        )
        found[own] = by_route.get(own) or by_route.get(max(fitting, key=len, default=""), [])
    return found


def breaks(spec: Spec, new: Excerpt, was: Record | None) -> dict[str, Diagnostic]:
    """Each has a key that stays the same from run to run. With no record, every misfit counts."""
    before, pinned = set[tuple[str, str]](), {}
    if was:
        pinned = used_requests(spec, [*was.imported, *was.others])
        before = {each for each, _ in _misfits(spec, was.excerpt, pinned, unseen=was.others)}
    found: dict[str, Diagnostic] = {}
    for (key, owner), problem in _misfits(spec, new, pinned):
        if (key, owner) not in before or (was and key in was.broken):
            found[key if key not in found else f"{key} ({owner})"] = problem
    return found


def _route(http: Http) -> str:
    return route(f"{http.method} {http.path}")


def _misfits(
    spec: Spec, excerpt: Excerpt, pinned: dict[str, list[str]], unseen: Collection[str] = ()
) -> Iterator[tuple[tuple[str, str], Diagnostic]]:
    """A tool whose route is in `pinned` is held to that operation, and to no other that fits it.

    The document had the operations in `unseen`, though the excerpt may not.
    """
    schemas, used = Schemas(excerpt), used_requests(spec, excerpt.operations)
    for own, requests in pinned.items():
        routes = set(map(route, requests))
        used[own] = [each for each in used[own] if not routes or route(each) in routes]
    for tool in spec.offers:
        if tool.http:
            own = _route(tool.http)
            each = (
                ToolFit(spec, tool, Operation(excerpt, r), schemas).misfits() for r in used[own]
            )
            gone = Misfit((), "gone", f"the document has no {tool.http.method} {tool.http.path}")
            is_there = any(request in unseen for request in pinned.get(own, ()))
            for misfit in min(each, key=len, default=[] if is_there else [gone]):
                key = f"{own}: {dotted(misfit.path) or 'operation'}: {misfit.kind}"
                message = f"{tool.key}: {misfit.message}"
                yield (key, tool.key), Diagnostic(spec.place(tool.at), "api-changed", message)
    requests = [request for each in used.values() for request in each]
    for misfit in access_misfits(spec, excerpt, requests):
        problem = Diagnostic(spec.place(misfit.path), "api-changed", misfit.message)
        yield (f"{dotted(misfit.path)}: {misfit.kind}", ""), problem
