"""`http`: a request to the upstream, which serves a tool in place of a handler."""

import copy

from ....runtime.backends.http.api import apis_among
from ....runtime.backends.http.operation import Target
from ....runtime.backends.http.request import PATH, READS
from ....runtime.upstream import Http, Paging
from ....schema.values import JsonObject
from ...expressions import check_expression
from ...findings import Check, Server
from ...traits.keys import choice, closed, integer, map_of, ref, text, typed
from ...traits.projected import sources_of
from ...traits.trait import BackendTrait, Draft, Verdict
from ..reading import read_errors
from . import auth_keys, poll
from .body import body_members
from .placement import Placement

# The keys of each way of paging. Any of them may have `size` too.
_PAGING_STYLES = (
    *({"page"}, {"page", "first"}, {"offset"}, {"offset", "filters_within"}),
    *({"cursor", "next"}, {"next"}, {"cursor", "next_header"}, {"next_header"}, {"link"}),
)
_PAGING_HINT = "Write {page, size}, {offset, size}, {cursor, next, size} or {link: next, size}."
_ONE_LINE = typed("string", pattern="^[^\\x00-\\x1f\\x7f]+$")
_KEYS = {
    "upstream": text("Which of the `upstreams` it goes to, if several are APIs."),
    "request": typed(
        "string",
        "A method in capitals and a path, such as `GET /users/{name}`. `{name}` is an input, and "
        "`{+name}` one that may hold slashes.",
        pattern="^(GET|HEAD|POST|PUT|PATCH|DELETE) /",
    ),
    "fixed": closed(
        "Values that every call sends, under `query`, `headers` and `body`.",
        {part: typed("object") for part in ("query", "headers", "body")},
    ),
    "body": choice(
        "How the body is written, from the inputs and `fixed.body`.",
        ["json", "form", "multipart", "text"],
        default="json",
    ),
    "parts": map_of(
        "For a multipart body: a field's media `type`, and a file's `filename`, by the "
        "field's name.",
        closed(None, {"type": _ONE_LINE, "filename": _ONE_LINE}),
    ),
    "paging": ref("paging"),
    "poll": ref("poll"),
    "errors": map_of(
        "Statuses from 400 to 599, each with the error that it becomes.",
        typed("string"),
        propertyNames={"pattern": "^[45][0-9][0-9]$"},
    ),
    "idempotency_header": text(
        "The header in which the API takes keys of its own, so that a write whose answer was lost "
        "can be sent again."
    ),
}
_PAGING_KEYS = {
    "page": text("The name of the parameter for the page's number."),
    "first": integer(
        "The number of the first page, where the API does not show it.", minimum=0, default=1
    ),
    "offset": text("The name of the parameter for the number of rows to skip."),
    "filters_within": integer(
        "For an API that filters after it takes the range at `offset`: how many rows it looks at "
        "in all."
    ),
    "cursor": text("The name of the parameter for the API's own cursor."),
    "next": text("JMESPath for an answer's next cursor or, without `cursor`, its next URL."),
    "next_header": text("Like `next`, where a header of the answer holds it."),
    "link": text("The relation of the next page in the Link header: `next`."),
    "size": text("The name of the parameter for the page's size, if the API has one."),
}


class Proxied(BackendTrait):
    runtime_module = "toolcast.runtime.upstream"
    is_open_world = True
    picks_fields = True
    kinds = ("tool", "resource")
    keys = {"http": ref("http")}
    definitions = {
        "http": closed(
            "The request to the `upstream` that serves this tool, with no handler, as in "
            "`{request: GET /users}`.",
            _KEYS,
            required=["request"],
        ),
        "paging": closed(
            "How the API pages its list. Without it, the whole answer is sliced.", _PAGING_KEYS
        ),
        "poll": poll.DEFINITION,
        **auth_keys.DEFINITIONS,
    }
    codes = ("RATE_LIMITED", "UPSTREAM_REFUSED", "UPSTREAM_BAD_ANSWER")
    on_change = Verdict("notice", "http-changed", "it asks the upstream in another way")

    def read(self, draft: Draft) -> None:
        if not (declared := draft.declared.get("http")):
            return
        at = (*draft.at, "http")
        method, path = declared["request"].split(" ", 1)
        apis = apis_among(draft.context.upstreams)
        upstream = draft.upstream_among(apis, "the API's `url`")
        _check_tool(draft, method, path)
        if draft.arguments is None:  # a raw schema, which has just been reported
            return
        placement = Placement(method, apis.get(upstream), draft.context)
        body_kind = declared.get("body", "json")
        fixed = _fixed(draft)
        placement.claim_fixed(fixed, draft.arguments.schema["properties"], (*at, "fixed"))
        paging = _paging(draft, placement) if "paging" in declared else None
        if header := declared.get("idempotency_header"):
            placement.claim_parameter(f"header.{header}", "the key", (*at, "idempotency_header"))
        targets = placement.claim_inputs(draft.arguments, path, body_kind, draft.at)
        _check_body(draft, method, targets)
        styles = placement.styles(draft.arguments, targets, body_kind)
        draft.members["http"] = Http(
            upstream=upstream,
            method=method,
            path=path,
            inputs=targets,
            styles=styles,
            taken=placement.taken(styles, targets),
            fixed=fixed,
            body=body_kind if placement.uses_body or "body" in declared else None,
            paging=paging,
            poll=poll.read(draft) if "poll" in declared else None,
            errors={int(status): code for status, code in read_errors(draft, "http").items()},
            idempotency_header=header,
            **body_members(draft, draft.arguments, targets, placement.asides),
            **(sources_of(draft, draft.result) if draft.result else {}),
        )

    def checks(self, server: Server) -> list[Check]:
        from .verify import api_checks

        return api_checks(server)


