import copy
import datetime
import json
import random
from itertools import islice

import jsonschema
import pytest

from tests.support.processes import run, toolcast
from tests.support.specs import from_yaml, spec_of
from toolcast.compat import compare
from toolcast.schema.documents import subschemas
from toolcast.schema.samples import samples
from toolcast.sources import Source
from toolcast.spec import spec_of_listing

TODAY = datetime.date(2030, 1, 1)


def changes(old, new, **more):
    specs = spec_of({"t": from_yaml(old)}), spec_of({"t": from_yaml(new)}, **more)
    return [change for change in compare(*specs, TODAY) if change.blocks]


def deep(leaf):
    return f"{{fields: {{b: {{type: array, items: {{fields: {{c: {leaf}}}}}}}}}}}"


@pytest.mark.parametrize(
    ("wide", "narrow", "field", "words"),
    [
        (
            "{type: string, maxLength: 9}",
            "{type: string, maxLength: 5}",
            "a",
            "maxLength went from",
        ),
        ("{type: string, enum: [x, y]}", "{type: string, enum: [x]}", "a", "the enum"),
        ("{type: number}", "{type: integer}", "a", "type went from"),
        ("{type: [string, 'null']}", "{type: string}", "a", "type went from"),
        ("{type: string}", "{type: string, format: date}", "a", 'format "date" was'),
        ("{type: string, optional: true}", "{type: string}", "a", "now"),
        (deep("{type: integer}"), deep("{type: integer, minimum: 0}"), "a.b[].c", "minimum 0 was"),
    ],
)
def test_inputs_may_only_widen_and_outputs_only_narrow(wide, narrow, field, words):
    for side, old, new in (("input", wide, narrow), ("output", narrow, wide)):
        old, new = (f"{side}: {{a: {each}}}" for each in (old, new))
        (change,) = changes(old, new)
        assert (change.severity, change.field) == ("breaking", field)
        assert words in change.message
        schemas = [
            spec_of({"t": from_yaml(each)}).tools[0].sides[side].schema for each in (old, new)
        ]
        judges = [
            jsonschema.Draft202012Validator(s, format_checker=jsonschema.FormatChecker())
            for s in schemas
        ]
        assert [judge.is_valid(change.witness) for judge in judges] == [
            side == "input",
            side == "output",
        ]
        assert changes(new, old) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "input: {a: {type: integer, exclusiveMinimum: 0}}",
            "input: {a: {type: integer, minimum: 1}}",
        ),
        ("input: {}", "input: {a: {type: string, optional: true}}"),
        (
            "input_schema: {type: object}",
            "input_schema: {type: object, properties: {a: {type: string}}}",
        ),
        ("input_schema: {type: object, properties: {a: {}}}", "input: {a: {optional: true}}"),
        ("output: {a: {type: string}}", "output: {a: {type: string}, b: {type: string}}"),
        ("{}", "output: {a: {type: string}}"),
        ("does: One.", "does: Two."),
        ("effect: write", "{effect: write, idempotency: {key: optional}}"),
    ],
)
def test_safe(old, new):
    assert changes(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        ("input: {a: {optional: true}}", "input: {}", ["input-removed/t/a"]),
        (
            "input_schema: {type: object, properties: {a: {}}}",
            "input_schema: {type: object}",
            ["input-removed/t/a"],
        ),
        ("input: {a: {}}", "input: {b: {}}", ["input-removed/t/a", "input-narrowed/t/b"]),
        ("output: {a: {optional: true}}", "output: {}", ["output-removed/t/a"]),
        ("output: {a: {}}", "output: {}", ["output-removed/t/a"]),
        ("output: {}", "{}", ["output-removed/t"]),
        ("input: {a: {default: 1}}", "input: {a: {default: true}}", ["default-changed/t/a"]),
        ("effect: read", "{effect: write, idempotency: natural}", ["read-only-lost/t"]),
        ("{effect: write, idempotency: natural}", "effect: write", ["idempotence-lost/t"]),
        ("effect: write", "effect: destructive", ["now-destructive/t"]),
        (
            "{effect: write, idempotency: {key: optional}}",
            "effect: write",
            ["input-removed/t/idempotency_key", "key-withdrawn/t"],
        ),
        ("{}", "scopes: [a]", ["scope-added/t"]),
        ("rest: POST /a", "rest: POST /b", ["route-changed/t"]),
    ],
)
def test_breaking(old, new, ids):
    assert [change.id for change in changes(old, new)] == ids
    assert changes(old, new, accept=dict.fromkeys(ids, "Nobody calls it.")) == []


