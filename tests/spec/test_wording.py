"""Constraints in words: what is added to a description, and what is not said twice."""

import pytest

from toolcast.schema.wording import unsaid, with_words

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def words(field):
    schema = with_words({"type": "object", "properties": {"x": field}})
    assert with_words(schema) == schema
    return schema["properties"]["x"].get("description")


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (WHOLE | {"minimum": 1, "maximum": 50, "default": 20}, "1 to 50; default 20."),
        (WHOLE | {"minimum": -5, "maximum": -1}, "-5 to -1."),
        (WHOLE | {"maximum": 2**63 - 1}, "At most 9223372036854775807."),
        ({"minimum": 0.5, "maximum": 1e21}, "0.5 to 1e+21."),
        ({"exclusiveMinimum": 0, "multipleOf": 0.01}, "More than 0; a multiple of 0.01."),
        ({"minimum": 0, "exclusiveMaximum": 1}, "At least 0; less than 1."),
        (TEXT | {"minLength": 1}, "At least 1 character."),
        (TEXT | {"minLength": 0, "maxLength": 9}, "At most 9 characters."),
        (TEXT | {"minLength": 2, "maxLength": 2}, "Exactly 2 characters."),
        (TEXT | {"format": "date-time", "default": ""}, 'Format date-time; default "".'),
        (TEXT | {"pattern": "^n\\d$", "examples": ["n1"]}, 'Matches `^n\\d$`; such as "n1".'),
        (TEXT | {"pattern": "a", "description": "A name"}, "A name. Matches `a`."),
        (TEXT | {"const": "v1", "description": "- a\n- b\n"}, '- a\n- b\nAlways "v1".'),
        ({"not": {"const": "root"}}, '`not` is {"const":"root"}.'),
        (
            {"maxItems": 5, "uniqueItems": True, "items": {"maxLength": 5, "pattern": "^a"}},
            "At most 5 items; no repeats; each at most 5 characters and matches `^a`.",
        ),
        (
            {"maxProperties": 3, "additionalProperties": {"minimum": 1}},
            "At most 3 keys; each value at least 1.",
        ),
        ({"anyOf": [WHOLE | {"minimum": 1}, {"type": "null"}]}, "At least 1."),
        (
            {"anyOf": [WHOLE | {"minimum": 1}, TEXT | {"format": "date"}, {"type": "boolean"}]},
            "Integer (at least 1) or string (format date) or boolean.",
        ),
        (
            {"properties": {"a": {}}, "additionalProperties": {"minimum": 1}},
            "Each other value at least 1.",
        ),
        ({"type": ["integer", "null"], "format": "int64", "exclusiveMinimum": False}, None),
        (WHOLE | {"format": "int32", "default": None, "uniqueItems": False}, None),
    ],
)
def test_each_constraint_is_said(field, expected):
    assert words(field) == expected


@pytest.mark.parametrize(
    ("description", "field"),
    [
        ("Rows per page (min 1, max 100).", {"minimum": 1, "maximum": 100}),
        ("Between 0 and 1.", {"minimum": 0, "maximum": 1}),
        ("Stars, 1-5.", {"minimum": 1, "maximum": 5}),
        ("Up to 2,000 characters.", {"maxLength": 2000}),
        ("Max length: 80.", {"maxLength": 80}),
        ("A non-empty list.", {"minItems": 1}),
        ("Defaults to 'open'.", {"default": "open"}),
        ("open (the default) or closed.", {"default": "open"}),
        ("False by default.", {"default": False}),
        ("The day, as YYYY-MM-DD.", {"format": "date"}),
        ("It must match ^[a-z]+$.", {"pattern": "^[a-z]+$"}),
    ],
)
def test_what_the_author_has_said_is_not_repeated(description, field):
    assert words(field | {"description": description}) == description


@pytest.mark.parametrize(
    ("description", "keyword", "value"),
    [
        ("At most 500.", "maximum", 50),
        ("At most 5.5.", "maximum", 5),
        ("At most 50%.", "maximum", 50),
        ("Defaults to 50.", "maximum", 50),
        ("At most 50.", "minimum", 50),
        ("At most 50.", "default", 50),
        ("No more than 5.", "exclusiveMinimum", 5),
        ("At most 10 words.", "maxLength", 10),
        ("At most 10 characters.", "maxItems", 10),
        ("The query. Up to 100 results come back.", "maxLength", 100),
        ("Scores, each at most 5.", "maxItems", 5),
        ("If non-empty, it filters the rows.", "minLength", 1),
        ("Such as 2024-01-31.", "maximum", 1),
        ("Pages 1 to 100 are cached.", "maximum", 100),
        ("-1 to 5.", "minimum", 1),
        ("Defaults to 200.", "default", 20),
        ("Defaults to 2.5.", "default", 2),
        ("asc or desc (default: desc).", "default", "asc"),
        ("Defaults to all open issues.", "default", "all"),
        ("The date of the sale.", "format", "date"),
        ("Format date-time.", "format", "date"),
    ],
)
def test_a_look_alike_does_not_count_as_said(description, keyword, value):
    assert unsaid({"description": description, keyword: value}) == [keyword]


def test_a_bound_on_a_list_does_not_stand_for_its_items():
    field = {"description": "At most 5.", "maxItems": 5, "items": {"maximum": 5}}
    assert words(field) == "At most 5. Each at most 5."


def test_fields_at_any_depth_have_their_own_words_and_the_original_is_left_alone():
    shared = {"maximum": 3}
    row = {"properties": {"n": shared, "properties": {"items": shared}}}
    schema = {"properties": {"rows": {"items": row}}, "$defs": {"n": shared}}
    worded = with_words(schema)
    inside = worded["properties"]["rows"]["items"]["properties"]
    assert inside["n"]["description"] == worded["$defs"]["n"]["description"] == "At most 3."
    assert inside["properties"]["description"] == "Each at most 3."
    assert shared == inside["properties"]["items"] == {"maximum": 3}


def test_only_the_word_each_turns_to_the_items():
    field = {"description": "Hops to reach, at most 5.", "maxItems": 5, "items": {"maximum": 5}}
    assert words(field).endswith(" Each at most 5.")


@pytest.mark.parametrize(
    "text", ["1 " + "a" * 300_000, "1," * 150_000, "max " + "1" * 300_000], ids=len
)
def test_a_huge_description_is_read_in_one_pass(text):
    assert unsaid({"description": text, "maximum": 5}) == ["maximum"]


def test_unions_within_unions_are_worded_once():
    field = {"minimum": 1}
    for _ in range(40):
        field = {"anyOf": [field, TEXT]}
    assert words(field).count("at least 1") == 1


def test_a_keyword_of_the_wrong_type_is_no_crash():
    assert words({"description": "A", "pattern": 5, "examples": {"a": 1}}) == "A. Matches `5`."


def test_a_field_speaks_for_the_definition_that_it_refers_to():
    tree = {"maxItems": 3, "items": {"$ref": "#/$defs/tree"}}
    fields = {"x": {"$ref": "#/$defs/tree"}, "y": {"$ref": "#/$defs/none"}}
    worded = with_words({"properties": fields, "$defs": {"tree": tree}})
    assert worded["properties"]["x"]["description"] == "At most 3 items."
    assert worded["properties"]["y"] == fields["y"]
