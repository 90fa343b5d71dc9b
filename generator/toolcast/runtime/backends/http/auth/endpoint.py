"""Asks for a token, and sorts what can go wrong.

| The endpoint                                    | The call gets       |
|-------------------------------------------------|---------------------|
| Gives no answer in time, or says that it failed | SERVER_UNAVAILABLE  |
| Asks for a wait                                 | RATE_LIMITED        |
| Refuses                                         | FORBIDDEN           |
| Redirects, or answers with no usable token      | UPSTREAM_BAD_ANSWER |
"""

import contextlib
import math
import time
from typing import Any, NamedTuple

from .....schema.values import dumps, mapping
from ....handlers.answer import Answer
from ....support import limits
from ....support.errors import UpstreamError, upstream_error
from ....support.log import log
from ....support.scrubbing import message_of
from ....support.shares import Owner
from ...expressions import reader
from .. import waits
from ..credential import Credential
from ..memory import Hold
from ..pool import NoAnswerError, Pool
from ..reasons import reason_in
from ..receiving import BodyError
from ..request import FORM, JSON, BareRequest, Request, all_pairs, encoded
from ..token import Token, can_be_sent
from ..ways import Auth, Login, OAuth

_OUTAGES = ("server_error", "temporarily_unavailable")
# These are about this server as a client, whoever's token it has asked to exchange.
_OWN_FAULTS = ("invalid_client", "unauthorized_client", "unsupported_grant_type")
_NO_BEARER = ("n_a", "dpop", "mac")


class Issued(NamedTuple):
    """An answer that is no refusal. Its refresh token counts even if its token is of no use."""

    token: Token | None
    refresh_token: str | None


class Endpoint:
    def __init__(self, auth: Auth, pool: Pool, own: Credential) -> None:
        """`auth` has its settings filled in. `own` is what a login at the API's origin carries."""
        self.auth, self._pool, self._own = auth, pool, own

    async def fetch(self, presented: str, owner: Owner, refused: str | None) -> Token:
        """`presented` is the token to exchange, if any. `refused` has just got a 401."""
        return self.usable(await self.ask(presented, owner, limits.TOKEN_FETCH_SECONDS))

    def usable(self, issued: Issued) -> Token:
        if issued.token is None:
            raise self._error("UPSTREAM_BAD_ANSWER", "gave no token that can be sent")
        return issued.token

    async def ask(self, presented: str, owner: Owner, seconds: float) -> Issued:
        since, deadline = time.time(), time.monotonic() + seconds
        hold = Hold(self._pool.memory, owner, deadline)
        try:
            answer = await self._pool.exchange(self._request(presented), self._own, deadline, hold)
            return self._read(answer, presented, since)
        except NoAnswerError as error:
            raise self._error("SERVER_UNAVAILABLE", "gave no answer", message_of(error)) from None
        except BodyError as error:
            raise self._error("UPSTREAM_BAD_ANSWER", f"gave an answer that {error}") from None
        finally:
            hold.close()

    def _request(self, presented: str) -> Request:
        auth = self.auth
        if isinstance(auth, OAuth):
            from .messages import token_request

            headers, body = token_request(auth, presented)
            return BareRequest("POST", auth.url, headers=headers, content=body)
        assert isinstance(auth, Login)
        kind = Request if self._pool.within_origin(auth.url, "") else BareRequest
        request = kind(auth.method, auth.url, headers={"accept": JSON})
        if auth.form is not None:
            request.set_body(encoded(all_pairs(auth.form)).encode(), FORM)
        elif auth.body is not None:
            request.set_body(dumps(auth.body), JSON)
        return request

    def _read(self, answer: Answer, presented: str, since: float) -> Issued:
        auth, value = self.auth, None
        with contextlib.suppress(ValueError):
            value = answer.json()
        body = mapping(value)
        text = reader(auth.token)(value) if isinstance(auth, Login) else body.get("access_token")
        if not answer.is_success or (body.get("error") and not text):
            raise self._refusal(answer, str(body.get("error")))
        refresh_token = body.get("refresh_token")
        is_bearer = str(body.get("token_type")).lower() not in _NO_BEARER
        token = None
        if is_bearer and can_be_sent(text) and text != presented:  # that would pass it through
            usual = auth.ttl if isinstance(auth, Login) else limits.TOKEN_SECONDS
            token = Token.lasting(text, since, _life(body.get("expires_in"), text) or usual)
        return Issued(token, refresh_token if can_be_sent(refresh_token) else None)

    def _refusal(self, answer: Answer, code: str) -> UpstreamError:
        status, words = answer.status, reason_in(answer, None, ())
        if status == 429 or code == "slow_down":
            error = self._error("RATE_LIMITED", "asks for a wait", words)
            error.retry_after_ms = waits.retry_after_ms(answer.headers) or limits.UPSTREAM_WAIT_MS
        elif status >= 500 or status in (408, 425) or code in _OUTAGES:
            error = self._error("SERVER_UNAVAILABLE", f"failed with status {status}", words)
            error.retry_after_ms = waits.retry_after_ms(answer.headers)
        elif 300 <= status < 400 or status in (404, 405):
            error = self._error(
                "UPSTREAM_BAD_ANSWER", f"is not at its URL (status {status})", words
            )
        elif self.auth.caller_header and code not in _OWN_FAULTS:
            error = self._error("FORBIDDEN", "refused to exchange this caller's token", words)
            error.upstream_message = words
            error.hint = "Do not retry. Tell the user to sign in again, or to ask for access."
        elif code == "invalid_grant" and self.auth.way == "refresh_token":
            advice = f"{words}. It has ended or was revoked, so put a new one in the settings"
            error = self._error("FORBIDDEN", "refused this server's refresh token", advice)
        else:
            error = self._error("FORBIDDEN", "refused this server's own credentials", words)
        return error

    def _error(self, code: str, what: str, detail: str | None = None) -> UpstreamError:
        """Only the log gets the detail, which may be about the server's own account."""
        log(problem=f"{self.auth.url}, asked for a token, {what}{f': {detail}' if detail else ''}")
        error = upstream_error(code, f"The API's token endpoint {what}, so nothing was done.")
        if code in ("FORBIDDEN", "UPSTREAM_BAD_ANSWER"):
            error.hint = "Do not retry. Tell the user that the server's operator must see its log."
        return error


def _life(expires_in: Any, text: str) -> float | None:
    """The seconds that a token lasts, as its answer says, or else its claims if it is a JWT."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if 0 < (seconds := float(expires_in)) < math.inf:
            return seconds
    import jwt

    with contextlib.suppress(jwt.PyJWTError, LookupError, TypeError, ValueError, RecursionError):
        claims = jwt.decode(text, options={"verify_signature": False})
        # With `iat`, the issuer's clock need not agree with ours.
        if 0 < (seconds := float(claims["exp"]) - float(claims.get("iat", time.time()))) < math.inf:
            return seconds
    return None
