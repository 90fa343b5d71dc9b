"""What a profile publishes at an API's limits, and what `--strict` then says."""

import json

import pytest

from tests.support.processes import ROOT, toolcast
from tests.support.specs import spec_of
from toolcast.rules import Subject, run_rules
from toolcast.schema.profiles import PROFILES, form_of, forms_of
from toolcast.schema.violations import UnreadableError

TEXT = {"type": "string"}
EVERY_MODE = [word for name in PROFILES for word in ("--strict", name)]


def closed(**fields):
    return {"type": "object", "properties": fields, "additionalProperties": False}


def problems(mode, *schemas):
    spec = spec_of({f"t{n}": {"input_schema": schema} for n, schema in enumerate(schemas)})
    failures = run_rules(Subject(spec, strict=[mode])).failures
    return [each.message for each in failures if each.rule.id == "strict-mode"]


def test_both_servers_and_a_new_project_pass(tmp_path):
    assert toolcast("init", "notes", cwd=tmp_path).returncode == 0
    for folder in (ROOT, tmp_path / "notes"):
        done = toolcast("lint", *EVERY_MODE, cwd=folder)
        assert done.returncode == 0, done.stdout
        assert "the schemas that --schema-profile anthropic publishes" in done.stdout


@pytest.mark.parametrize("mode", PROFILES)
def test_a_list_is_judged_as_it_is(mode):
    saved = ROOT / "generated" / "agentnet_contract" / "tools.json"
    report = json.loads(toolcast("audit", saved, "--strict", mode, "--format", "json").stdout)
    assert "strict-mode" in {each["rule"] for each in report["findings"]}


@pytest.mark.parametrize(
    ("mode", "schemas", "said"),
    [
        ("anthropic", [closed()] * 21, "the number of tools is 21"),
        ("anthropic", [closed(a=closed(**dict.fromkeys("abcdefg", TEXT)))] * 6, "fields is 48"),
        ("openai", [closed(**{f"a{n}": TEXT for n in range(5001)})], "fields is 5001"),
        ("gemini", [closed(**{"a-b": TEXT})], "the argument name 'a-b'"),
    ],
)
def test_what_no_profile_can_mend_fails(mode, schemas, said):
    [message] = problems(mode, *schemas)
    assert message.startswith(f"even with --schema-profile {mode}, ")
    assert said in message


def test_optional_fields_past_the_total_take_null_instead():
    schemas = [closed(**dict.fromkeys("abcd", TEXT))] * 10
    assert problems("anthropic", *schemas) == []
    forms = forms_of(schemas, PROFILES["anthropic"])
    assert [len(form.schema["required"]) for form in forms] == [4] * 4 + [0] * 6
    assert forms[0].read({"a": "x", "b": None, "c": None, "d": None}) == {"a": "x"}


def test_deep_wide_and_multiplying_schemas_are_mended():
    deep = TEXT
    for _ in range(15):
        deep = closed(a=deep)
    levels = {
        f"d{n}": closed(**{name: {"$ref": f"#/$defs/d{n + 1}"} for name in "abcdefgh"})
        for n in range(8)
    }
    multiplying = {"type": "object", "additionalProperties": True, "$defs": levels | {"d8": TEXT}}
    multiplying["properties"] = {"a": {"$ref": "#/$defs/d0"}}
    many_choices = closed(a={"enum": [f"c{n}" for n in range(1001)]})
    assert problems("openai", deep, multiplying, many_choices) == []
    assert (
        '"c1000"'
        in form_of(many_choices, PROFILES["openai"]).schema["properties"]["a"]["description"]
    )


@pytest.mark.parametrize(
    ("field", "words"),
    [
        (TEXT | {"maxLength": 9}, "At most 9 characters."),
        (TEXT | {"maxLength": 9, "description": "Up to 9 characters."}, "Up to 9 characters."),
        (TEXT | {"pattern": "^(?!a)"}, "Matches `^(?!a)`."),
        ({"type": "array", "items": {"type": "integer", "minimum": 2}}, "Each at least 2."),
        (
            {"type": "object", "additionalProperties": TEXT},
            (
                "Send the object as JSON text. "
                'It must fit `{"additionalProperties":{"type":"string"}}`.'
            ),
        ),
    ],
)
def test_what_is_dropped_is_said_once(field, words):
    published = form_of(closed(a=field), PROFILES["anthropic"]).schema
    assert published["properties"]["a"]["description"] == words


@pytest.mark.parametrize("name", ["agentnet", "marketnow"])
@pytest.mark.parametrize("profile", PROFILES)
def test_a_declared_field_has_said_it_all_already(name, profile):
    tools = json.loads((ROOT / "generated" / f"{name}_contract" / "tools.json").read_text())[
        "tools"
    ]
    for schema in (tool["inputSchema"] for tool in tools):
        for key, field in form_of(schema, PROFILES[profile]).schema["properties"].items():
            words = field["description"].removesuffix(" Send the object as JSON text.")
            assert words == schema["properties"][key]["description"]


def test_other_fields_cannot_overwrite_a_given_one():
    form = form_of(closed(a=TEXT) | {"additionalProperties": True}, PROFILES["openai"])
    assert form.read({"a": "x", "other_fields": '{"b": null}'}) == {"a": "x", "b": None}
    with pytest.raises(UnreadableError):
        form.read({"a": "x", "other_fields": '{"a": "y"}'})
