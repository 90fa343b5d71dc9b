"""Small OpenAPI documents, written as YAML."""

import textwrap

from toolcast.spec.source.document import Document


def parsed(text):
    return Document(textwrap.dedent(text), "").root.value


def document(paths, schemas="{}", version="3.0.3", **more):
    """`paths` and `schemas` are YAML. With no responses, a GET answers 200 and the rest 204."""
    made = {"info": {"title": "Shop API", "version": "1"}, "paths": parsed(paths)}
    for item in made["paths"].values():
        for method, operation in item.items():
            if isinstance(operation, dict):
                status = "200" if method == "get" else "204"
                operation.setdefault("responses", {status: {"description": "Done."}})
    if version == "2.0":
        return {"swagger": version, **made, "definitions": parsed(schemas), **more}
    return {"openapi": version, **made, "components": {"schemas": parsed(schemas)}, **more}


def json_of(schema):
    """A request's body or an answer, in flow style."""
    return f"{{description: It., content: {{application/json: {{schema: {schema}}}}}}}"


def ref(name):
    return f"{{$ref: '#/components/schemas/{name}'}}"
