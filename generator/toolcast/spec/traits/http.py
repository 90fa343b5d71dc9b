"""`http`: the request to the upstream that takes the place of a handler."""

import copy
from collections.abc import Iterator
from typing import Any, ClassVar

from ...runtime.upstream import Http, Paging
from ...runtime.upstream.operation import Target
from ...runtime.upstream.request import PATH, READS
from ...schema.documents import pointer
from ...schema.values import JsonObject, KeyPath
from ..built import Built
from ..model import ToolSpec
from ..placement import Placement
from ..upstream import check_expression
from .trait import Draft, Trait, Verdict

_PAGING_STYLES = (
    {"page", "first", "size"},
    {"offset", "size"},
    {"cursor", "next", "size"},
    {"link", "size"},
    {"next", "size"},
)
_PAGING_HINT = "Write {page, size}, {offset, size}, {cursor, next, size} or {link: next, size}."


def _text(description: str) -> JsonObject:
    return {"type": "string", "minLength": 1, "description": description}


class Proxied(Trait):
    kinds = ("tool", "resource")
    keys: ClassVar[JsonObject] = {"http": {"$ref": "#/$defs/http"}}
    definitions: ClassVar[JsonObject] = {
        "http": {
            "type": "object",
            "description": "The request to the `upstream` that serves this tool, with no "
            "handler, as in `{request: GET /users}`.",
            "properties": {
                "request": {
                    "type": "string",
                    "pattern": "^(GET|HEAD|POST|PUT|PATCH|DELETE) /",
                    "description": "A method in capitals and a path, such as `GET /users/{name}`. "
                    "`{name}` is an input, and `{+name}` one that may hold slashes.",
                },
                "fixed": {
                    "type": "object",
                    "description": "Values that every call sends, under `query`, `headers` and "
                    "`body`.",
                    "properties": {
                        part: {"type": "object"} for part in ("query", "headers", "body")
                    },
                    "additionalProperties": False,
                },
                "body": {
                    "enum": ["json", "form", "multipart", "text"],
                    "default": "json",
                    "description": "How the body is written, from the inputs and `fixed.body`.",
                },
                "paging": {"$ref": "#/$defs/paging"},
                "errors": {
                    "type": "object",
                    "description": "Statuses from 400 to 599, each with the error that it becomes.",
                    "propertyNames": {"pattern": "^[45][0-9][0-9]$"},
                    "additionalProperties": {"type": "string"},
                },
                "idempotency_header": _text(
                    "The header in which the API takes keys of its own, so that a write whose "
                    "answer was lost can be sent again."
                ),
            },
            "required": ["request"],
            "additionalProperties": False,
        },
        "paging": {
            "type": "object",
            "description": "How the API pages its list. Without it, the whole answer is sliced.",
            "properties": {
                "page": _text("The name of the parameter for the page's number."),
                "first": {
                    "type": "integer",
                    "minimum": 0,
                    "default": 1,
                    "description": "The number of the first page.",
                },
                "offset": _text("The name of the parameter for the number of rows to skip."),
                "cursor": _text("The name of the parameter for the API's own cursor."),
                "next": _text(
                    "JMESPath for an answer's next cursor or, without `cursor`, its next URL."
                ),
                "link": _text("The relation of the next page in the Link header: `next`."),
                "size": _text("The name of the parameter for the page's size, if the API has one."),
            },
            "additionalProperties": False,
        },
    }

    def read(self, draft: Draft) -> None:
        if not (declared := draft.declared.get("http")):
            return
        at, (method, path) = (*draft.at, "http"), declared["request"].split(" ", 1)
        _check_tool(draft, method, path)
        if draft.arguments is None:
            return
        placement, kind = Placement(method, draft.references), declared.get("body", "json")
        fixed = _fixed(draft)
        placement.fixed(fixed, draft.arguments.schema["properties"], (*at, "fixed"))
        paging = _paging(draft, placement) if "paging" in declared else None
        if header := declared.get("idempotency_header"):
            placement.parameter(f"header.{header}", "the key", (*at, "idempotency_header"))
        targets = placement.inputs(draft.arguments, path, kind, draft.at)
        _check_body(draft, method, targets)
        draft.members["http"] = Http(
            method=method,
            path=path,
            inputs=targets,
            styles=placement.styles(draft.arguments, targets, kind),
            fixed=fixed,
            body=kind if placement.uses_body or "body" in declared else None,
            paging=paging,
            errors=_errors(draft),
            idempotency_header=header,
            **_files(draft.arguments, targets, kind),
            **(_sources(draft, draft.result) if draft.result else {}),
        )

    def error_codes(self, tool: ToolSpec) -> Iterator[str]:
        if tool.http:
            yield from ("RATE_LIMITED", "UPSTREAM_REFUSED", "UPSTREAM_BAD_ANSWER")

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if old.http != new.http:
            yield Verdict("notice", "http-changed", "it asks the upstream in another way")


def _report(draft: Draft, key: str, message: str, hint: str) -> None:
    draft.references.document.report((*draft.at, "http", key), "conflict", message, hint)


