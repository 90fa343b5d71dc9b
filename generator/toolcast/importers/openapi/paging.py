"""Works out how an operation's list is paged, from the names in its parameters and its answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...schema.values import JsonObject, text
from ...spec.backends.http.placement import usual_part
from ...spec.traits.paginate import DEFAULT_LIMIT, MAX_LIMIT
from ...spec.words import snake
from .loose import number
from .operation import Operation, Parameter, Payload
from .outputs import LIST_FIELD, Outputs, has_id, jmespath_step
from .schemas import Schema

# The names that a parameter may have, for each role that it can play in paging.
_PAGE_SIZE = re.compile(r"(\w+_)?per_?page|page_?(size|len|limit)")
_ROLES = {
    "page": re.compile(r"page(_?(number|num|no|index))?"),
    "offset": re.compile(r"(page_)?offset|skip|start_at"),
    "cursor": re.compile(
        r"(page_|next_|start_)?cursor|(next_)?page_token|(next|continuation|pagination)_token"
    ),
    # These are a cursor only if the answer says what to send.
    "place": re.compile(r"(starting_|start_)?after(_id)?|from|start|marker|page"),
    "size": re.compile(rf"limit|take|size|count|max_(results|items|keys)|{_PAGE_SIZE.pattern}"),
    # OData's `$top` caps the whole result, so a server's next links stop there.
    "cap": re.compile("top"),
}
_BACKWARDS = re.compile(r"ending_before|before_id")
# These names suggest paging too, but do not say how it works.
_UNCLEAR = re.compile(r"before|start_index|token|\w*(page|cursor|offset)\w*")

# These match the path of a field in the answer, in snake_case. The surest sign comes first.
_NEXT_CURSORS = (
    re.compile(r"next_(page_|continuation_)?(cursor|token|marker)$"),
    re.compile(r"(cursors?_(next|after)|end_cursor|(continuation|pagination)_token)$"),
)
_NEXT_URL = re.compile(r"(odata_)?next(_page)?_?(url|uri|link)|links_next(_href)?")
_NEXT = re.compile(r"(^|_)next(_page)?$")
_PREVIOUS = re.compile(r"(^|_)prev(ious)?(_|$)")
_ABOUT_THE_LIST = re.compile(
    r"\w*(total|count|size|limit|offset|page|paging|pagination|meta|metadata|links?|more|next)\w*"
    r"|ok|success|status|errors?|warnings?"
)
_USUAL_LISTS = ("data", "items", "result", "results", "value", "values", "records", "hits")
_COUNTS_FROM_0 = re.compile(
    r"\b(0|zero)[- ](based|indexed)|\b(start|begin)\w* (at|from|with) (0|zero)\b", re.IGNORECASE
)
_MENTIONS_LINK = re.compile(r"\blink\W{0,2} header", re.IGNORECASE)
_FILTERS_A_RANGE = re.compile(r"up to the thousandth .{1,60} only the \w+ from that range")


@dataclass(frozen=True)
class Pages:
    paginate: JsonObject
    """The tool's `paginate`."""
    paging: JsonObject = field(default_factory=dict)
    """The tool's `http.paging`. Empty if the API gives its whole list at once."""
    parameters: list[Parameter] = field(default_factory=list)
    """The parameters that paging takes over, which do not become inputs."""


class _Sent(NamedTuple):
    """A parameter in the query or the body."""

    parameter: Parameter
    words: str
    """Its name in snake_case."""
    schema: Schema
    target: str
    """How `http.paging` names it."""


class _Found(NamedTuple):
    """A field near the top of the answer."""

    words: str
    """Its path in snake_case."""
    path: str
    """Its path as JMESPath."""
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
    usual = usual_part(operation.method)
    sent = [
        _Sent(each, snake(each.name), outputs.read(each.schema), _target(each, usual))
        for each in parameters
        if each.place == "query" or (each.place == "body" and each.name and "." not in each.name)
    ]
    rows = outputs.item(outputs.read(schema.properties[items]) if schema.properties else schema)
    if has_id(schema) and rows.types == ("string",) and items.lower() not in _USUAL_LISTS:
        return None  # a record with its tags: what `page` or `offset` picks is something else
    found = [each for each in _fields(schema, outputs) if not _PREVIOUS.search(each.words)]
    roles = _by_role(sent, found)
    paging = _paging(roles, found) or _after_last_row(roles, found, items, rows)
    if not paging and _has_link_header(operation, sent, answer):
        paging = {"link": "next"}
    paging = paging or _by_header(roles, answer)
    paginate: JsonObject = {"items": items}
    if not paging:
        is_unclear = roles or any(map(_may_page, sent))
        is_list = _only_wraps(schema, items, rows, outputs)
        return Pages(paginate) if is_list and not is_unclear else None
    is_numbered = bool(paging.keys() & {"page", "offset"})
    if size := roles.get("size") or (roles.get("cap") if is_numbered else None):
        paging["size"] = size.target
        paginate |= _page_sizes(size.schema)
        about = " ".join(text(operation.written.get("description")).split())
        if "offset" in paging and _FILTERS_A_RANGE.search(about):
            paging["filters_within"] = 1_000
    used = [target for role, target in paging.items() if role in _ROLES]
    taken_over = [each.parameter for each in sent if each.target in used or _is_spare(each, paging)]
    return Pages(paginate, paging, taken_over)


