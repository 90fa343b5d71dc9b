"""One API, and the ways in which its next version may differ."""

import copy

from tests.importers.documents import document, json_of, ref

_PATHS = f"""
    /pets:
      get:
        operationId: listPets
        summary: List the pets
        tags: [pets]
        parameters:
          - {{name: q, in: query, schema: {{type: string, maxLength: 50}}}}
          - {{name: state, in: query, schema: {{type: string, enum: [new, sold]}}}}
          - {{name: page, in: query, schema: {{type: integer}}}}
        responses: {{200: {json_of(f"{{items: {ref('Pet')}}}")}}}
      post:
        operationId: addPet
        summary: Add a pet
        tags: [pets]
        requestBody: {json_of(ref("NewPet"))}
        responses: {{201: {json_of(ref("Pet"))}}}
    /pets/{{id}}:
      parameters: [{{name: id, in: path, required: true, schema: {{type: integer}}}}]
      get:
        operationId: getPet
        summary: Read a pet
        tags: [pets]
        responses: {{200: {json_of(ref("Pet"))}}}
      delete: {{operationId: deletePet, summary: Delete a pet, tags: [pets]}}
    /orders:
      get:
        operationId: listOrders
        summary: List the orders
        tags: [orders]
        responses: {{200: {json_of(f"{{items: {ref('Order')}}}")}}}
"""
_SCHEMAS = f"""
    Pet:
      required: [id]
      properties:
        id: {{type: integer}}
        name: {{type: string}}
        mood: {{type: string, enum: [calm, wild]}}
        owner: {ref("Owner")}
    Owner: {{properties: {{login: {{type: string}}, email: {{type: string}}}}}}
    NewPet:
      required: [name]
      properties:
        name: {{type: string}}
        age: {{type: integer, maximum: 30}}
        home: {{properties: {{city: {{type: string}}}}}}
    Order: {{properties: {{total: {{type: number}}}}}}
"""
GONE = object()
_SHORT = {
    "list": ("paths", "/pets", "get"),
    "q": ("paths", "/pets", "get", "parameters", 0),
    "state": ("paths", "/pets", "get", "parameters", 1),
    "page": ("paths", "/pets", "get", "parameters", 2),
    "add": ("paths", "/pets", "post"),
    "one": ("paths", "/pets/{id}"),
    **{name: ("components", "schemas", name) for name in ("Pet", "Owner", "NewPet", "Order")},
}


def shop(changes=()):
    """`changes` has new values by dotted path. A path may start with a key of `_SHORT`."""
    made = document(_PATHS, _SCHEMAS, servers=[{"url": "https://shop.example/v1"}])
    for path, value in dict(changes).items():
        first, *rest = path.split(".")
        *steps, last = (*_SHORT.get(first, (first,)), *rest)
        holder = made
        for step in steps:
            holder = holder[step]
        if value is GONE:
            del holder[last]
        elif last == "+":
            holder.append(value)
        else:
            holder[last] = copy.deepcopy(value)
    return made


def parameter(name, **more):
    return {"name": name, "in": "query", "schema": {"type": "string"}, **more}


def operation(id, tag="pets"):
    return {"get": {"operationId": id, "tags": [tag], "responses": {"204": {}}}}
