"""A number arrives with its digits or is refused, on its way in and on its way out."""

import json
import random
from decimal import Decimal
from types import SimpleNamespace

import httpx2
import pydantic_core
import pytest
from starlette.testclient import TestClient

from tests.support.api import reply
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime import asgi_app
from toolcast.runtime.calls.render import results
from toolcast.runtime.calls.steps import arguments
from toolcast.runtime.support.request_info import RequestInfo
from toolcast.runtime.wire.jsonrpc import read_message
from toolcast.spec import InputError, parse_spec
from toolcast.testing import Client

FIELDS = {
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "either": {"type": ["number", "string"]},
    "any": {},
}


def spellings(seed, count):
    """JSON numbers of every size, with and without a fraction and an exponent."""
    chance = random.Random(seed)

    def digits(length):
        return str(chance.randrange(10 ** (length - 1), 10**length))

    yield from (str(2**53 + step) + end for step in range(-2, 4) for end in ("", ".0", "e0"))
    yield from ("1e23", "1e-400", "4.9e-324", "3e-324", "5.0000000000000000001", "-0.0", "0e999")
    for _ in range(count):
        whole = chance.choice(["0", digits(chance.randint(1, 30))])
        fraction = chance.choice(["", "", ".0", "." + digits(chance.randint(1, 25))])
        exponent = chance.choice(
            ["", "", f"e{chance.randint(-30, 30)}", f"E+{chance.randint(0, 270)}"]
        )
        yield chance.choice(["", "-"]) + whole + fraction + exponent
        yield as_javascript_writes(digits(chance.randint(16, 24)))


def as_javascript_writes(text):
    return format(Decimal(repr(float(text))).normalize(), "f")


def exactly(data):
    return json.loads(data, parse_float=Decimal, parse_int=Decimal)


class Both:
    """One tool with a handler and one with `http`, which both keep what they get."""

    def __init__(self, field, **server):
        self.got, self.gives = [], "0"
        tool = {"effect": "write", "input": {"box": {"type": "array", "items": field}}}
        tool["output"] = {"rows": {"type": "array", "items": {"fields": {"n": field}}}}
        tools = {"handler": tool, "http": tool | {"http": {"request": "POST /"}}}
        spec = spec_of(tools, upstream={"url": "https://example.com"}, server=server)
        handlers = SimpleNamespace(handler=self.handler)
        self.client = Client(contract_of(spec), handlers, upstream=self.api)

    def handler(self, args, ctx):
        # A float stands for its shortest spelling, as it would in arithmetic on money.
        self.got += [Decimal(float.__repr__(n) if isinstance(n, float) else n) for n in args.box]
        return {"rows": [{"n": Decimal(self.gives)}]}

    def api(self, request):
        self.got += map(Decimal, exactly(request.content)["box"])
        return httpx2.Response(200, content=f'{{"rows": [{{"n": {self.gives}}}]}}')

    def send(self, tool, item):
        """The result of a call that is written out by hand, so that nothing reads it first."""
        params = f'{{"arguments": {{"box": [{item}]}}}}'
        message = f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}'
        sent = read_message(message.encode()).params["arguments"]
        self.got.clear()
        dispatcher = self.client.dispatcher
        return self.client._run(dispatcher.call(tool, sent, dispatcher.local)).to_mcp()


@pytest.mark.parametrize("kind", FIELDS)
@pytest.mark.parametrize("tool", ["handler", "http"])
def test_an_argument_arrives_exact_or_is_refused(tool, kind):
    both = Both(FIELDS[kind], repair=kind != "integer")
    with both.client:
        for text in spellings(kind, 150):
            meant = Decimal(text)
            is_whole, is_double = (
                meant == meant.to_integral_value(),
                meant == Decimal(repr(float(text))),
            )
            fits = is_whole or (kind != "integer" and (is_double or tool == "http"))
            is_doubtful = is_double and abs(meant) >= 2**53
            result = both.send(tool, text)
            assert both.got == ([meant] if fits and not is_doubtful else []), text
            assert both.got or b"INVALID_ARGUMENT" in result
            if fits and is_doubtful:
                assert b"digits as a string" in result
                both.send(tool, f'"{text}"')
                assert both.got == [meant], text


@pytest.mark.parametrize("kind", FIELDS)
@pytest.mark.parametrize("tool", ["handler", "http"])
def test_a_host_that_has_only_doubles_can_read_every_result_exactly(tool, kind):
    both = Both(FIELDS[kind])
    with both.client:
        for both.gives in spellings(kind, 150):
            meant = Decimal(both.gives)
            result = both.send(tool, "1")
            if kind == "integer" and meant != meant.to_integral_value():
                said = exactly(result).get("structuredContent")  # an API's bad row is left out
                assert (said["rows"] == [] and said["incomplete"]) if said else tool == "handler"
                continue
            assert Decimal(exactly(result)["structuredContent"]["rows"][0]["n"]) == meant
            shown = json.loads(result, parse_int=float)["structuredContent"]
            seen = shown.get("exact_numbers", {}).get("rows[0].n", shown["rows"][0]["n"])
            assert Decimal(str(seen)) == meant, both.gives
            assert kind != "either" or "exact_numbers" not in shown