def test_what_cannot_be_proved_is_not_called_safe():
    narrow, wide = (f"input: {{a: {{type: string, pattern: '^[a-{z}]+$'}}}}" for z in "cz")
    assert [change.severity for change in changes(narrow, wide)] == ["unproved"]
    assert [change.severity for change in changes(wide, narrow)] == ["breaking"]


def test_a_narrowing_behind_a_recursive_reference_is_found():
    def tree(most):
        node = (
            f"{{type: object, properties: {{n: {{maximum: {most}}}, next: {{$ref: '#/$defs/n'}}}}}}"
        )
        fields = "properties: {a: {$ref: '#/$defs/n'}}"
        return f"input_schema: {{type: object, {fields}, $defs: {{n: {node}}}}}"

    assert "input-narrowed/t/a.n" in [change.id for change in changes(tree(9), tree(5))]


def raw(a, **more):
    return json.dumps({"input_schema": {"type": "object", "properties": {"a": a}, **more}})


def tree(dialect=None, **fields):
    here = {"$ref": "#/definitions/n"}
    links = {"kids": {"type": "array", "items": here}, "up": {"anyOf": [here, {"type": "null"}]}}
    node = {"type": "object", "properties": links | fields}
    return raw(here, definitions={"n": node}, **({"$schema": dialect} if dialect else {}))


def branch(tag, **fields):
    return {"type": "object", "properties": {"tag": {"const": tag}, **fields}, "required": ["tag"]}


DRAFT_7 = "http://json-schema.org/draft-07/schema#"
ONE, FIVE = branch("x", n={"default": 1}), branch("y", n={"default": 5})


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        (tree(n={"description": "One."}), tree(n={"description": "Two."}), set()),
        (tree(), tree(n={"type": "string"}), set()),
        (tree(DRAFT_7), tree(DRAFT_7, n={"type": "string"}), set()),
        (tree(n={"maximum": 5}), tree(n={"maximum": 9}), set()),
        (tree(DRAFT_7, n={"maximum": 9}), tree(DRAFT_7, n={"maximum": 5}), {"input-narrowed"}),
        (raw({"anyOf": [ONE, FIVE]}), raw({"anyOf": [FIVE, ONE]}), set()),
        (raw({"anyOf": [ONE, FIVE]}), raw({"anyOf": [ONE, branch("y")]}), {"input-removed"}),
        (
            raw({"anyOf": [ONE, FIVE]}),
            raw({"anyOf": [ONE, branch("y", n={"default": 1})]}),
            {"default-changed"},
        ),
        (raw({"type": "string"}), raw({"type": "string", "format": "password"}), set()),
        (
            raw({}, additionalProperties=True),
            raw({}, additionalProperties=False),
            {"input-narrowed"},
        ),
        (
            raw(branch("x") | {"additionalProperties": True}),
            raw(branch("x", n={"type": "string"}) | {"additionalProperties": True}),
            set(),
        ),
    ],
)
def test_recursive_schemas_unions_and_invited_keys(old, new, kinds):
    assert {change.kind for change in changes(old, new)} == kinds


@pytest.mark.parametrize(
    "beside",
    [
        "anyOf: [{properties: {m: {properties: {t: {}}}}}]",
        "if: {required: [k]}, then: {properties: {m: {properties: {t: {}}}}}",
        "allOf: [{properties: {m: {$ref: '#/properties/y'}}}]",
    ],
)
def test_a_narrowing_is_found_where_two_schemas_describe_one_object(beside):
    def version(kind):
        fields = f"m: {{properties: {{b: {{type: {kind}}}}}}}, y: {{properties: {{t: {{}}}}}}"
        return f"input_schema: {{type: object, properties: {{{fields}}}, {beside}}}"

    assert "input-narrowed/t/m.b" in [c.id for c in changes(version("number"), version("integer"))]


def test_no_change_to_a_recursive_schema_that_is_called_safe_refuses_an_old_call():
    chance, safe = random.Random(7), 0
    for _ in range(300):
        start = mutated(json.loads(tree(n={"type": "string"}))["input_schema"], chance)
        schemas = start, mutated(start, chance)
        old, new = (spec_of_listing([{"name": "t", "inputSchema": s}], "", "a") for s in schemas)
        if not (old.invalid or new.invalid or any(c.blocks for c in compare(old, new, TODAY))):
            safe += 1
            before, after = old.tools[0].input.shape, new.tools[0].input.shape
            if {n for _, s in before.walk() for n in s.properties} >= {"a", "kids", "up", "n"}:
                leaves = [{}, {"n": "a"}, {"n": "long"}, {"n": 2}, {"n": None, "up": None}, 1, None]
                wraps = [w for v in leaves for w in (v, {"up": v}, {"kids": [v]}, {"kids": [v, v]})]
                for call in filter(before.accepts, ({"a": value} for value in wraps)):
                    assert after.accepts(call), (schemas, call)
    assert safe > 30


