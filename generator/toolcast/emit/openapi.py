"""`openapi.json`: an OpenAPI 3.1 document for the tools that have a REST route."""

import re
from collections import defaultdict
from urllib.parse import quote

from ..runtime.contract.names import KEY_FIELD
from ..runtime.contract.tool import Route
from ..schema.documents import rebased
from ..schema.values import JsonObject
from ..spec import Spec, ToolSpec
from ..spec.sections.describe import possible_errors

_WITHOUT_BODY = ("GET", "DELETE")
_TEXT = {"type": "string"}
_BLOCKS = {"type": "array", "items": {"type": "object"}, "description": "MCP content blocks."}
_ERROR = {
    "type": "object",
    "required": ["success", "error", "tool", "message", "hint", "retryable"],
    "properties": {
        "success": {"const": False},
        **dict.fromkeys(("error", "tool", "message", "hint"), _TEXT),
        "retryable": {"type": "boolean"},
        "retry_after_ms": {"type": "integer"},
        "violations": {"type": "array", "items": {"type": "object"}},
    },
}


def openapi(spec: Spec) -> JsonObject:
    paths: dict[str, JsonObject] = defaultdict(dict)
    schemas = {"Error": _ERROR}
    for tool in spec.tools:
        if tool.rest:
            operation = _operation(spec, tool, tool.rest, schemas)
            paths[tool.rest.path][tool.rest.method.lower()] = operation
    about = {"description": spec.instructions} if spec.instructions else {}
    return {
        "openapi": "3.1.0",
        "info": {"title": spec.name, "version": spec.version, **about},
        "paths": paths,
        "security": [{"bearer": []}, {}],  # whether tokens are checked is the deployment's choice
        "components": {
            "schemas": schemas,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(spec: Spec, tool: ToolSpec, route: Route, schemas: JsonObject) -> JsonObject:
    """One tool's operation. Its input and output are added to the components in `schemas`."""

    def add_component(suffix: str, schema: JsonObject) -> str:
        name = f"{re.sub(r'[^A-Za-z0-9._-]', '_', tool.name)}_{suffix}"
        schemas[name] = rebased(schema, f"/components/schemas/{name}")
        return name

    shape, places = tool.input.shape, _parameter_places(tool, route)
    name = add_component("input", tool.input.schema)
    operation: JsonObject = {
        "operationId": tool.name,
        "summary": tool.title or tool.name,
        "description": tool.description or "",
        "deprecated": bool(tool.deprecated),
        "parameters": [
            {
                "name": "Idempotency-Key" if place == "header" else field,
                "in": place,
                "required": place == "path" or field in shape.required,
                "schema": _reference(name + shape.properties[field].at),
            }
            for field, place in places.items()
        ],
    }
    if route.method not in _WITHOUT_BODY:
        body = schemas[name]
        body["required"] = [field for field in body.get("required", []) if field not in places]
        content = _content(_reference(name))
        operation["requestBody"] = {"required": bool(body["required"]), "content": content}
    result = _reference(add_component("output", tool.output.schema)) if tool.output else {}
    if tool.content:
        result = {**result, "type": "object", "properties": {"content": _BLOCKS}}
    success = {"description": "The result.", "content": _content(result)}
    operation["responses"] = {"200": success, **_failures(spec, tool)}
    return operation


def _parameter_places(tool: ToolSpec, route: Route) -> dict[str, str]:
    """Where each input goes that is not in the body: the query, the path or a header."""
    in_query = tool.input.shape.properties if route.method in _WITHOUT_BODY else ()
    places = dict.fromkeys(in_query, "query")
    places |= dict.fromkeys(re.findall(r"\{(\w+)\}", route.path), "path")
    if tool.idempotency:
        places[KEY_FIELD] = "header"
    return places


def _failures(spec: Spec, tool: ToolSpec) -> JsonObject:
    by_status: dict[int, list[str]] = defaultdict(list)
    by_status[401].append("The bearer token is missing or not accepted.")
    by_status[413].append("The body is too large.")
    for code in possible_errors(tool):
        by_status[spec.error(code).status].append(f"{code}: {spec.error(code).when}")
    wait = {"description": "Seconds to wait, where waiting helps.", "schema": {"type": "integer"}}
    return {
        str(status): {
            "description": " ".join(reasons),
            "headers": {"Retry-After": wait},
            "content": _content(_reference("Error")),
        }
        for status, reasons in sorted(by_status.items())
    }


def _reference(name: str) -> JsonObject:
    return {"$ref": f"#/components/schemas/{quote(name)}"}


def _content(schema: JsonObject) -> JsonObject:
    return {"application/json": {"schema": schema}}
