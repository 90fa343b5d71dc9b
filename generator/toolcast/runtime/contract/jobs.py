"""A tool's `job`, and the answer that such a tool gives in place of its bare result."""

from dataclasses import dataclass

from ...schema.documents import rebased
from ...schema.values import JsonObject, without


@dataclass(frozen=True, kw_only=True)
class Job:
    """`wait` is the seconds for which a call waits for the end, and `ttl` those of its result."""

    wait: float = 25
    ttl: float = 3_600


def answer_schema(result: JsonObject | None) -> JsonObject:
    """The schema of an answer about a job, given that of its result."""
    properties: JsonObject = {
        "job_id": {"type": "string", "description": "Names the job in later calls."},
        "status": {
            "type": "string",
            "enum": ["working", "done", "cancelled"],
            "description": "Only `done` has a result.",
        },
        "message": {"type": "string", "description": "How far it has come, or how it ended."},
        "hint": {"type": "string", "description": "What to do next."},
    }
    about = {"description": "What the tool gives, once the job is done."}
    properties["result"] = about | without(rebased(result or {}, "/properties/result"), "$schema")
    dialect = {"$schema": result["$schema"]} if result and "$schema" in result else {}
    return dialect | {"type": "object", "properties": properties, "required": ["job_id", "status"]}
