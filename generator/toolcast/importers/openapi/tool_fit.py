"""Compares one tool with one operation: the request that it sends, and the answer that it reads."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...runtime.backends.http.operation import Http
from ...runtime.backends.http.request import PLACEHOLDER
from ...runtime.contract.names import ADDED_FIELDS
from ...schema.documents import dotted, pointer
from ...schema.shape import Shape
from ...schema.values import KeyPath
from ...spec import ToolSpec
from .answers import answer_of
from .body import WHOLE_BODY, Body, body_of
from .fit import Misfit, OutputFit, input_misfits
from .input_fields import writable_fields
from .inputs import as_sent, parameters_of
from .loose import UnsupportedError
from .operation import Operation, Parameter, ParameterKey
from .outputs import Outputs
from .paging_fit import paging_misfits
from .schema_reader import Schemas
from .schemas import merged
from .secrets import Secrets

_Accepted = dict[ParameterKey, Parameter]
"""The parameters that the API takes."""


@dataclass
class ToolFit:
    tool: ToolSpec
    http: Http
    operation: Operation
    schemas: Schemas
    secrets: Secrets
    credentials: Collection[ParameterKey]
    """The parameters that are `upstream`'s to send."""

    @cached_property
    def _inputs(self) -> Shape:
        return self.tool.whole_input.shape

    def misfits(self) -> list[Misfit]:
        found: list[Misfit] = []
        try:
            found.extend(self._request_misfits())
            if not self.http.poll:  # with `poll`, another operation gives the result
                found.extend(self._answer_misfits())
        except (UnsupportedError, RecursionError) as error:
            found.append(Misfit((), "unreadable", f"its operation cannot be read: {error}"))
        return list(dict.fromkeys(found))

    def _request_misfits(self) -> Iterator[Misfit]:
        body = body_of(self.operation, self.schemas)
        if self.http.body and body.kind != self.http.body:
            yield Misfit(("body",), "kind", f"the API takes no {self.http.body} body")
            body = Body()
        parameters = parameters_of(self.operation, self.schemas, ())
        accepted = {each.key: each for each in (*parameters, *body.parameters)}
        sent = dict(self._sent())
        for path, shape in sent.items():
            if path[0] != "body" or body.kind:
                yield from self._value_misfits(path, shape, accepted, body)
        yield from self._style_misfits(accepted)
        outputs = Outputs(self.schemas)
        yield from paging_misfits(self.tool, self.operation, [*accepted.values()], sent, outputs)
        always = [path for path, shape in sent.items() if self._is_always_sent(shape)]
        yield from self._nested_misfits(sent, always, accepted)
        certain = {path[:2] for path in always} | {*self.credentials}
        if self.http.body:
            certain.add(("body", WHOLE_BODY))
        filled = ("path", "body") if ("body",) in sent else ("path",)
        for key, parameter in accepted.items():
            if parameter.is_required and key not in certain and parameter.place not in filled:
                path = tuple(filter(None, key))
                yield Misfit(path, "required", f"the API requires {dotted(path)}")

    def _style_misfits(self, accepted: _Accepted) -> Iterator[Misfit]:
        fields = self._inputs.properties
        for name, (part, *keys) in self.http.inputs.items():
            parameter = accepted.get((part, keys[0])) if part == "query" else None
            is_list = "array" in (fields[name].types or ())
            own_style = self.http.styles.get(name)
            if parameter and is_list and parameter.style not in ("json", own_style):
                path, style = (part, *keys), parameter.style or "one parameter for each item"
                yield Misfit(path, style, f"the style of {dotted(path)} must be {style}")

    def _nested_misfits(
        self, sent: Collection[KeyPath], always: list[KeyPath], accepted: _Accepted
    ) -> Iterator[Misfit]:
        """The required fields that are missing from an object built by `to: body.a.b`."""
        for holder in dict.fromkeys(p[:end] for p in sent for end in range(2, len(p))):
            parameter = accepted.get((str(holder[0]), str(holder[1])))
            written = self._schema_at(parameter.schema if parameter else None, holder[2:])
            for key in merged(self.schemas.read(written)).required:
                path = (*holder, key)
                # An object that has one optional input is only sent with it.
                inside = [each for each in sent if each[: len(holder)] == holder]
                given = inside if len(inside) == 1 else always
                if holder not in sent and not any(each[: len(path)] == path for each in given):
                    yield Misfit(path, "required", f"the API requires {dotted(path)}")

    def _schema_at(self, written: Any, keys: Iterable[str | int]) -> Any:
        """The schema of the field that `keys` lead to, or None if there is none."""
        for key in keys:
            holder = merged(self.schemas.read(written))
            written = writable_fields(self.schemas, holder).get(str(key))
        return written

    def _sent(self) -> Iterator[tuple[KeyPath, Shape | None]]:
        """Each place that a call fills, with the shape of its value where that is known."""
        http, fields = self.http, self._inputs.properties
        ours, theirs = http.path.split("/"), self.operation.path.split("/")
        for own, other in zip(ours, theirs, strict=False):
            pairs = zip(PLACEHOLDER.findall(own), PLACEHOLDER.findall(other), strict=False)
            yield from ((("path", place), fields[name]) for (_, name), (_, place) in pairs)
        for name, (part, *keys) in http.inputs.items():
            if part != "path":
                steps = map(str.lower, keys) if part == "header" else keys
                yield (part, *steps), fields[name]
        for part, values in http.fixed.items():
            for name, value in values.items():
                if part == "headers":
                    if name.lower() not in ("accept", "content-type"):
                        yield ("header", name.lower()), Shape({"const": value})
                elif name not in self.operation.fixed_query:
                    is_nested = isinstance(value, dict | list)
                    yield (part, name), None if is_nested else Shape({"const": value})
        paging = vars(http.paging) if http.paging else {}
        yield from ((tuple(to), None) for to in paging.values() if isinstance(to, list | tuple))
        if http.idempotency_header:
            yield ("header", http.idempotency_header.lower()), None

    def _is_always_sent(self, shape: Shape | None) -> bool:
        whole = self._inputs
        optional = (f for n, f in whole.properties.items() if n not in whole.required)
        return shape is None or shape.has("default") or shape not in optional

    def _value_misfits(
        self, path: KeyPath, shape: Shape | None, accepted: _Accepted, body: Body
    ) -> Iterator[Misfit]:
        part, *keys = map(str, path)
        parameter = accepted.get((part, keys[0] if keys else WHOLE_BODY))
        written, rest = parameter.schema if parameter else None, keys[1:]
        if part == "body" and not parameter:
            written, rest = self.operation.body().schemas.get(body.media_type), keys
            parameter = Parameter(WHOLE_BODY, part, written)
        written = self._schema_at(written, rest)
        if not parameter or (rest and written is None):
            yield Misfit(path, "gone", f"the API does not take {dotted(path)}")
        elif shape and not (part == "body" and self._is_file(shape)):
            is_json = part == "body" and body.kind == "json"
            schema = as_sent(self.schemas.read(written), is_json=is_json)
            yield from input_misfits(shape, schema, path, self.schemas)

    def _is_file(self, shape: Shape) -> bool:
        return self.http.body == "text" or shape.has("contentEncoding", "contentMediaType")

    def _answer_misfits(self) -> Iterator[Misfit]:
        tool, http, answer = self.tool, self.http, answer_of(self.operation)
        if not tool.output:
            return
        skipped = {*(pointer(("properties", name)) for name in ADDED_FIELDS), *http.header_sources}
        fit = OutputFit(Outputs(self.schemas), http.sources, skipped, self.secrets)
        yield from fit.misfits(tool.output.shape, answer.json_schema or {})
        for header in http.header_sources.values():
            if header.lower() not in (*answer.headers, "location"):  # documents often omit it
                yield Misfit((header,), "answer gone", f"the answer has no {header} header")
