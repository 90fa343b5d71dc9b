"""A list of tools whose names and schemas make hosts drop, cut or rewrite something."""

TEXT = {"type": "string"}
COUNT = {"type": "integer", "minimum": 1, "maximum": 50, "default": 20, "description": "How many."}


def fields(**properties):
    return {"type": "object", "properties": properties}


def tool(name, schema=None, **members):
    return {"name": name, "description": "Does it.", "inputSchema": schema or fields(), **members}


def ref(name, **beside):
    return {"$ref": f"#/$defs/{name}", **beside}


def many(count, field):
    return {f"field_{index}": field for index in range(count)}


def of_size(size):
    """A schema of this many bytes, most of them in characters of two."""
    spare = size - len('{"type":"object","properties":{"a":{"type":"string","description":""}}}')
    return fields(a=TEXT | {"description": "é" * (spare // 2) + "." * (spare % 2)})


NODE = fields(
    name=TEXT | {"description": "Its name."}, kids={"type": "array", "items": ref("node")}
)
ODD = fields(
    untyped={"description": "Anything."},
    booleans=fields(anything=True, nothing=False),
    choice={"enum": ["a", 1, 1.5, None, {"z": 1, "a": "é"}], "description": "One of these."},
    day={"format": "date"},
    level={"minimum": 0},
    fixed={"const": "x", "description": "Always x."},
    inner={"properties": {"a": COUNT}, "required": ["a", "b"]},
    members={"items": COUNT, "minItems": 1, "maxItems": 3},
    bare={"type": "array"},
    pair={"type": "array", "prefixItems": [TEXT, COUNT]},
    counts={"type": "object", "additionalProperties": COUNT},
    free={"type": "object", "additionalProperties": True},
    closed={"type": "object", "additionalProperties": False},
    maybe={"type": ["string", "null"], "description": " Two\r\n\n  lines. ", "maxLength": 3},
    maybe_list={"type": ["null", "array"], "default": {"type": ["string", "null"]}},
    one_type={"type": ["string"]},
    three={"type": ["string", "integer", "number", "null"]},
    optional={"anyOf": [COUNT, {"type": "null"}], "default": None},
    either={"oneOf": [fields(a=COUNT), fields(b=TEXT)], "type": "object"},
    both={"allOf": [{"enum": ["a", "b"]}, TEXT, {"maxLength": 1}]},
    negated={"not": TEXT, "description": "No text."},
    keyed={"type": "object", "patternProperties": {"^x": TEXT}, "description": ""},
    **{"odd name": TEXT, "9lives": TEXT, "$ok": TEXT, "é": TEXT, "": TEXT, "type": TEXT},
)
REFERENCES = fields(
    tree=ref("node", description="The root."),
    narrowed=ref("count", type="integer"),
    name={"$ref": "#/$defs/node/properties/name"},
    again={"$ref": "#/properties/tree"},
    whole={"$ref": "#"},
    spaced=ref("a%20b"),
    old={"$ref": "#/definitions/old"},
) | {
    "$defs": {"node": NODE, "count": COUNT, "unused": TEXT, "a b": TEXT},
    "definitions": {"old": TEXT},
}
WIDE = fields(**many(200, TEXT))

TOOLS = [
    tool("bounded", fields(limit=COUNT) | {"description": "The root.", "title": "T"}),
    tool("odd", ODD),
    tool("odd_result", outputSchema=ODD),
    tool("references", REFERENCES),
    tool("references_in_result", outputSchema=REFERENCES),
    tool("many_references", fields(**many(40, ref("text"))) | {"$defs": {"text": TEXT}}),
    tool("old_tuple", fields(pair={"type": "array", "items": [TEXT, COUNT]})),
    tool("root_union", {"type": "object", "anyOf": [fields(a=TEXT), fields(b=TEXT)]}),
    tool("no_properties", {"type": "object"}),
    tool("own_wait", fields(wait_for_previous=COUNT)),
    tool("just_fits", of_size(5000)),
    tool("just_over", of_size(5001)),
    tool("large_definitions", fields(a=ref("wide"), b=COUNT) | {"$defs": {"wide": WIDE}}),
    tool("large_and_deep", fields(a=fields(b=fields(c=WIDE, d=TEXT)))),
    tool("large_union", fields(a={"anyOf": [WIDE, TEXT]}, b=COUNT)),
    tool("large_and_flat", WIDE),
    tool("large_result", outputSchema=fields(**many(900, COUNT))),
    tool("long_description", description="Ünïcode. " * 600),
    tool("no_full_stop", description="Does it"),
    tool("padded_description", description="\n  Padded.  \n"),
    {"name": "no_description", "inputSchema": fields()},
    tool("for_apps_only", _meta={"ui": {"visibility": ["app"]}}),
    tool("dots.and-dashes/and spaces"),
    tool("_underscored"),
    tool("twin-name"),
    tool("twin_name"),
    tool("twin.name"),
    *(
        tool("long_".ljust(length, "n"), description=f"{length}.")
        for length in (52, 53, 60, 115, 116, 128)
    ),
]
LISTING = {
    "instructions": "  Read this first.\nThen <this> & that. " + "Wörds. " * 400,
    "tools": TOOLS,
}
