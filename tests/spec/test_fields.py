import pytest

from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.schema.validation import SchemaError
from toolcast.spec import InputError

TYPES = from_yaml("""
base: {fields: {id: {type: integer}, owner: {optional: true, fields: {name: {type: string}}}}}
kind: {const: note}
either: {anyOf: [{type: string}, {type: integer}]}
""")


def tool_with(field):
    fields = {"a": from_yaml(field)}
    return contract_of(spec_of({"t": {"input": fields, "output": fields}}, types=TYPES)).tools[0]


@pytest.mark.parametrize(
    "field",
    [
        "{type: base, fields: {more: {type: string}}}",
        "{allOf: [{type: base}, {fields: {more: {type: string}}}]}",
        "{allOf: [{allOf: [{type: base}, {fields: {more: {type: string}}}]}]}",
        "{allOf: [{type: base}], fields: {more: {type: string}}}",
    ],
)
def test_an_extended_type_has_both_sets_of_fields_and_no_others(field):
    tool, good = tool_with(field), {"id": 1, "more": "x"}
    for check in (tool.parse, tool.output.check):
        check({"a": good})
        for bad in ({"more": "x"}, good | {"hash": 1}, good | {"owner": {"name": "", "hash": 1}}):
            with pytest.raises(SchemaError):
                check({"a": bad})


def test_parts_that_describe_one_nested_object_do_not_refuse_each_others_fields():
    tool = tool_with("{allOf: [{type: base}, {fields: {owner: {fields: {age: {}}}}}]}")
    for check in (tool.parse, tool.output.check):
        check({"a": {"id": 1, "owner": {"name": "", "age": 1}}})
        with pytest.raises(SchemaError):
            check({"a": {"id": 1, "owner": {"name": ""}}})


@pytest.mark.parametrize("name", TYPES)
def test_any_type_can_be_made_nullable(name):
    assert tool_with(f"{{type: [{name}, 'null']}}").parse({"a": None}).a is None


def test_an_attribute_keeps_its_meaning_whatever_the_order():
    fields = {"-A": {"attribute": "after"}, "-a": {}, "名前": {"attribute": "name"}}
    for order in (fields, dict(reversed(fields.items()))):
        tool = contract_of(spec_of({"t": {"input": order}})).tools[0]
        assert vars(tool.parse({"-A": 1, "-a": 2, "名前": 3})) == {"after": 1, "a": 2, "name": 3}
        assert "attribute" not in str(tool.published)


@pytest.mark.parametrize(
    ("tool", "said"),
    [
        ("input: {a: {}, b: {attribute: a}}", "another field has the attribute a"),
        ("input: {a: {fields: {b: {attribute: c}}}}", "would do nothing here"),
        ("output: {a: {attribute: c}}", "would do nothing here"),
    ],
)
def test_an_attribute_that_cannot_hold_is_refused(tool, said):
    with pytest.raises(InputError, match=said):
        spec_of({"t": from_yaml(tool)})


@pytest.mark.parametrize(
    "trait",
    [
        "confirm: 'Delete {a}?'",
        "ask: {why: {message: 'Why {a}?', fields: {reason: {type: string}}}}",
        "rest: 'POST /{a}'",
        "content: {text: {}}",
    ],
)
@pytest.mark.parametrize("fault", ["properties: 3", "properties: {a: 3}", "required: 3"])
def test_a_faulty_raw_schema_is_reported_though_a_trait_reads_it(trait, fault):
    schema = from_yaml("{type: object, properties: {a: {}}}") | from_yaml(fault)
    with pytest.raises(InputError, match="bad-schema"):
        spec_of({"t": from_yaml(trait) | {"input_schema": schema, "output_schema": schema}})


def test_a_question_may_not_quote_an_optional_input_whose_schema_is_true():
    tool = from_yaml(
        "{confirm: 'Delete {a}?', input_schema: {type: object, properties: {a: true}}}"
    )
    with pytest.raises(InputError, match="needs a, which may be absent"):
        spec_of({"t": tool})


@pytest.mark.parametrize(
    "http",
    [
        "request: 'GET /:f/:e/:d/:c/:b/:a'",
        "{request: GET /, fixed: {query: {q: '{f}{e}{d}{c}{b}{a}'}}}",
    ],
)
def test_problems_at_one_place_come_in_the_order_in_which_they_are_written(http):
    tool = {"http": from_yaml(http), "input": {name: {"type": "string"} for name in "abcdef"}}
    with pytest.raises(InputError) as raised:
        spec_of({"t": tool}, upstream={"url": "http://localhost"})
    messages = [each.message for each in raised.value.diagnostics]
    assert len(messages) == 6
    assert messages == sorted(messages, reverse=True)


def test_a_named_type_cannot_be_listed_with_another_type():
    with pytest.raises(InputError, match="only null can be listed beside base"):
        tool_with("{type: [base, string]}")
