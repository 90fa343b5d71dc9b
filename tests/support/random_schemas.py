"""Seeded input schemas of every kind, with values for them."""

import random

NAMES = ["a", "b", "c", "kind"]
ANY = [None, True, 0, 1.5, "", "x", "12", "null", '{"a": 1}', [], [None, "1"], {}, {"a": None}]
LEAVES = [
    ({"type": "string"}, ["", "null", "[1]", "é"]),
    ({"type": "string", "minLength": 2, "pattern": "^(?!x)"}, ["ab", "12"]),
    ({"type": "string", "format": "uri"}, ["https://example.com/"]),
    ({"type": "integer", "exclusiveMinimum": 0, "multipleOf": 2}, [2, 2**40]),
    ({"type": "number", "maximum": 2}, [1, -0.5]),
    ({"type": "boolean"}, [True, False]),
    ({"type": ["string", "integer", "null"]}, ["1", 1, None]),
    ({"type": "null"}, [None]),
    ({"enum": ["a", "", 1, 2.5, None]}, ["a", "", 1, 2.5, None]),
    ({"enum": [[1], {"a": None}]}, [[1], {"a": None}]),
    ({"const": 3}, [3]),
    ({"not": {"type": "string"}}, [1, None, {"a": 1}]),
    ({"type": "object"}, [{}, {"a": None, "set_null": True}]),
    ({"type": "array"}, [[], ANY]),
    ({}, ANY),
    (True, ANY),
]
TREE = {
    "type": "object",
    "properties": {"a": {"type": ["string", "null"]}, "b": {"$ref": "#/$defs/tree"}},
}


class _Maker:
    """Makes a random schema, with a function that makes values which probably fit it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.definitions = {"tree": TREE}

    def any(self, depth):
        kinds = [self.object] * 3 + [self.array, self.map, self.tuple, self.union, self.tagged]
        kinds += [self.nullable, self.reference, self.merged, self.tree]
        return self.random.choice([self.leaf] * 8 + (kinds if depth else []))(depth - 1)

    def leaf(self, _):
        schema, values = self.random.choice(LEAVES)
        return schema, lambda: self.random.choice(values)

    def tree(self, _):
        values = [{}, {"a": None}, {"b": {"a": None, "b": {"a": "x"}}}]
        return {"$ref": "#/$defs/tree"}, lambda: self.random.choice(values)

    def object(self, depth, is_root=False):
        pick = self.random
        fields = {name: self.any(depth) for name in pick.sample(NAMES, pick.randint(1, 3))}
        required = [name for name in fields if pick.random() < 0.4]
        properties = {name: schema for name, (schema, _) in fields.items()}
        for name, (schema, make) in fields.items():
            if schema is not True and pick.random() < 0.3:
                properties[name] = schema | {"default": make()}
        schema = {"type": "object", "properties": properties, "required": required}
        rest = pick.choice([False, False, True, *([] if is_root else [None])])
        schema |= {} if rest is None else {"additionalProperties": rest}
        if pick.random() < 0.15:
            schema["oneOf"] = [{"required": [name]} for name in fields]

        def make_object():
            given = [name for name in fields if name in required or pick.random() < 0.6]
            more = {"z": pick.choice(ANY)} if rest is not False and pick.random() < 0.4 else {}
            return {name: fields[name][1]() for name in given} | more

        return schema, make_object

    def array(self, depth):
        items, make = self.any(depth)
        return {"type": "array", "items": items, "minItems": 2}, lambda: [make(), make()]

    def map(self, depth):
        values, make = self.any(depth)
        return {"type": "object", "additionalProperties": values}, lambda: {"k": make()}

    def tuple(self, depth):
        (first, make_first), (second, make_second) = self.any(depth), self.any(depth)
        schema = {"type": "array", "prefixItems": [first, second], "items": False}
        return schema, lambda: [make_first(), make_second()]

    def union(self, depth, branches=None):
        schemas, makers = zip(*branches or [self.any(depth), self.any(depth)], strict=True)
        keyword = self.random.choice(["anyOf", "oneOf"])
        return {keyword: list(schemas)}, lambda: self.random.choice(makers)()

    def tagged(self, depth):
        def with_tag(tag):
            schema, make = self.object(depth)
            schema["properties"]["tag"] = {"const": tag}
            schema["required"].append("tag")
            return schema, lambda: make() | {"tag": tag}

        return self.union(depth, [with_tag("x"), with_tag("y")])

    def nullable(self, depth):
        return self.union(depth, [self.any(depth), ({"type": "null"}, lambda: None)])

    def reference(self, depth):
        schema, make = self.any(depth)
        name = f"d{len(self.definitions)}"
        self.definitions[name] = schema
        return {"$ref": f"#/$defs/{name}"}, make

    def merged(self, depth):
        (first, make_first), (second, make_second) = self.object(depth), self.object(depth)
        return {"allOf": [first, second]}, lambda: make_first() | make_second()


def random_input(seed):
    """A schema, and a function that makes arguments which probably fit it."""
    maker = _Maker(seed)
    schema, make = maker.object(3, is_root=True)
    return schema | {"$defs": maker.definitions}, make
