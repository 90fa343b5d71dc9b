"""Where one tool's request and result do not fit one operation."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ...runtime.contract import ADDED_FIELDS
from ...runtime.upstream.request import PLACEHOLDER
from ...schema.documents import dotted, pointer
from ...schema.shape import Shape
from ...schema.values import KeyPath
from ...spec import Spec, ToolSpec
from .access import credentials_of
from .body import WHOLE, Body, body_of
from .fit import Misfit, Reader, refused
from .input_fields import writable
from .inputs import as_sent, parameters_of
from .loose import UnsupportedError
from .operation import Operation, Parameter, Place, place_of
from .outputs import Outputs
from .schemas import Schemas, merged


class ToolFit:
    def __init__(self, spec: Spec, tool: ToolSpec, operation: Operation, schemas: Schemas) -> None:
        assert tool.http
        self._tool, self._http = tool, tool.http
        self._operation = operation
        self._schemas = schemas
        self._owned = credentials_of(spec)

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
        yield from self._of_styles(known)
        is_whole = ("body",) in sent
        always = [path for path, shape in sent.items() if self._is_always_sent(shape)]
        yield from self._of_siblings(sent, always, known)
        certain = {path[:2] for path in always}
        certain |= {*self._owned, *((("body", WHOLE),) if self._http.body else ())}
        for place, parameter in known.items():
            is_covered = place in certain or place[0] == "path" or (is_whole and place[0] == "body")
            if parameter.is_required and not is_covered:
                path = tuple(filter(None, place))
                yield Misfit(path, "required", f"the API requires {dotted(path)}")

    def _of_styles(self, known: dict[Place, Parameter]) -> Iterator[Misfit]:
        fields = self._tool.input.shape.properties
        for name, (part, *keys) in self._http.inputs.items():
            parameter = known.get((part, keys[0])) if part == "query" else None
            is_list = "array" in (fields[name].types or ())
            if (
                parameter
                and is_list
                and parameter.style not in ("json", self._http.styles.get(name))
            ):
                path, style = (part, *keys), parameter.style or "one parameter for each item"
                yield Misfit(path, style, f"the style of {dotted(path)} must be {style}")

    def _of_siblings(
        self, sent: Collection[KeyPath], always: list[KeyPath], known: dict[Place, Parameter]
    ) -> Iterator[Misfit]:
        """What the API requires of an object that `to: body.a.b` puts together."""
        for holder in dict.fromkeys(p[:end] for p in sent for end in range(2, len(p))):
            parameter = known.get((str(holder[0]), str(holder[1])))
            written = self._inside(parameter and parameter.schema, holder[2:])
            for key in merged(self._schemas.read(written)).required:
                path = (*holder, key)
                # An object that has one optional input is only sent with it.
                inside = [each for each in sent if each[: len(holder)] == holder]
                given = inside if len(inside) == 1 else always
                if holder not in sent and not any(each[: len(path)] == path for each in given):
                    yield Misfit(path, "required", f"the API requires {dotted(path)}")

    def _inside(self, written: Any, keys: Iterable[str | int]) -> Any:
        for key in keys:
            written = writable(self._schemas, merged(self._schemas.read(written))).get(str(key))
        return written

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
                    yield path, None if isinstance(value, dict | list) else Shape({"const": value})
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
        written = self._inside(written, rest)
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
        added = {pointer(("properties", n)) for n in ADDED_FIELDS}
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