def _target(parameter: Parameter, usual: str) -> str:
    is_plain = parameter.place == usual and not re.match(r"(query|header|body)\b", parameter.name)
    return parameter.name if is_plain else f"{parameter.place}.{parameter.name}"


def _by_role(sent: list[_Sent], found: list[_Found]) -> dict[str, _Sent]:
    """The first parameter that can play each role."""
    roles: dict[str, _Sent] = {}
    for role, names in _ROLES.items():
        able = [each for each in sent if names.fullmatch(each.words) and _suits(role, each, found)]
        if role == "size" and {"page", "offset"} <= roles.keys():  # each may have a size of its own
            able.sort(key=lambda each: bool(_PAGE_SIZE.fullmatch(each.words)))
        # Beside a name that can only be the page's size, these filter the rows.
        able.sort(key=lambda each: each.words in ("size", "count"))
        if able:
            roles[role] = able[0]
    return roles


def _suits(role: str, sent: _Sent, found: list[_Found]) -> bool:
    parameter, name, schema, _ = sent
    is_retired = schema.keywords.get("deprecated") or "deprecated" in parameter.description.lower()
    if is_retired or "enum" in schema.keywords or _is_date(schema):
        return False
    if role == "cursor":
        return "string" in schema.types
    # A document may call a number a string, where its answer repeats it as a number.
    repeated = [e.schema for e in found if e.words == name or e.words.endswith(f"_{name}")]
    is_number = any({"integer", "number"} & set(each.types) for each in (schema, *repeated))
    return is_number or (role == "place" and "string" in schema.types)


def _paging(roles: dict[str, _Sent], found: list[_Found]) -> JsonObject:
    """How to ask for the next page: by a URL, an offset, a cursor or a page number.

    Beside an offset, a cursor may be one that the API gives only to those who ask for it.
    """
    strings = [each for each in found if each.schema.types == ("string",)]
    cursor = roles.get("cursor")
    if cursor and "offset" not in roles and (path := _next_cursor(cursor, strings)):
        return {"cursor": cursor.target, "next": path}
    if url := next((each.path for each in strings if _NEXT_URL.search(each.words)), None):
        return {"next": url}
    if offset := roles.get("offset"):
        return {"offset": offset.target}
    if page := roles.get("page"):
        return {"page": page.target} | _first_page(page)
    place = cursor or roles.get("place")
    for each in found:
        is_next = _NEXT.search(each.words)
        if is_next and _is_url(each.schema):
            return {"next": each.path}
        if place and each.schema.types == place.schema.types:
            is_its_next = each.words.endswith(f"next_{place.words}")
            if is_next or is_its_next or any(n.search(each.words) for n in _NEXT_CURSORS):
                return {"cursor": place.target, "next": each.path}
    return {}


def _next_cursor(cursor: _Sent, strings: list[_Found]) -> str | None:
    """Where the answer has the next cursor. If it does not show one, the parameter may say."""
    for names in _NEXT_CURSORS:
        if path := next((each.path for each in strings if names.search(each.words)), None):
            return path
    quoted = re.findall(r"`([A-Za-z_][A-Za-z0-9_.]*)`", cursor.parameter.description)
    name = next((each for each in quoted if _NEXT_CURSORS[0].search(snake(each))), None)
    holders = [each for each in quoted if re.search(r"(meta|metadata|paging|pagination)$", each)]
    return ".".join([*holders[:1], name]) if name and (holders or "." in name) else None


def _after_last_row(
    roles: dict[str, _Sent], found: list[_Found], items: str, rows: Schema
) -> JsonObject:
    """The paging of an API that takes the ID of the last row, and says whether there are more."""
    place = roles.get("place")
    more = next((each.path for each in found if each.words == "has_more"), None)
    if not (place and more and "after" in place.words and "id" in rows.properties):
        return {}
    return {"cursor": place.target, "next": f"{more} && {jmespath_step(items)}[-1].id"}


