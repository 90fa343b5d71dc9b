"""Reading the hosts and URLs that an operator gives."""

from functools import lru_cache
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

from .errors import SetupError

WEB_SCHEMES = ("https://", "http://")
ENDPOINT = "/mcp"


def endpoint_url(public_url: str) -> str:
    """The URL of the MCP endpoint. `public_url` may be that URL, or the server's root."""
    try:
        parts = urlsplit(public_url)
        is_plain = parts.hostname and parts.port != 0 and not set("?#@") & set(public_url)
    except ValueError:
        is_plain = False
    if not (is_plain and public_url.startswith(WEB_SCHEMES)):
        raise SetupError("the public URL must be like https://notes.example.com/mcp")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix(ENDPOINT)}/mcp"


def host_of(url: str) -> str:
    """A URL's host, without its port or brackets. It is empty if the URL is malformed."""
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


@lru_cache(maxsize=256)
def is_loopback_address(host: str) -> bool | None:
    """None if the host is not an IP address."""
    try:
        address = ip_address(host)
    except ValueError:
        return None
    mapped = address.ipv4_mapped if isinstance(address, IPv6Address) else None
    return (mapped or address).is_loopback


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine."""
    return host.rpartition(".")[2] == "localhost" or bool(is_loopback_address(host))
