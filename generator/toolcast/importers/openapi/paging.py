"""Works out how an operation's list is paged, from the names in its parameters and its answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...schema.values import JsonObject
from ...spec.traits.paginate import DEFAULT_LIMIT, MAX_LIMIT
from .loose import number, text
from .names import snake
from .operation import Operation, Parameter, Payload
from .outputs import LIST_FIELD, Outputs, has_id, jmespath_step
from .schemas import Schema

# The names that a query parameter may have, for each role that it can play in paging.
_ROLES = {
    "page": re.compile(r"page(_?(number|num|no|index))?"),
    "offset": re.compile(r"(page_)?offset|skip"),
    "cursor": re.compile(
        r"(page_|next_|start_)?cursor|(next_)?page_token|(next|continuation|pagination)_token"
    ),
    "size": re.compile(
        r"(page_)?(limit|size)|(\w+_)?per_?page|pagesize|count|top|max_(results|items)"
    ),
}
# These names suggest paging too, but do not say how it works.
_UNCLEAR = re.compile(
    r"after|before|from|start(_at|_index)?|starting_after|marker|\w*(page|cursor|offset)\w*"
)
_NEXT_CURSOR = re.compile(r"next_(page_)?(cursor|token)|(continuation|pagination)_token")
_NEXT_URL = re.compile(r"(odata_)?next(_page)?_?(url|uri|link)|links_next(_href)?")
_USUAL_LISTS = ("data", "items", "results", "value", "values", "records")
_COUNTS_FROM_0 = re.compile(
    r"\b(0|zero)[- ](based|indexed)|\b(start|begin)\w* (at|from|with) (0|zero)\b", re.IGNORECASE
)
_MENTIONS_LINK = re.compile(r"\blink\W{0,2} header", re.IGNORECASE)


@dataclass(frozen=True)
class Pages:
    paginate: JsonObject
    """The tool's `paginate`."""
    paging: JsonObject = field(default_factory=dict)
    """The tool's `http.paging`. Empty if the API gives its whole list at once."""
    parameters: list[Parameter] = field(default_factory=list)
    """The parameters that paging takes over, which do not become inputs."""


class _Query(NamedTuple):
    parameter: Parameter
    schema: Schema


def pages_of(
    operation: Operation,
    parameters: list[Parameter],
    answer: Payload,
    schema: Schema,
    outputs: Outputs,
) -> Pages | None:
    """None if the answer, whose schema is `schema`, is no list, or its paging is not clear."""
    if (items := _list_field(schema, outputs)) is None:
        return None
    query = [
        _Query(each, outputs.read(each.schema)) for each in parameters if each.place == "query"
    ]
    roles = _by_role(query)
    paging = _paging(roles, schema, outputs)
    if not paging and _has_link_header(operation, query, answer):
        paging = {"link": "next"}
    paginate: JsonObject = {"items": items}
    if not paging:
        is_unclear = roles or any(map(_may_page, query))
        return None if is_unclear or has_id(schema) else Pages(paginate)
    if size := roles.get("size"):
        paging["size"] = size.parameter.name
        paginate |= _page_sizes(size.schema)
    taken_over = [each for each, _ in query if each.name in paging.values() or _is_spare(each)]
    return Pages(paginate, paging, taken_over)


def _by_role(query: list[_Query]) -> dict[str, _Query]:
    """The first parameter that can play each role."""
    roles: dict[str, _Query] = {}
    for role, names in _ROLES.items():
        for each in query:
            if names.fullmatch(snake(each.parameter.name)) and _suits(role, *each):
                roles.setdefault(role, each)
    return roles


def _has_link_header(operation: Operation, query: list[_Query], answer: Payload) -> bool:
    texts = [text(operation.written.get("description")), *(each.description for each, _ in query)]
    return "link" in answer.headers or any(map(_MENTIONS_LINK.search, texts))


def _may_page(query: _Query) -> bool:
    is_date = text(query.schema.keywords.get("format")).startswith("date")
    return bool(_UNCLEAR.fullmatch(snake(query.parameter.name))) and not is_date


def _is_spare(parameter: Parameter) -> bool:
    """Whether it is an optional second way to pick a page, which would upset the first."""
    name = snake(parameter.name)
    picks_a_page = any(_ROLES[role].fullmatch(name) for role in ("page", "offset", "cursor"))
    return picks_a_page and not parameter.is_required


def _page_sizes(size: Schema) -> JsonObject:
    """The `max` and `default` of `paginate`, where toolcast's own are outside the API's bounds."""
    most = max(int(size.keywords.get("maximum", MAX_LIMIT)), 1)
    least = min(int(size.keywords.get("minimum", 1)), most)
    sizes = {}
    if most < MAX_LIMIT:
        sizes["max"] = most
    if least > DEFAULT_LIMIT:
        sizes["default"] = least
    return sizes


def _suits(role: str, parameter: Parameter, schema: Schema) -> bool:
    is_retired = schema.keywords.get("deprecated") or "deprecated" in parameter.description.lower()
    kinds = {"string"} if role == "cursor" else {"integer", "number"}
    return not is_retired and "enum" not in schema.keywords and bool(kinds & set(schema.types))


def _paging(roles: dict[str, _Query], schema: Schema, outputs: Outputs) -> JsonObject:
    """How to ask for the next page: by a cursor, a URL, a page number or an offset."""
    strings = list(_strings(schema, outputs))
    cursor = next((path for name, path in strings if _NEXT_CURSOR.search(name)), None)
    if "cursor" in roles and cursor:
        return {"cursor": roles["cursor"].parameter.name, "next": cursor}
    if url := next((path for name, path in strings if _NEXT_URL.search(name)), None):
        return {"next": url}
    if page := roles.get("page"):
        return {"page": page.parameter.name} | ({"first": 0} if _counts_from_0(page) else {})
    return {"offset": roles["offset"].parameter.name} if "offset" in roles else {}


def _counts_from_0(page: _Query) -> bool:
    for keyword in ("default", "minimum"):
        if (first := number(page.schema.keywords.get(keyword))) in (0, 1):
            return first == 0
    return bool(_COUNTS_FROM_0.search(page.parameter.description))


def _strings(schema: Schema, outputs: Outputs, depth: int = 3) -> Iterator[tuple[str, str]]:
    """For each string field near the top of an answer, its path in snake_case and as JMESPath."""
    if not depth:
        return
    for name, written in schema.properties.items():
        member = outputs.read(written)
        if member.types == ("string",):
            yield snake(name), jmespath_step(name)
        for words, path in _strings(member, outputs, depth - 1):
            yield f"{snake(name)}_{words}", f"{jmespath_step(name)}.{path}"


def _list_field(schema: Schema, outputs: Outputs) -> str | None:
    """The field that holds the list: the only list, or else the only one with a usual name."""
    if schema.types == ("array",):
        return LIST_FIELD
    members = {name: outputs.read(each) for name, each in schema.properties.items()}
    lists = [name for name, each in members.items() if name and each.types == ("array",)]
    if len(lists) > 1:
        lists = [name for name in lists if name.lower() in _USUAL_LISTS]
    return lists[0] if len(lists) == 1 else None