def test_bounds_and_keys_count_every_digit(wrap, api):
    client = wrap("""
        effect: write
        idempotency: {key: required}
        http: {request: POST /pay}
        input: {amount: {type: number, maximum: 100, to: query.amount}}
    """)
    pay = {"idempotency_key": "k", "amount": "100.00000000000000000001"}
    assert client.error("it", pay)["violations"][0]["rule"] == "maximum"
    for amount in ("99.99999999999999999999", "99.999999999999999999990"):
        client.call("it", pay, amount=amount)
    assert [seen.query for seen in api.seen] == [{"amount": "99.99999999999999999999"}]
    other = client.error("it", pay, amount="99.99999999999999999998")
    assert other["error"] == "IDEMPOTENCY_CONFLICT"


def test_a_handler_can_reckon_with_an_answer_and_pass_it_on(wrap, api):
    def handler(args, ctx):
        amount = ctx.upstream.get("/").json()["amount"]
        ctx.upstream.post("/", json={"amount": amount}, query={"fee": Decimal("0E-8")})
        assert pydantic_core.to_json(amount) == b"2.0"
        return {"amount": amount, "half": amount * 0.5}

    api.answer = reply(b'{"amount": 2.00000000000000000001}')
    result = wrap("{effect: write}", SimpleNamespace(it=handler)).call("it")
    assert (result["half"], result["exact_numbers"]) == (1, {"amount": "2.00000000000000000001"})
    assert api.last.body == b'{"amount":2.00000000000000000001}'
    assert api.last.query == {"fee": "0.00000000"}


def test_expressions_keep_digits_too(wrap, api):
    client = wrap("""
        effect: read
        http: {request: GET /}
        output:
          text: {type: string, from: 'to_string(max(all))'}
          number: {type: [number, string], from: 'to_number(text)'}
    """)
    api.answer = reply(b'{"all": [1, 99999999999999.99], "text": "99999999999999.99"}')
    assert client.call("it") == {"text": "99999999999999.99", "number": "99999999999999.99"}


@pytest.mark.parametrize(
    "tool",
    [
        "{output_schema: {type: object, properties: {id: {}}, additionalProperties: false}}",
        "{output: {id: {type: integer}, exact_numbers: {optional: true}}}",
    ],
)
def test_a_note_that_has_no_place_in_the_result_follows_it(tool):
    given = {"id": 2**53 + 1} | ({"exact_numbers": 1} if "optional" in tool else {})
    handlers = SimpleNamespace(it=lambda args, ctx: given)
    with Client(contract_of(spec_of({"it": from_yaml(tool)})), handlers) as client:
        note = {"type": "text", "text": '{"exact_numbers":{"id":"9007199254740993"}}'}
        assert client.call("it") == given | {"content": [note]}


def test_a_note_never_makes_a_result_too_large(wrap, api):
    tool = "{effect: write, max_result_chars: 300, http: {request: POST /}, output: {ids: {}}}"
    api.answer = {"ids": [2**60] * 12}
    assert len(wrap(tool).call("it")["exact_numbers"]) == 12


def test_long_fractions_are_validated_wherever_they_stand(wrap, api):
    client = wrap("""
        effect: read
        http: {request: POST /}
        input: {all: {type: array, uniqueItems: true, items: {type: number, maximum: 1}}}
        output: {all: {type: array, uniqueItems: true}}
    """)
    api.answer = lambda seen: reply(seen.body)
    many = [f"0.5{n:020}1" for n in range(200)]  # so many that another process validates them
    request_info = RequestInfo(size=5000)
    for sent, error in ((many, None), ([*many, "1.00000000000000000001"], "INVALID_ARGUMENT")):
        calling = client.dispatcher.call("it", {"all": sent}, client.caller, request_info)
        got = client._run(calling)
        assert got.error == error
        assert error or list(got.body["exact_numbers"].values()) == many


def test_a_number_in_a_url_has_not_been_rounded():
    tool = {"effect": "read", "rest": "POST /a", "input": {"n": {"type": "integer"}}}
    handlers = SimpleNamespace(it=lambda args, ctx: {"n": str(args.n)})
    app = asgi_app(contract_of(spec_of({"it": tool})), handlers, hosts=["testserver"])
    with TestClient(app) as client:
        assert client.post(f"/a?n={2**53}").json() == {"n": str(2**53)}
        assert client.post("/a", json={"n": 2**53}).status_code == 400


def test_a_key_that_ran_before_numbers_were_checked_replays_with_exact_ones(wrap, api, monkeypatch):
    client = wrap("""
        effect: write
        idempotency: {key: required}
        http: {request: POST /}
        input: {n: {type: integer}}
        output: {id: {type: integer}}
    """)
    api.answer, sent = {"id": 2**53 + 1}, {"n": 2**53, "idempotency_key": "k"}
    with monkeypatch.context() as patch:
        patch.setattr(arguments, "_check_numbers", lambda *_: None)
        patch.setattr(results, "_note_long_numbers", lambda *_: None)
        assert client.call("it", sent) == api.answer
    assert client.call("it", sent)["exact_numbers"] == {"id": str(2**53 + 1)}
    assert client.error("it", sent, idempotency_key="new")["error"] == "INVALID_ARGUMENT"
    assert len(api.seen) == 1


@pytest.mark.parametrize(
    "tool",
    [
        "input: {n: {type: number, default: 99999999999999.99}}",
        "http: {request: POST /, fixed: {body: {a: [99999999999999.99]}}}",
    ],
)
def test_a_spec_cannot_send_a_number_that_reading_it_has_rounded(tool):
    start = "format: 1\nserver: {name: a, version: '1'}\nupstream: {url: 'https://example.com'}\n"
    with pytest.raises(InputError, match=r"rounded to 99999999999999\.98"):
        parse_spec(f"{start}tools:\n  it:\n    {tool}\n")