def test_an_acceptance_does_not_excuse_the_next_break():
    accept = {"input-narrowed/t/a": "Nobody sends more."}
    old, new = (spec_of({"t": {"input": {"a": {"maximum": n}}}}, accept=accept) for n in (9, 5))
    assert [change.id for change in compare(old, new, TODAY) if change.blocks] == list(accept)


def test_the_hint_names_the_key_and_not_the_published_name():
    server = {"namespace": "shop"}
    old, new = (spec_of({"t": {"scopes": s}}, server=server) for s in ([], ["a"]))
    assert "as t_v2, and keep t as it was" in compare(old, new, TODAY)[0].hint


@pytest.mark.parametrize(("sunset", "blocks"), [("2030-01-01", False), ("2030-01-02", True)])
def test_a_tool_may_go_at_its_sunset(sunset, blocks):
    old = spec_of({"t": {"deprecated": {"use": "u", "sunset": sunset}}, "u": {}})
    listed = spec_of_listing([tool.published for tool in old.tools], "", "demo")
    for before in (old, listed):
        (change,) = compare(before, spec_of({"u": {}}), TODAY)
        assert (change.kind, change.blocks) == ("tool-removed", blocks)


def test_a_rename_is_named_and_the_hint_is_the_way_out():
    change = compare(spec_of({"t": {}}), spec_of({"u": {}}), TODAY)[0]
    assert (change.kind, "deprecated" in change.hint) == ("tool-renamed", True)


EDITS = [
    *({"maxLength": 3}, {"minLength": 2}, {"maximum": 1}, {"minimum": 2}, {"multipleOf": 2}),
    *({"type": kind} for kind in ("string", "integer", "number", ["string", "null"])),
    *(
        {"pattern": "^a"},
        {"format": "uuid"},
        {"maxItems": 1},
        {"minItems": 1},
        {"uniqueItems": True},
    ),
    *({"additionalProperties": False}, {"maxProperties": 1}, {"not": {"const": "a"}}),
]


def mutated(schema, chance):
    schema = copy.deepcopy(schema)
    node = chance.choice([node for _, node in subschemas(schema)])
    lists = [
        value for key, value in node.items() if key in ("enum", "anyOf", "required") and value[1:]
    ]
    way = chance.random()
    if way < 0.2 and lists:
        chance.choice(lists).pop()
    elif way < 0.4 and node.get("properties"):
        node["required"] = list(
            {*node.get("required", []), chance.choice(list(node["properties"]))}
        )
    elif way < 0.6 and node:
        del node[chance.choice(list(node))]
    else:
        node |= chance.choice(EDITS)
    return schema


def test_no_change_to_a_real_schema_that_is_called_safe_refuses_an_old_call(data):
    chance, verdicts = random.Random(5), []
    tools = [
        t
        for file in sorted((data / "servers").glob("*.json"))
        for t in Source(str(file)).read().tools
    ]
    for tool in chance.choices(tools, k=700):
        schemas = [tool.input.schema, mutated(tool.input.schema, chance)]
        chance.shuffle(schemas)
        old, new = (spec_of_listing([{"name": "t", "inputSchema": s}], "", "a") for s in schemas)
        if old.invalid or new.invalid:
            continue
        before, after = old.tools[0].input.shape, new.tools[0].input.shape
        found = [change for change in compare(old, new, TODAY) if change.blocks]
        verdicts.append(bool(found))
        for witness in (change.witness for change in found if change.witness is not None):
            assert (before.accepts(witness), after.accepts(witness)) == (True, False)
        for arguments in () if found else islice(samples(before), 150):
            if arguments.keys() <= before.properties.keys():
                assert after.accepts(arguments), (tool.name, schemas, arguments)
    assert 100 < sum(verdicts) < len(verdicts) - 100


