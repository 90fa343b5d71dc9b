"""Keeps a server that checks no tokens to its own machine, unless the operator allows more.

Options that let others in stop the start. But options do not show a proxy that the server was not
told of, nor where another ASGI server listens, so each anonymous request is looked at as well.
"""

from collections.abc import Iterator, Mapping

from starlette.responses import Response
from starlette.types import Scope

from ...schema.values import cut
from ..app.app import App
from ..app.options import Options
from ..support.addresses import host_of, is_loopback, is_loopback_address
from ..support.errors import SetupError
from ..support.log import log

_ADVICE = "Set up authentication, or pass --allow-anonymous (to asgi_app, allow_anonymous=True)."
_TEST_HOST = "testserver"  # the Host that Starlette's TestClient sends
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


class Access:
    def __init__(self, app: App, options: Options) -> None:
        self._app = app
        self._has_passed = False
        self._is_open_to_all = options.allow_anonymous
        self._way_in = None if self._is_open_to_all else next(_ways_in(options), None)

    def check(self) -> None:
        """Raises a SetupError if the server must not serve. Its handlers must have been entered."""
        if self._has_passed:
            return
        if self._way_in and not self._app.verifier:
            raise SetupError(f"{self._way_in}, and this server checks no tokens. {_ADVICE}")
        app, checks_tokens = self._app, bool(self._app.verifier)
        for name, upstream in app.catalogue.declared.all_upstreams.items():
            if why := app.config and upstream.problem_over_http(app.config.values, checks_tokens):
                raise SetupError(f"the upstream {name} {why}")
        self._has_passed = True

    def refusal(self, scope: Scope, headers: Mapping[str, str]) -> Response | None:
        """The response that refuses a request to a server that checks no tokens, if any."""
        if self._is_open_to_all or not (source := _outside_source(scope, headers)):
            return None
        log(problem=f"refused a request {source}, as this server checks no tokens. {_ADVICE}")
        return Response("This server serves only its own machine. Its log says more.", 403)


def _ways_in(options: Options) -> Iterator[str]:
    """Each way in which the options let others reach the server."""
    hosts = [options.address[0]] if options.address else []
    hosts += [host_of(options.public_url)] if options.public_url else []
    hosts += [host_of(f"//{host}") or host for host in options.hosts if host != _TEST_HOST]
    for host in hosts:
        if not is_loopback(host):
            yield f"{host} is reachable from other machines"
    # Any other origin is one that the operator chose, and its pages run in a browser here.
    if any(origin.lower().removesuffix("/") == "null" for origin in options.origins):
        yield "any web page can take the origin null"


def _outside_source(scope: Scope, headers: Mapping[str, str]) -> str | None:
    """What shows that a request may come from another machine, if anything does."""
    for name in headers:
        if name.startswith(_PROXY_HEADERS):
            return f"from a proxy (it has the header {cut(name)})"
    # No MCP client speaks it, but nginx does when it has not been told to add any header.
    if scope.get("http_version") == "1.0":
        return "from a proxy (it is HTTP/1.0)"
    for end in (scope.get("client"), scope.get("server")):
        if end and is_loopback_address(end[0]) is False:  # a Unix socket has no address
            return f"over the network ({end[0]})"
    return None
