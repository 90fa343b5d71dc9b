"""Telling from an operation's parameters and answer how its list is paged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...schema.values import JsonObject
from ...spec.traits.paginate import DEFAULT_LIMIT, MAX_LIMIT
from .loose import number, text
from .names import snake
from .operation import Operation, Parameter, Payload
from .outputs import ROWS, Outputs, has_id, step_to
from .schemas import Schema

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
# These move through a list in a way that a document does not spell out.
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
    paging: JsonObject = field(default_factory=dict)
    """Empty where the API gives its whole list at once."""
    parameters: list[Parameter] = field(default_factory=list)
    """Those that are no longer inputs."""


def pages_of(
    operation: Operation,
    parameters: list[Parameter],
    answer: Payload,
    schema: Schema,
    outputs: Outputs,
) -> Pages | None:
    if (rows := _list_field(schema, outputs)) is None:
        return None
    query = [(each, outputs.read(each.schema)) for each in parameters if each.place == "query"]
    found = {
        role: pair
        for role, names in _ROLES.items()
        for pair in reversed(query)
        if names.fullmatch(snake(pair[0].name)) and _suits(role, *pair)
    }
    paging = _way(found, schema, outputs)
    words = [text(operation.written.get("description")), *(each.description for each, _ in query)]
    if not paging and ("link" in answer.headers or any(map(_MENTIONS_LINK.search, words))):
        paging = {"link": "next"}
    if not paging:
        is_unclear = found or any(
            _UNCLEAR.fullmatch(snake(each.name))
            and not text(own.keywords.get("format")).startswith("date")
            for each, own in query
        )
        return None if is_unclear or has_id(schema) else Pages({"items": rows})
    paginate: JsonObject = {"items": rows}
    if "size" in found:
        size, bounds = found["size"][0], found["size"][1].keywords
        paging["size"] = size.name
        most = max(int(bounds.get("maximum", MAX_LIMIT)), 1)
        paginate |= {"max": most} if most < MAX_LIMIT else {}
        least = min(int(bounds.get("minimum", 1)), most)
        paginate |= {"default": least} if least > DEFAULT_LIMIT else {}
    steering = [
        each
        for each, _ in query
        if each.name in paging.values()
        or (
            not each.is_required
            and any(
                names.fullmatch(snake(each.name))
                for role, names in _ROLES.items()
                if role != "size"
            )
        )
    ]
    return Pages(paginate, paging, steering)


def _suits(role: str, parameter: Parameter, schema: Schema) -> bool:
    is_retired = schema.keywords.get("deprecated") or "deprecated" in parameter.description.lower()
    kinds = {"string"} if role == "cursor" else {"integer", "number"}
    return not is_retired and "enum" not in schema.keywords and bool(kinds & set(schema.types))


def _way(
    found: dict[str, tuple[Parameter, Schema]], schema: Schema, outputs: Outputs
) -> JsonObject:
    texts = list(_texts(schema, outputs))
    cursor = next((path for name, path in texts if _NEXT_CURSOR.search(name)), None)
    if "cursor" in found and cursor:
        return {"cursor": found["cursor"][0].name, "next": cursor}
    if url := next((path for name, path in texts if _NEXT_URL.search(name)), None):
        return {"next": url}
    if "page" in found:
        page, keywords = found["page"][0], found["page"][1].keywords
        starts = [number(keywords.get(keyword)) for keyword in ("default", "minimum")]
        first = next(
            (n for n in starts if n in (0, 1)), not _COUNTS_FROM_0.search(page.description)
        )
        return {"page": page.name} | ({} if first else {"first": 0})
    return {"offset": found["offset"][0].name} if "offset" in found else {}


def _texts(schema: Schema, outputs: Outputs, depth: int = 3) -> Iterator[tuple[str, str]]:
    """For each string in an answer's envelope, its path in words and as JMESPath."""
    for name, written in schema.properties.items() if depth else ():
        member = outputs.read(written)
        if member.types == ("string",):
            yield snake(name), step_to(name)
        for words, path in _texts(member, outputs, depth - 1):
            yield f"{snake(name)}_{words}", f"{step_to(name)}.{path}"


def _list_field(schema: Schema, outputs: Outputs) -> str | None:
    if schema.types == ("array",):
        return ROWS
    members = {name: outputs.read(each) for name, each in schema.properties.items()}
    lists = [name for name, each in members.items() if name and each.types == ("array",)]
    usual = [name for name in lists if name.lower() in _USUAL_LISTS]
    return next((each[0] for each in (lists, usual) if len(each) == 1), None)
