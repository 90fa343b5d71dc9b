"""`--check`: where a spec's tools no longer fit the document.

A user may know better than a document, so only a misfit that the earlier document did not have
counts as a break.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import urlsplit

from ...runtime.contract import INVALID_FIELD, UNTRUSTED_FIELD
from ...runtime.upstream import Http
from ...runtime.upstream.request import PLACEHOLDER
from ...schema.documents import dotted, pointer
from ...schema.shape import Shape
from ...schema.values import KeyPath, cut, dumps
from ...spec import Spec, ToolSpec
from ...spec.diagnostics import Diagnostic
from .body import WHOLE, Body, body_of
from .catalogue import route
from .excerpt import Excerpt
from .fit import Misfit, Reader, refused
from .input_fields import writable
from .inputs import Place, as_sent, parameters_of, place_of
from .loose import UnsupportedError
from .operation import Operation, Parameter, encoded_path
from .outputs import Outputs
from .record import Record
from .schemas import Schemas, merged
from .server import URL, Credentials, base_urls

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
            each = (_Fit(spec, tool, Operation(excerpt, r), schemas).misfits() for r in used[own])
            gone = Misfit((), "gone", f"the document has no {tool.http.method} {tool.http.path}")
            is_there = any(request in unseen for request in pinned.get(own, ()))
            for misfit in min(each, key=len, default=[] if is_there else [gone]):
                key = f"{own}: {dotted(misfit.path) or 'operation'}: {misfit.kind}"
                message = f"{tool.key}: {misfit.message}"
                yield (key, tool.key), Diagnostic(spec.place(tool.at), "api-changed", message)
    requests = [request for each in used.values() for request in each]
    for misfit in _of_upstream(spec, excerpt, requests):
        problem = Diagnostic(spec.place(misfit.path), "api-changed", misfit.message)
        yield (f"{dotted(misfit.path)}: {misfit.kind}", ""), problem


def _of_upstream(spec: Spec, excerpt: Excerpt, requests: Iterable[str]) -> Iterator[Misfit]:
    settings = spec.config.fields.schema["properties"] if spec.config else {}
    said = dumps([spec.upstream and spec.upstream.url, settings.get(URL)]).decode()
    for urls in dict.fromkeys(tuple(base_urls(excerpt, excerpt.operations[r])) for r in requests):
        message, path = (
            f"the API is at {cut(urls[0], 200)}",
            urlsplit(urls[0].replace("[", "")).path,
        )
        if path not in said:
            yield Misfit(("upstream", "url"), path, message)
        elif not any(url in said for url in urls):
            yield Misfit(("upstream", "url"), "host", message)
    known = Credentials.of(excerpt).places
    for place, name in (each for each in _upstream_places(spec) if each not in known):
        yield Misfit(("upstream",), f"{place} {name}", f"the API takes no {name} in the {place}")


def _upstream_places(spec: Spec) -> list[Place]:
    api = spec.upstream
    headers = [*api.headers, *(["Authorization"] if api.basic else [])] if api else []
    places = [("header", name.lower()) for name in headers]
    return places + [("query", name) for name in (api.query if api else ())]


class _Fit:
    def __init__(self, spec: Spec, tool: ToolSpec, operation: Operation, schemas: Schemas) -> None:
        assert tool.http
        self._tool, self._http = tool, tool.http
        self._operation = operation
        self._schemas = schemas
        self._owned = _upstream_places(spec)

    def misfits(self) -> list[Misfit]:
        found: list[Misfit] = []
        try:
            found.extend(self._of_request())
            found.extend(self._of_answer())
        except (UnsupportedError, RecursionError) as error:
            found.append(Misfit((), "unreadable", f"its operation cannot be read: {error}"))
        return list(dict.fromkeys(found))

    def _of_request(self) -> Iterator[Misfit]:
        body = body_of(self._operation, self._schemas)
        if self._http.body and body.kind != self._http.body:
            yield Misfit(("body",), "kind", f"the API takes no {self._http.body} body")
            body = Body()
        parameters = parameters_of(self._operation, self._schemas, ())
        known = {place_of(each): each for each in (*parameters, *body.parameters)}
        sent = dict(self._sent())
        for path, shape in sent.items():
            if path[0] != "body" or body.kind:
                yield from self._of_value(path, shape, known, body)
        is_whole = ("body",) in sent
        certain = {path[:2] for path, shape in sent.items() if self._is_always_sent(shape)}
        certain |= {*self._owned, *((("body", WHOLE),) if self._http.body else ())}
        for place, parameter in known.items():
            is_covered = place in certain or place[0] == "path" or (is_whole and place[0] == "body")
            if parameter.is_required and not is_covered:
                path = tuple(filter(None, place))
                yield Misfit(path, "required", f"the API requires {dotted(path)}")

    def _sent(self) -> Iterator[tuple[KeyPath, Shape | None]]:
        """Each place that a call fills, with the shape of its value where that is known."""
        http, fields = self._http, self._tool.input.shape.properties
        ours, theirs = http.path.split("/"), self._operation.path.split("/")
        for own, other in zip(ours, theirs, strict=False):
            pairs = zip(PLACEHOLDER.findall(own), PLACEHOLDER.findall(other), strict=False)
            yield from ((("path", place), fields[name]) for (_, name), (_, place) in pairs)
        for name, (part, *keys) in http.inputs.items():
            if part != "path":
                yield (
                    (part, *(key.lower() if part == "header" else key for key in keys)),
                    fields[name],
                )
        for part, values in http.fixed.items():
            for name, value in values.items():
                path = ("header", name.lower()) if part == "headers" else (part, name)
                if name not in self._operation.fixed_query and part != "headers":
                    yield path, Shape({"const": value}) if part == "query" else None
                elif path[1] not in ("accept", "content-type") and part == "headers":
                    yield path, Shape({"const": value})
        paging = vars(http.paging) if http.paging else {}
        yield from ((tuple(to), None) for to in paging.values() if isinstance(to, list | tuple))
        if http.idempotency_header:
            yield ("header", http.idempotency_header.lower()), None

    def _is_always_sent(self, shape: Shape | None) -> bool:
        whole = self._tool.input.shape
        optional = (f for n, f in whole.properties.items() if n not in whole.required)
        return shape is None or shape.has("default") or shape not in optional

    def _of_value(
        self, path: KeyPath, shape: Shape | None, known: dict[Place, Parameter], body: Body
    ) -> Iterator[Misfit]:
        part, *keys = map(str, path)
        parameter = known.get((part, keys[0] if keys else WHOLE))
        written, rest = parameter and parameter.schema, keys[1:]
        if part == "body" and not parameter:
            written, rest = self._operation.body().schemas.get(body.media_type), keys
            parameter = Parameter(WHOLE, part, written)
        for key in rest:
            written = writable(self._schemas, merged(self._schemas.read(written))).get(key)
        if not parameter or (rest and written is None):
            yield Misfit(path, "gone", f"the API does not take {dotted(path)}")
        elif shape and not (part == "body" and self._is_file(shape)):
            schema = as_sent(
                self._schemas.read(written), is_json=(part, body.kind) == ("body", "json")
            )
            yield from refused(shape, schema, path, self._schemas)

    def _is_file(self, shape: Shape) -> bool:
        return self._http.body == "text" or shape.has("contentEncoding", "contentMediaType")

    def _of_answer(self) -> Iterator[Misfit]:
        tool, http, answer = self._tool, self._http, self._operation.answer()
        if not tool.output:
            return
        added = {
            pointer(("properties", n)) for n in (UNTRUSTED_FIELD, INVALID_FIELD, "next_cursor")
        }
        reader = Reader(
            Outputs(self._schemas), http.sources, frozenset({*added, *http.header_sources})
        )
        written = answer.schemas.get(answer.json_type or "") or {}
        yield from reader.unmet(tool.output.shape, written)
        for header in http.header_sources.values():
            if header.lower() not in answer.headers:
                yield Misfit((header,), "answer gone", f"the answer has no {header} header")
        if http.paging and http.paging.next and reader.follow(http.paging.next, written) is None:
            yield Misfit(("paging",), "next", f"the answer has no {http.paging.next}")
