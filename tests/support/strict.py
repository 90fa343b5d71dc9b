"""Spells arguments as a model would that reads only the published schema and keeps to it."""

import json
from itertools import islice, product

import jsonschema_rs


def fits(schema, value):
    return jsonschema_rs.Draft202012Validator(_without_nullable(schema)).is_valid(value)


def _without_nullable(schema):
    plain = dict(schema)
    if "properties" in schema:
        plain["properties"] = {k: _without_nullable(v) for k, v in schema["properties"].items()}
    if "items" in schema:
        plain["items"] = _without_nullable(schema["items"])
    if "anyOf" in schema:
        plain["anyOf"] = list(map(_without_nullable, schema["anyOf"]))
    return {"anyOf": [plain, {"type": "null"}]} if schema.get("nullable") else plain


def spellings(schema, value, about="", most=4):
    """The ways to send a value that the schema allows. `about` is what was said further out."""
    found = _spellings(schema, value, about + schema.get("description", ""))
    return list(islice((each for each in found if fits(schema, each)), most))


def _spellings(schema, value, about):
    if value is None and "To make it null" in about:
        yield {"set_null": True}
    elif "anyOf" in schema:
        is_text = "JSON text" in about
        for branch in schema["anyOf"][: 1 if is_text else None]:
            yield from spellings(branch, value, about)
    elif "JSON text" in about:
        yield json.dumps(value)
    elif schema["type"] == "object" and isinstance(value, dict):
        if "set_null" not in schema["properties"]:
            yield from _objects(schema, value)
    elif schema["type"] == "array" and isinstance(value, list):
        items = [spellings(schema["items"], item) for item in value]
        yield from map(list, islice(product(*items), 4))
    else:
        yield value


def _objects(schema, value):
    fields = schema["properties"]
    given = {name: item for name, item in value.items() if name in fields}
    if others := {name: item for name, item in value.items() if name not in fields}:
        if "other_fields" not in fields:
            return
        given["other_fields"] = others
    ways = {}
    for name, field in fields.items():
        if name in given:
            # Where null needs no marker and has no place, it is the default.
            is_default = given[name] is None and name not in schema["required"]
            if (found := spellings(field, given[name])) or not is_default:
                ways[name] = found
        elif name in schema["required"]:
            ways[name] = _not_given(field)
    yield from (dict(zip(ways, each, strict=True)) for each in islice(product(*ways.values()), 4))


def _not_given(field):
    """The default, or else null."""
    if "default" in field:
        return [field["default"]]
    if fits(field, None):
        return [None]
    return ["{}"] if "{} for none" in field.get("description", "") else []
