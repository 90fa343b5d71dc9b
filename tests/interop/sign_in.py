"""The deployments that each SDK's client must be able to sign in to."""

import contextlib

from tests.support.certificates import self_signed
from tests.support.identity import GUID, Proxy
from tests.support.postgres import free_port
from tests.support.processes import Http

DEPLOYMENTS = ["its URL as the audience", "a GUID as the audience", "behind a proxy"]


@contextlib.contextmanager
def deployed(deployment, lab, provider, folder):
    """Gives the URL for a client, and the certificate that it must trust.

    On leaving, it checks that the client signed in once, and then once more for the scope.
    """
    certificate, port = self_signed(folder), free_port()
    with Proxy(certificate) as proxy:
        url, flags = f"http://127.0.0.1:{port}/mcp", provider.flags
        if deployment == "its URL as the audience":
            provider.audience, flags = None, ("--jwt-issuer", provider.issuer, "--public-url", url)
        elif deployment == "behind a proxy":
            url, provider.scope_prefix = f"{proxy.url}/notes/mcp", f"api://{GUID}/"
            flags += ("--public-url", url, "--jwt-scope-prefix", provider.scope_prefix)
        with Http(*lab.command, *flags, port=port, env=lab.env) as server:
            proxy.target = server.base
            yield url, certificate
    _, second = provider.sign_ins.values()
    assert second["resource"] == url
    assert f"{provider.scope_prefix}admin" in second["scope"].split()
