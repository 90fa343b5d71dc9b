"""An input with `from_claim` reaches every later step, whatever an earlier one has read."""

import pytest

from tests.support.api import Api
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime import Caller
from toolcast.testing import Client

TOOLS = """
    add:
      effect: write
      confirm: Add it for {owner}?
      http: {request: POST /notes}
      input:
        owner: {type: string, from_claim: sub, to: query.owner}
        text: {type: string}
        tag: {type: string, optional: true}
      output: {id: {type: integer}}
"""


@pytest.mark.parametrize("more", [{}, {"tag": None}], ids=["as it is", "with a dropped null"])
def test_a_write_has_its_claim_even_if_repair_has_dropped_an_argument(more):
    with Api({"id": 1}) as api:
        contract = contract_of(spec_of(from_yaml(TOOLS), upstream={"url": api.url}))
        with Client(contract, caller=Caller("ada"), answers={"confirm": True}) as client:
            client.call("add", text="Buy milk", **more)
    assert api.last.target == "/notes?owner=ada"
    assert client.questions == ["Add it for ada?"]
