"""Telling a client how to sign in: the metadata of RFC 9728, and the challenges of RFC 6750."""

from collections.abc import Collection
from urllib.parse import quote, urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Scope

from ..app.app import App
from ..support.addresses import ENDPOINT, WEB_SCHEMES, endpoint_url

_METADATA = "/.well-known/oauth-protected-resource"
_SAFE_CHARS = "!#$%&'()*+,/:;=?@[]"  # a quote, a backslash or a space would break the header


class ProtectedResource:
    """This server as an OAuth resource. It publishes metadata only if it accepts JWTs."""

    def __init__(self, app: App, public_url: str | None) -> None:
        self._jwt = app.jwt
        self._scopes = app.catalogue.contract.scopes
        self._url = public_url and endpoint_url(public_url)

    def routes(self) -> list[Route]:
        if self._jwt is None:
            return []
        ends = {"", ENDPOINT, urlsplit(self._url or "").path}
        return [Route(_METADATA + end, self._metadata, methods=["GET"]) for end in ends]

    def sign_in_challenge(self, scope: Scope, needed: Collection[str], *, has_token: bool) -> str:
        """The WWW-Authenticate header of a 401.

        If `needed` is empty, a client asks for all the scopes that the metadata lists.
        """
        return self._challenge(scope, "invalid_token" if has_token else "", needed)

    def scope_challenge(self, scope: Scope, needed: Collection[str], held: Collection[str]) -> str:
        """The WWW-Authenticate header of a 403 for a missing scope.

        It also names the scopes that the caller holds, since some clients ask only for those named.
        """
        wanted = {*needed, *self._scopes.intersection(held)}
        return self._challenge(scope, "insufficient_scope", wanted)

    async def _metadata(self, request: Request) -> JSONResponse:
        assert self._jwt
        audience = self._jwt.audience
        # A client compares `resource` with the URL that it called, so only a URL will do.
        resource = audience if audience.startswith(WEB_SCHEMES) else None
        metadata = {
            "resource": self._url or resource or self._root_url(request.scope) + ENDPOINT,
            "authorization_servers": [self._jwt.issuer],
            "scopes_supported": self._with_prefix(self._scopes),
            "bearer_methods_supported": ["header"],
        }
        return JSONResponse({name: value for name, value in metadata.items() if value})

    def _challenge(self, scope: Scope, error: str, scopes: Collection[str]) -> str:
        metadata = self._root_url(scope) + _METADATA + ENDPOINT if self._jwt else ""
        members = {
            "resource_metadata": quote(metadata, _SAFE_CHARS),
            "error": error,
            "scope": " ".join(
                quote(each, _SAFE_CHARS + "<>^`{|}") for each in self._with_prefix(scopes)
            ),
        }
        listed = ", ".join(f'{name}="{text}"' for name, text in members.items() if text)
        return f"Bearer {listed}".rstrip()

    def _with_prefix(self, scopes: Collection[str]) -> list[str]:
        prefix = self._jwt.scope_prefix if self._jwt else ""
        return [prefix + each for each in sorted(scopes)]

    def _root_url(self, scope: Scope) -> str:
        if self._url:
            return self._url.removesuffix(ENDPOINT)
        url = Request(scope).url.replace(path=scope.get("root_path", ""), query="")
        # A proxy that ends TLS is not seen from here, but the audience may show that there is one.
        if self._jwt and f"{self._jwt.audience}/".startswith(f"https://{url.netloc}/"):
            url = url.replace(scheme="https")
        return str(url)
