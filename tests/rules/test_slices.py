"""A wide input is probed in slices, and its audit is the same as if it had been probed whole."""

import pytest

from tests.support.specs import spec_of
from toolcast.pipeline import build
from toolcast.rules import slices

KINDS = (
    {"type": "string", "maxLength": 9},
    {"type": "integer", "minimum": 0},
    {"type": "string", "enum": ["a", "b"], "optional": True},
)
FIELDS = {f"field_{n}": KINDS[n % 3] for n in range(78)}
ROWS = {"type": "array", "minItems": 1, "maxItems": 2, "items": {"fields": FIELDS}}


@pytest.mark.parametrize(
    "fields",
    [
        FIELDS,
        {"first": KINDS[0], "rows": ROWS, "last": KINDS[1]},
        {"more": {"fields": FIELDS, "optional": True}},
    ],
)
def test_slices_give_the_same_package(fields, monkeypatch):
    spec = spec_of({"t": {"input": fields}})
    (tool,) = spec.tools
    parts = slices.slices(tool, tool.input.shape)
    assert len(parts) > 1 and all(len(list(p.input.shape.walk())) < 25 for p in parts)
    sliced = build(spec).files
    monkeypatch.setattr(slices, "_WIDE_CALL_VALUES", 10_000)
    assert build(spec).files == sliced


@pytest.mark.parametrize(
    "tie", [{"maxProperties": 90}, {"$ref": "#/$defs/any", "$defs": {"any": {}}}]
)
def test_fields_that_may_depend_on_one_another_stay_together(tie):
    properties = {name: {"type": "string"} for name in FIELDS}
    schema = {"type": "object", "properties": properties, "required": list(FIELDS), **tie}
    (tool,) = spec_of({"t": {"input_schema": schema}}).tools
    assert not slices.slices(tool, tool.input.shape)