def _http_conflict(draft: Draft, key: str, message: str, hint: str) -> None:
    draft.report(("http", key), "conflict", message, hint)


def _check_tool(draft: Draft, method: str, path: str) -> None:
    """Check that the tool's other keys go with `http`."""
    declared, idempotency = draft.declared, draft.members.get("idempotency")
    for raw in {"input_schema", "output_schema"} & declared.keys():
        hint = f"Declare the fields under `{raw.removesuffix('_schema')}`."
        draft.conflict(raw, "a tool with `http` cannot have a raw schema", hint)
    if not PATH.fullmatch(path):
        hint = "A query goes in `fixed` or the inputs. Percent-encode any other character."
        _http_conflict(draft, "request", "this is not a plain path", hint)
    if draft.read_only and method not in (*READS, "POST"):
        hint = "Hosts run a read without asking. Set `effect: write` or `effect: destructive`."
        key = "effect" if "effect" in declared else "http"
        draft.conflict(key, f"a {method} is not a read", hint)
    if "idempotency_header" in declared["http"] and not idempotency:
        hint = "Add `idempotency: {key: required}`."
        _http_conflict(draft, "idempotency_header", "the tool has no key to pass on", hint)


def _check_body(draft: Draft, method: str, targets: dict[str, Target]) -> None:
    body_kind = draft.declared["http"].get("body")
    whole_body = next((name for name, target in targets.items() if list(target) == ["body"]), None)
    if body_kind and method == "HEAD":
        _http_conflict(draft, "body", f"a {method} has no body", "Delete it.")
    elif whole_body is None:
        if body_kind == "text":
            _http_conflict(draft, "body", "a text body is one input", "Give that input `to: body`.")
    elif body_kind in ("form", "multipart"):
        schema = draft.input_schema["properties"][whole_body]
        if schema.get("type") != "object":
            message = f"{whole_body} is the whole form, so it is an object"
            _http_conflict(draft, "body", message, "Use `text`.")


def _fixed(draft: Draft) -> JsonObject:
    """`http.fixed`. In a query or a header, a version such as 2.10 does not become 2.1."""
    fixed: JsonObject = copy.deepcopy(draft.declared["http"].get("fixed", {}))
    if "body" in fixed:
        draft.context.document.check_exact((*draft.at, "http", "fixed", "body"))
    for part in ("query", "headers"):
        for name, value in fixed.get(part, {}).items():
            if isinstance(value, float):
                node = draft.context.document.node((*draft.at, "http", "fixed", part, name))
                fixed[part][name] = node.text
    return fixed


def _paging(draft: Draft, placement: Placement) -> Paging:
    declared, at = draft.declared["http"]["paging"], (*draft.at, "http", "paging")
    if "paginate" not in draft.declared:
        _http_conflict(draft, "paging", "the tool is not paged", "Add `paginate: {items: FIELD}`.")
    if declared.keys() - {"size"} not in _PAGING_STYLES:
        _http_conflict(draft, "paging", "these keys are not one way of paging", _PAGING_HINT)
    if declared.get("link", "").lower() == "link":
        message = "`link` takes a relation, not a header"
        _http_conflict(draft, "paging", message, "Write `link: next`.")
    if "next" in declared:
        check_expression(draft.context.document, declared["next"], (*at, "next"))
    members = dict(declared)
    for key in declared:
        if key in ("page", "offset", "cursor", "size"):
            members[key] = placement.claim_parameter(declared[key], f"paging.{key}", (*at, key))
        elif key in ("first", "filters_within"):
            members[key] = int(declared[key])
    if "filters_within" in declared and "size" not in declared:
        _http_conflict(draft, "paging", "`filters_within` needs the range's size", "Add `size`.")
    return Paging(**members)