def test_against_a_git_revision(tmp_path):
    def save(most):
        tools = {"t": {"input": {"a": {"type": "integer", "maximum": most}}}}
        server = {"name": "a", "version": "1"}
        (tmp_path / "tools.yaml").write_text(
            json.dumps({"format": 1, "server": server, "tools": tools}, indent=1)
        )

    def diff(*more, against="main"):
        return toolcast("diff", "tools.yaml", "--against", against, *more, cwd=tmp_path)

    git = ("git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, "init", "-b", "main")
    run(*git, "commit", "--allow-empty", "-m", "Start")
    save(9)
    assert "not in main" in diff().stdout
    run(*git, "add", ".")
    run(*git, "commit", "-m", "Add a spec")
    assert (diff().returncode, diff(against="absent").returncode) == (0, 2)
    save(5)
    shown = diff()
    assert shown.returncode == 1
    assert 'valid before, refused now: {"a":9}' in shown.stdout
    assert "t_v2" in shown.stdout
    assert json.loads(diff("--format", "json").stdout)["changes"][0]["id"] == "input-narrowed/t/a"
    run(*git, "mv", "tools.yaml", "moved.yaml")
    assert toolcast("diff", "moved.yaml", "--against", "main", cwd=tmp_path).returncode == 1


def test_a_pattern_accepts_many_changes_until_main_has_it():
    def spec(most, **more):
        fields = {"a": {"type": "string"}, "b": {"type": "array", "items": {"type": "string"}}}
        fields["a"]["maxLength"] = fields["b"]["items"]["maxLength"] = most
        effect = "read" if most > 1 else "write"
        return spec_of({"t": {"input": fields, "effect": effect}}, **more)

    def blocking(old, new):
        return [change.id for change in compare(old, new, TODAY) if change.blocks]

    accept = {"input-narrowed/*": "Nobody sends more."}
    assert blocking(spec(9), spec(5, accept=accept)) == []
    assert "read-only-lost/t" in blocking(spec(9), spec(1, accept=accept))
    assert blocking(spec(9), spec(1, accept={"*/t/*": "All of it."})) == []
    assert blocking(spec(9), spec(5, accept={"*/b[]": "Only it."})) == ["input-narrowed/t/a"]
    assert len(blocking(spec(5, accept=accept), spec(3, accept=accept))) == 2


def test_a_change_inside_a_map_is_named_and_a_removal_counts_once():
    def listed(kind, *names):
        value = {"type": "object", "properties": {"n": {"type": kind}}}
        row = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
        fields = {"stock": {"type": "object", "additionalProperties": value}, "row": row}
        schema = {"type": "object", "properties": fields}
        return spec_of_listing([{"name": "t", "outputSchema": schema}], "", "a")

    found = compare(listed("integer", "a", "b"), listed("string", "b"), TODAY)
    assert [change.message for change in found if change.blocks] == [
        "the result's row.a is gone",
        'the result\'s stock[].n: type went from "integer" to "string"',
    ]


PAGED = "{effect: read, output: {r: {type: array}}, paginate: {items: r, ttl: %s}}"


@pytest.mark.parametrize(
    ("old", "new", "more", "expected"),
    [
        ("{}", "output: {a: {}}", {}, ("notice", "output-added")),
        (
            "content: {text: {}}",
            "{content: {text: {}}, output: {}}",
            {},
            ("breaking", "output-added"),
        ),
        ("{}", "{}", {"errors": {"NOT_FOUND": {"status": 410}}}, ("notice", "status-changed")),
        ("{}", "{}", {"server": {"name": "other"}}, ("breaking", "server-renamed")),
        (PAGED % "1h", PAGED % "1m", {}, ("breaking", "cursor-shortened")),
    ],
)
def test_changes_that_no_schema_shows_are_reported(old, new, more, expected):
    specs = spec_of({"t": from_yaml(old)}), spec_of({"t": from_yaml(new)}, **more)
    assert [(change.severity, change.kind) for change in compare(*specs, TODAY)] == [expected]


@pytest.mark.parametrize(
    ("old", "new", "witness"),
    [
        ("{type: string, enum: [a]}", "{type: string, enum: [a, b]}", "b"),
        ("{type: integer, minimum: 1}", "{type: integer, minimum: 0}", 0),
        ("{type: array, minItems: 1}", "{type: array}", []),
        ("{type: array, items: {const: 1}}", "{type: array, items: {enum: [1, 2]}}", [2]),
        ("{type: string}", "{type: [string, 'null']}", None),
    ],
)
def test_a_result_that_is_not_an_object_may_not_widen(old, new, witness):
    (change,) = changes(f"output_schema: {old}", f"output_schema: {new}")
    assert (change.severity, change.witness) == ("breaking", witness)


def test_a_tool_may_begin_to_wait_but_not_stop():
    own_field = "{effect: read, input: {timeout_seconds: {type: integer, default: 25, %s}}}"
    waits = spec_of({"t": from_yaml("{effect: read, wait: {}}")})
    returns_at_once = spec_of({"t": from_yaml(own_field % "minimum: 0, maximum: 50")})
    found = compare(returns_at_once, waits, TODAY)
    assert "wait-added" in [change.kind for change in found]
    assert not any(change.blocks for change in found)
    found = compare(waits, returns_at_once, TODAY)
    assert [change.kind for change in found if change.blocks] == ["wait-withdrawn"]
