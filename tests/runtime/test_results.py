"""What becomes of the values that handlers return."""

import base64
import collections
import dataclasses
import json
import os
from decimal import Decimal
from types import SimpleNamespace

import mcp_types
import pydantic
import pytest

from tests.support.specs import contract_of, dispatch, spec_of
from toolcast.runtime.support import limits


@dataclasses.dataclass(slots=True)
class Row:
    price: object


def returning(result, **output):
    contract = contract_of(spec_of({"t": {"output": output} if output else {}}))
    return dispatch(contract, SimpleNamespace(t=lambda args, ctx: result), "t", {})


def test_a_decimal_is_a_number_where_one_is_declared_and_text_elsewhere():
    price = Decimal("1.25")
    reply = returning(
        {"a": price, "b": Decimal("3.0"), "c": price, "d": (Row(price),), "e": iter([1])},
        a={"type": ["number", "null"]},
        b={"type": "integer"},
        c={"type": "string"},
        d={"type": "array", "items": {"fields": {"price": {"type": "number"}}}},
        e={"type": "array"},
    )
    expected = {"a": 1.25, "b": 3, "c": "1.25", "d": [{"price": 1.25}], "e": [1]}
    assert json.dumps(reply.body) == json.dumps(expected)


class Aliased(pydantic.BaseModel):
    cost: Decimal = pydantic.Field(serialization_alias="price")


NUMBER = {"type": "number"}
TAGGED = [
    {"fields": {"kind": {"const": kind}, "price": {"type": kind}}} for kind in ("string", "number")
]


@pytest.mark.parametrize(
    ("value", "field", "sent"),
    [
        ({2024: Decimal("1.5")}, {"additionalProperties": NUMBER}, {"2024": 1.5}),
        (Aliased(cost=Decimal("1.5")), {"fields": {"price": NUMBER}}, {"price": 1.5}),
        ({Decimal("1.5")}, {"type": "array", "items": NUMBER}, [1.5]),
        (collections.deque([Decimal("1.5")]), {"type": "array", "items": NUMBER}, [1.5]),
        (
            {"kind": "number", "price": Decimal("1.5")},
            {"anyOf": TAGGED},
            {"kind": "number", "price": 1.5},
        ),
    ],
)
def test_a_decimal_is_found_wherever_it_stands(value, field, sent):
    assert returning({"a": value}, a=field).body == {"a": sent}


@pytest.mark.parametrize("value", ["1.25", Decimal("NaN"), Decimal("1e400"), Decimal("1e9999999")])
def test_nothing_else_becomes_a_number(value, capsys):
    assert returning({"a": value}, a={"type": "number"}).error == "INTERNAL_ERROR"
    assert "a must be of type number" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("row", "field"),
    [
        ({"size": float("nan")}, "rows[1].size"),
        (Row(float("inf")), "rows[1].price"),
        ({"name": os.fsdecode(b"caf\xe9.txt")}, "rows[1].name"),
        ({"handle": object()}, "rows[1].handle"),
    ],
)
def test_the_log_names_a_field_that_cannot_be_sent(row, field, capsys):
    reply = returning({"count": 2, "rows": [{}, row]})
    assert (reply.error, "rows" in reply.body["message"]) == ("INTERNAL_ERROR", False)
    assert f"{field} cannot be sent as JSON" in capsys.readouterr().err


@pytest.mark.parametrize("make", [dict, mcp_types.ResourceLink.model_construct])
def test_the_log_names_such_a_field_in_a_content_block_too(make, capsys):
    link = make(type="resource_link", uri="a://b", name=os.fsdecode(b"caf\xe9.txt"))
    assert returning([link]).error == "INTERNAL_ERROR"
    assert "[0].name cannot be sent as JSON" in capsys.readouterr().err


def embedded(**members):
    return {"type": "resource", "resource": {"uri": "a://b", **members}}


LONG = "x" * (limits.RESULT_CHARS + 1)


@pytest.mark.parametrize(
    "block",
    [
        embedded(text=LONG),
        {"type": "resource_link", "uri": "a://b", "name": "b", "description": LONG},
        {"type": "text", "text": "", "_meta": {"more": [LONG]}},
        {"type": "text", "text": "", "_meta": {LONG: 1}},
    ],
)
def test_text_counts_against_the_budget_wherever_it_stands(block):
    assert returning([block]).error == "RESULT_TOO_LARGE"


def test_text_may_fill_the_budget():
    assert [returning(text).error for text in (LONG[1:], LONG)] == [None, "RESULT_TOO_LARGE"]


@pytest.mark.parametrize(("over", "error"), [(0, None), (1, "RESULT_TOO_LARGE")])
def test_binary_data_has_a_limit_of_its_own(monkeypatch, over, error):
    monkeypatch.setattr(limits, "BINARY_BYTES", 200_000)
    first, second = (base64.b64encode(bytes(100_000 + more)).decode() for more in (0, over))
    image = mcp_types.ImageContent(type="image", data=first, mime_type="image/png")
    assert returning([image, embedded(blob=second)]).error == error


@pytest.mark.parametrize("content", [[{"type": "image"}], [{"type": "film"}], None, "\ud800"])
def test_content_that_mcp_does_not_define_is_not_sent(content):
    assert returning(content).error == "INTERNAL_ERROR"