def _check_tool(draft: Draft, method: str, path: str) -> None:
    declared, keyed = draft.declared, draft.members.get("idempotency")
    if not draft.references.upstream:
        draft.conflict("http", "the spec has no `upstream`", "Add one, with the API's `url`.")
    for raw in {"input_schema", "output_schema"} & declared.keys():
        hint = f"Declare the fields under `{raw.removesuffix('_schema')}`."
        draft.conflict(raw, "a tool with `http` cannot have a raw schema", hint)
    if not PATH.fullmatch(path):
        hint = "A query goes in `fixed` or the inputs. Percent-encode any other character."
        _report(draft, "request", "this is not a plain path", hint)
    if draft.read_only and method not in (*READS, "POST"):
        hint = "Hosts run a read without asking. Set `effect: write` or `effect: destructive`."
        draft.conflict(
            "effect" if "effect" in declared else "http", f"a {method} is not a read", hint
        )
    if keyed and keyed.transactional:
        message = "no transaction covers a request to the upstream"
        draft.conflict("idempotency", message, "Remove `transactional`.")
    if "idempotency_header" in declared["http"] and not keyed:
        hint = "Add `idempotency: {key: required}`."
        _report(draft, "idempotency_header", "the tool has no key to pass on", hint)


def _check_body(draft: Draft, method: str, targets: dict[str, Target]) -> None:
    assert draft.arguments
    kind = draft.declared["http"].get("body")
    whole = [name for name, target in targets.items() if list(target) == ["body"]]
    types = draft.arguments.schema["properties"][whole[0]].get("type") if whole else None
    if kind and method in READS:
        _report(draft, "body", f"a {method} has no body", "Delete it.")
    elif kind == "text" and not whole:
        _report(draft, "body", "a text body is one input", "Give that input `to: body`.")
    elif kind in ("form", "multipart") and whole and types != "object":
        _report(draft, "body", f"{whole[0]} is the whole form, so it is an object", "Use `text`.")


def _fixed(draft: Draft) -> JsonObject:
    """In a query or a header, a version such as 2.10 stays as it is written."""
    fixed = copy.deepcopy(draft.declared["http"].get("fixed", {}))
    for part in fixed.keys() - {"body"}:
        for name in (name for name, value in fixed[part].items() if isinstance(value, float)):
            node = draft.references.document.node((*draft.at, "http", "fixed", part, name))
            fixed[part][name] = node.text
    return dict(fixed)


def _paging(draft: Draft, placement: Placement) -> Paging:
    declared, at = draft.declared["http"]["paging"], (*draft.at, "http", "paging")
    given = declared.keys() - {"size", "first"}
    if "paginate" not in draft.declared:
        _report(draft, "paging", "the tool is not paged", "Add `paginate: {items: FIELD}`.")
    if not any(
        given == keys - {"size", "first"} and declared.keys() <= keys for keys in _PAGING_STYLES
    ):
        _report(draft, "paging", "these keys are not one way of paging", _PAGING_HINT)
    if declared.get("link", "").lower() == "link":
        _report(draft, "paging", "`link` takes a relation, not a header", "Write `link: next`.")
    if "next" in declared:
        check_expression(draft.references.document, declared["next"], (*at, "next"))
    members = dict(declared)
    for key in declared.keys() & {"page", "offset", "cursor", "size"}:
        members[key] = placement.parameter(declared[key], f"paging.{key}", (*at, key))
    if "first" in members:
        members["first"] = int(members["first"])
    return Paging(**members)


def _errors(draft: Draft) -> dict[int, str]:
    declared = draft.declared["http"].get("errors", {})
    for status, code in declared.items():
        draft.references.code(code, (*draft.at, "http", "errors", status))
    draft.members["errors"] = tuple(dict.fromkeys([*draft.members["errors"], *declared.values()]))
    return {int(status): code for status, code in declared.items()}


def _files(arguments: Built, targets: dict[str, Target], kind: str) -> dict[str, Any]:
    """JSON Schema's own words for content say which inputs are files."""
    fields = arguments.schema["properties"] if kind in ("multipart", "text") else {}
    in_body = {n: field for n, field in fields.items() if targets.get(n, [""])[0] == "body"}
    decoded = tuple(n for n, field in in_body.items() if field.get("contentEncoding") == "base64")
    media_types = {
        name: field.get("contentMediaType", "application/octet-stream")
        for name, field in in_body.items()
        if name in decoded or "contentMediaType" in field
    }
    return {"media_types": media_types, "decoded": decoded}


def _sources(draft: Draft, result: Built) -> dict[str, Any]:
    document, paged = draft.references.document, draft.members.get("paginate")
    expressions, headers = result.take("from"), result.take("from_header", top_only=True)
    for place, (expression, at) in expressions.items():
        check_expression(document, expression, at)
        if not _is_field_or_item(place):
            hint = "Put it on a field, or on `items`."
            document.report(at, "misplaced", "`from` would do nothing here", hint, key=True)
    for place, (_, at) in headers.items():
        if place in expressions or (paged and place[1] == paged.items):
            message = "this field comes from the answer's body"
            document.report(at, "conflict", message, "Delete `from_header`.", key=True)
    return {
        "sources": {pointer(place): text for place, (text, _) in expressions.items()},
        "header_sources": {pointer(place): text for place, (text, _) in headers.items()},
    }


def _is_field_or_item(place: KeyPath) -> bool:
    return place[-1] == "items" or place[-2:-1] in (("properties",), ("prefixItems",))
