"""Large schemas are compared part by part, with the verdicts that small ones get."""

import datetime

import pytest

from tests.support.specs import spec_of
from toolcast.compat import compare

VALUES = [f"value_{n}" for n in range(1000)]


def blocking(side, old, new):
    specs = (spec_of({"t": {side: fields}}) for fields in (old, new))
    return [change for change in compare(*specs, datetime.date(2030, 1, 1)) if change.blocks]


@pytest.mark.parametrize("side", ["input", "output"])
def test_the_one_value_that_a_long_enum_lacks_is_found(side):
    wide, narrow = ({"a": {"type": "string", "enum": each}} for each in (VALUES, VALUES[:-1]))
    old, new = (wide, narrow) if side == "input" else (narrow, wide)
    (change,) = blocking(side, old, new)
    assert (change.severity, change.witness) == ("breaking", {"a": VALUES[-1]})
    assert change.message.endswith(f'"{VALUES[-1]}"')
    assert not blocking(side, new, old)


def test_every_change_of_a_wide_input_is_reported_and_the_first_have_a_witness():
    wide, narrow = ({n: {"type": "integer", "maximum": most} for n in VALUES} for most in (9, 5))
    found = blocking("input", wide, narrow)
    assert [(c.severity, c.field) for c in found] == [("breaking", name) for name in VALUES]
    assert found[0].witness[VALUES[0]] == 9 and found[-1].witness is None
    assert not blocking("input", narrow, wide)
