"""An API's own words are other people's text too."""

import pytest

from tests.support.api import reply
from toolcast.runtime.calls.render.showing import shown

TOOL = "{effect: read, http: {request: GET /it}, output: {n: {type: integer}}}"
WORDS = "Odd\u202e\U000e0041"


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (reply({"message": WORDS}, 404), "NOT_FOUND"),
        (reply({"n": 1, "data": {"n": 1}, "errors": [{"message": WORDS}]}), None),
    ],
)
def test_hidden_characters_in_upstream_message_are_spelt_out(wrap, api, answer, error):
    api.answer = lambda _: answer
    client = wrap(TOOL)
    served, dispatcher = client.dispatcher.contract, client.dispatcher
    exact = client._run(dispatcher.call("it", {}, dispatcher.local))
    body = shown(served, served.tools[0], exact).body
    assert exact.error == error and WORDS in exact.body["upstream_message"]
    assert r"Odd[hidden: \u202e\U000e0041]" in body["upstream_message"]
    assert body["changed_fields"] == ["upstream_message"]
