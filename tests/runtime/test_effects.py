"""A call's error and its key follow from what its back end has reported."""

import pytest

from tests.support.specs import contract_of, spec_of
from toolcast.runtime import NotFoundError
from toolcast.runtime.backends.http import Requests
from toolcast.runtime.support.errors import Refusal
from toolcast.testing import Client

WRITE = {"effect": "write", "idempotency": {"key": "required"}, "http": {"request": "POST /a"}}


@pytest.mark.parametrize(
    "error", [NotFoundError(), Refusal("UPSTREAM_REFUSED"), Refusal("SERVER_UNAVAILABLE")]
)
@pytest.mark.parametrize(
    ("reports", "may_have_happened"),
    [
        ((), False),
        (("sending", "did_not_happen"), False),
        (("sending",), True),
        (("sending", "happened"), True),
    ],
)
def test_no_error_denies_a_write_that_may_have_happened(
    monkeypatch, error, reports, may_have_happened
):
    runs = []

    async def run(self, call):
        runs.append(call)
        for report in reports:
            getattr(call.effects, report)()
        raise error

    monkeypatch.setattr(Requests, "run", run)
    with Client(contract_of(spec_of({"t": WRITE}, upstream={"url": "http://127.0.0.1"}))) as client:
        codes = [client.error("t", idempotency_key="k")["error"] for _ in range(2)]
    assert codes == ["OUTCOME_UNKNOWN" if may_have_happened else error.code] * 2
    assert len(runs) == (1 if may_have_happened else 2)