def _first_page(page: _Sent) -> JsonObject:
    """`first`, if the document states it or the number must be sent. Otherwise the API shows it.

    A minimum of 0 states nothing: it is often only that of an unsigned integer.
    """
    default, least = (number(page.schema.keywords.get(each)) for each in ("default", "minimum"))
    if default == 0 or (default is None and _COUNTS_FROM_0.search(page.parameter.description)):
        return {"first": 0}
    if page.parameter.is_required:
        return {"first": 0 if default is None and least == 0 else 1}
    return {}


def _has_link_header(operation: Operation, sent: list[_Sent], answer: Payload) -> bool:
    texts = [text(operation.written.get("description")), *(e.parameter.description for e in sent)]
    return "link" in answer.headers or any(map(_MENTIONS_LINK.search, texts))


def _by_header(roles: dict[str, _Sent], answer: Payload) -> JsonObject:
    """The paging of an API whose answer has the next cursor or URL in a header of its own."""
    for name in answer.headers:
        if "cursor" in roles and _NEXT_CURSORS[0].search(snake(name)):
            return {"cursor": roles["cursor"].target, "next_header": name}
        if _NEXT_URL.search(snake(name)):
            return {"next_header": name}
    return {}


def _is_date(schema: Schema) -> bool:
    return text(schema.keywords.get("format")).startswith("date")


def _is_url(schema: Schema) -> bool:
    says_so = re.search(r"\b(ur[li]|link)\b", text(schema.keywords.get("description")).lower())
    has_format = text(schema.keywords.get("format")).startswith("ur")
    return schema.types == ("string",) and bool(has_format or says_so)


def _may_page(sent: _Sent) -> bool:
    is_named = any(each.fullmatch(sent.words) for each in (_UNCLEAR, *_ROLES.values()))
    is_choice = "enum" in sent.schema.keywords or sent.schema.types == ("boolean",)
    return is_named and not (_is_date(sent.schema) or is_choice)


def _is_spare(sent: _Sent, paging: JsonObject) -> bool:
    """Whether it is an optional second way to pick a page, which would upset the first."""
    ways = [_ROLES["page"], _ROLES["offset"], _ROLES["cursor"], _PAGE_SIZE, _BACKWARDS]
    is_opposite = sent.words == "before" and snake(paging.get("cursor", "")) == "after"
    picks_a_page = is_opposite or any(each.fullmatch(sent.words) for each in ways)
    return picks_a_page and not (sent.parameter.is_required or _is_date(sent.schema))


def _page_sizes(size: Schema) -> JsonObject:
    """The `max` and `default` of `paginate`, where toolcast's own are outside the API's bounds."""
    below = size.keywords.get("exclusiveMaximum", MAX_LIMIT + 1)
    most = max(int(size.keywords.get("maximum", below - 1)), 1)
    least = min(int(size.keywords.get("minimum", 1)), most)
    sizes = {"max": most} if most < MAX_LIMIT else {}
    return sizes | ({"default": least} if least > DEFAULT_LIMIT else {})


def _fields(schema: Schema, outputs: Outputs, depth: int = 3) -> Iterator[_Found]:
    """The fields near the top of an answer, the outermost first."""
    members = outputs.members(schema)
    for name, member in members.items():
        yield _Found(snake(name), jmespath_step(name), member)
    for name, member in members.items():
        # The links of a record beside the list do not lead through the list.
        if depth > 1 and (_ABOUT_THE_LIST.fullmatch(snake(name)) or not has_id(member)):
            for words, path, inner in _fields(member, outputs, depth - 1):
                yield _Found(f"{snake(name)}_{words}", f"{jmespath_step(name)}.{path}", inner)


def _list_field(schema: Schema, outputs: Outputs) -> str | None:
    """The field that holds the list: the only one, or the only one with a usual name or records."""
    if schema.types == ("array",):
        return LIST_FIELD
    if schema.types != ("object",):
        return None
    members = outputs.members(schema)
    lists = [name for name, each in members.items() if name and each.types == ("array",)]
    usual = [name for name in lists if name.lower() in _USUAL_LISTS]
    others = [name for name in lists if not _ABOUT_THE_LIST.fullmatch(snake(name))]
    of_records = [name for name in others if outputs.item(members[name]).types != ("string",)]
    return next((each[0] for each in (lists, usual, of_records) if len(each) == 1), None)


def _only_wraps(schema: Schema, items: str, rows: Schema, outputs: Outputs) -> bool:
    """Whether an answer is a list with a few facts about it, and not a record that has a list."""
    others = [
        outputs.read(written)
        for name, written in schema.properties.items()
        if name != items and not _ABOUT_THE_LIST.fullmatch(snake(name))
    ]
    if has_id(schema):
        return False
    are_few_facts = len(others) <= 2 and not any({"object", "array"} & {*e.types} for e in others)
    return not others or items.lower() in _USUAL_LISTS or (are_few_facts and bool(rows.properties))
