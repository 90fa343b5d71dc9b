"""`caller_header`: each caller brings a token of their own."""

from functools import lru_cache

from ....handlers.invocation import Invocation
from ....support import limits
from ....support.errors import UpstreamError, upstream_error
from ..account import Account
from ..credential import Credential
from ..token import Token, can_be_sent
from ..ways import CallerHeader


class Brought(Account):
    async def credential(self, call: Invocation, deadline: float) -> Credential:
        own, auth = await super().credential(call, deadline), self.api.auth
        if not self._acts_as_caller(call):
            return own
        assert isinstance(auth, CallerHeader)
        credentials = call.caller.credentials or {}
        if not (value := credentials.get(auth.caller_header)):
            raise _refusal(auth, "The request has no token of the caller's own")
        if not (token := _token(value)):
            raise _refusal(auth, "The caller's token is too long, sent twice or not plain ASCII")
        sign_in = credentials.get("authorization", "")
        if sign_in == token.text or (len(sign_in) >= limits.SECRET_CHARS and sign_in in value):
            raise _refusal(auth, "The token with which a caller signs in is never passed on")
        return self._with_token(token, call)


@lru_cache(maxsize=limits.BROUGHT_TOKENS_KEPT)
def _token(text: str) -> Token | None:
    return Token(text, is_brought=True) if can_be_sent(text) else None


def _refusal(auth: CallerHeader, why: str) -> UpstreamError:
    error = upstream_error("FORBIDDEN", f"{why}. Nothing was sent.")
    error.hint = (
        f"Do not retry. Tell the user to have their MCP client send the header {auth.name}, with "
        "their own token for this API. Do not ask them to give you the token."
    )
    return error
