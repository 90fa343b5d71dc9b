import contextlib

import pytest

from tests.support.api import Api
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.testing import Client


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def api():
    with Api() as started:
        yield started


@pytest.fixture
def wrap(api):
    """A client of a server whose one tool, `it`, is given as YAML, with `api` as its upstream."""
    with contextlib.ExitStack() as stack:

        def client(tool, handlers=None, *, upstream=None, settings=None, db=None, **more):
            upstream = {"url": f"{api.url}/v1"} | (upstream or {})
            contract = contract_of(spec_of({"it": from_yaml(tool)}, upstream=upstream, **more))
            return stack.enter_context(Client(contract, handlers, db=db, config=settings or {}))

        yield client
