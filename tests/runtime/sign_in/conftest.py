import asyncio

import pytest

from tests.support.identity import GUID
from toolcast.runtime import Jwt
from toolcast.runtime.support.errors import Refusal


@pytest.fixture
def verifier(provider):
    """Makes a function from a token to its caller, to None, or to "retry"."""

    def make(jwks_url=None, audience=GUID, **options):
        verify = Jwt(jwks_url, provider.issuer, audience, **options).verifier()

        def outcome(token):
            try:
                return asyncio.run(verify(token))
            except Refusal as refusal:
                return {"SERVER_UNAVAILABLE": "retry"}[refusal.code]

        return outcome

    return make
