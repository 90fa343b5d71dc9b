"""Runs the tools that `--search` lists: one that finds tools, and three that call them."""

from ...schema.shape import Shape
from ...schema.validation import RepairPolicy, SchemaError
from ...schema.values import JsonObject, cut, dumps, without_empty
from ...schema.violations import UnreadableError
from ..app.catalogue import Catalogue
from ..contract.names import EFFECTS, GATEWAYS, INCOMPLETE_FIELD, SEARCH_TOOLS
from ..contract.own_tools import OwnTool, effect_of
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.reply import Reply
from ..support import limits
from ..support.errors import Refusal
from ..support.workers import in_thread
from .call import Call

_OUTLINE_CHARS = 200


def unwrapped(
    contract: Contract, name: str, arguments: JsonObject | None
) -> tuple[str, JsonObject | None]:
    """The call that a call of `call_read_tool` or its like stands for.

    Any other call stays as it is. So does one that is wrong, which `run` then refuses.
    """
    gateway = contract.by_name.get(name)
    if not (isinstance(gateway, OwnTool) and gateway.method in GATEWAYS):
        return name, arguments
    sent = contract.without_ignored(gateway, arguments or {})
    policy = RepairPolicy(contract.repair, gateway.read_only)
    try:
        sent = gateway.form.read(sent) if gateway.form else sent
        sent, _ = gateway.input.repair_and_parse(sent, gateway.parse, policy)
    except (SchemaError, UnreadableError):
        return name, arguments
    tool = contract.by_name.get(sent["name"])
    if tool and _may_run(gateway, tool):
        return tool.name, sent.get("arguments")
    return name, arguments


def _may_run(gateway: Tool, tool: Tool) -> bool:
    """The host has judged the call by the gateway's annotations, so the tool may do no more."""
    is_gateway = isinstance(tool, OwnTool) and tool.method in GATEWAYS
    return not is_gateway and EFFECTS.index(effect_of(tool)) <= EFFECTS.index(effect_of(gateway))


async def run(view: Catalogue, call: Call) -> Reply:
    contract = view.contract
    if call.tool.method != SEARCH_TOOLS:
        raise _refusal(view, call.values["name"])
    query = call.values["query"].strip()
    found = await in_thread(view.search, query, call.values["limit"])
    is_named = bool(found) and found[0].name in (query, contract.named(query))
    return Reply.of(dumps(_page(contract, found, keeps_first=is_named)))


def _refusal(view: Catalogue, name: str) -> Refusal:
    if (tool := view.contract.by_name.get(name)) is None:
        return view.unknown_tool(name)
    other = name if tool.method in GATEWAYS else _gateway_for(view.contract, tool)
    message = f"{name} cannot be run through this tool. Nothing was done."
    return Refusal("INVALID_ARGUMENT", message, hint=f"Use {other}.", did_you_mean=other)


def _gateway_for(contract: Contract, tool: Tool) -> str:
    return contract.named(f"call_{effect_of(tool)}_tool")


def _page(contract: Contract, found: list[Tool], *, keeps_first: bool) -> JsonObject:
    """The matches within a page. The worst are given in outline first, and left out last.

    With `keeps_first`, the best is whole whatever its size, or its schema could never be read.
    """
    matches: list[JsonObject] = [
        {
            "name": tool.name,
            "description": tool.description or "",
            "input_schema": tool.input.schema,
            "call_with": _gateway_for(contract, tool),
        }
        for tool in found
    ]
    sizes = [len(dumps(each)) for each in matches]
    outlined: list[str] = []

    def is_over() -> bool:
        return sum(sizes) + len(dumps([_note(outlined, 99), *sizes])) + 50 > limits.PAGE_BYTES

    # One that would fill a page alone is not worth the schemas of all the others.
    order = sorted(range(keeps_first, len(found)), key=lambda n: (sizes[n] < limits.PAGE_BYTES, -n))
    for number in order:
        if is_over():
            matches[number] |= _outline(found[number])
            sizes[number] = len(dumps(matches[number]))
            outlined.append(found[number].name)
    while is_over() and len(matches) > 1:
        sizes.pop()
        outlined.remove(matches.pop()["name"])
    note = _note(outlined, len(found) - len(matches))
    return {"tools": matches} | without_empty({INCOMPLETE_FIELD: note})


def _note(outlined: list[str], left_out: int) -> str:
    outlines = (
        f"To fit a page, {', '.join(sorted(outlined))} came in outline. Before you call one, "
        "search for its exact name to get its whole description and schema."
    )
    others = f"Another {left_out} matches had no room."
    return " ".join([outlines] * bool(outlined) + [others] * bool(left_out))


def _outline(tool: Tool) -> JsonObject:
    """The first line of its description, and the arguments that it cannot do without."""

    def typed(field: Shape | None) -> JsonObject:
        types = sorted(field.types or ()) if field else []
        return {"type": types[0] if len(types) == 1 else types} if types else {}

    root = tool.input.shape
    required = sorted(root.required)
    properties = {name: typed(root.properties.get(name)) for name in required}
    return {
        "description": cut((tool.description or "").partition("\n")[0], _OUTLINE_CHARS),
        "input_schema": {"type": "object", "properties": properties, "required": required},
    }
