"""The tools that `job` and `server.search` add, as far as the rest of a spec is concerned."""

from ...runtime.contract.names import CANCEL_JOB, GATEWAYS, GET_JOB, SEARCH_TOOLS
from ...schema.values import JsonObject
from ..source.document import Document


def added_keys(spec: JsonObject, document: Document) -> list[str]:
    """Their keys, which prose may name. A tool of the spec's that has one of them is reported."""
    tools = spec.get("tools", {})
    added: dict[str, str] = {}
    if any("job" in each for each in tools.values()):
        added |= dict.fromkeys((GET_JOB, CANCEL_JOB), "job")
    if spec.get("server", {}).get("search"):
        added |= dict.fromkeys((SEARCH_TOOLS, *GATEWAYS), "server.search")
    for key in (key for key in added if key in tools):
        message = f"`{added[key]}` adds a tool of this name"
        document.report(("tools", key), "conflict", message, "Rename yours.", key=True)
    return list(added)
