"""Checking an upstream's URLs and headers, and telling which names are those of credentials."""

import re

from ....runtime.backends.http.request import CONTROL
from ....runtime.backends.http.urls import url_fault
from ....runtime.backends.settings import SETTING
from ....schema.values import KeyPath, as_text
from ...model import ConfigSpec
from ...source.document import Document

HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
FRAMING_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "accept-encoding")
# These keys name something, and open nothing.
_OTHER_KEY = re.compile(r"(?i)(?:project|space|board|issue|sort|partition|tenant)[-_]?key$")
_CREDENTIAL = re.compile(
    r"(?:auth(?:orization|entication)?|cookie|token|secret|pass(?:w(?:or)?d)?|credentials?|jwt"
    r"|session(?:[-_]?id)?|signature|(?:^|[-_])pat|key)(?:[-_]?v?\d+)?$",
    re.IGNORECASE,
)


def check_url(
    document: Document, url: str, at: KeyPath, config: ConfigSpec | None, *, is_base: bool = True
) -> None:
    """Unless it `is_base` for the API's paths, it may have a query, or be a path itself."""
    for name in SETTING.findall(url):
        if config and name in config.secrets:
            message = f"{name} is a secret, and servers and proxies log the paths of URLs"
            hint = "Send it in `headers` or `basic`, or else in `query`."
            document.report(
                at, "secret-in-url", message, hint if is_base else "Send it in the body."
            )
    # Try the URL with a stand-in for each setting. One at the start would bring the scheme.
    start = (
        "http://" if SETTING.match(url) else "http://1" if url[:1] == "/" and not is_base else ""
    )
    filled = start + SETTING.sub("1", url)
    fault = url_fault(filled, may_have_query=not is_base)
    if fault := "has a brace that names no setting" if "{" in filled else fault:
        example = "api/v1" if is_base else "oauth/token"
        document.report(at, "bad-value", f"the URL {fault}", f"Write it as in '{{url}}/{example}'.")


def check_header(document: Document, name: str, at: KeyPath, value: object = "") -> None:
    if not HEADER_NAME.fullmatch(name):
        hint = "Use letters, digits and dashes."
        document.report(at, "bad-name", f"{name} is not a header's name", hint, key=True)
    elif name.lower() in FRAMING_HEADERS:
        document.report(at, "conflict", f"toolcast sets {name} itself", "Remove it.", key=True)
    elif CONTROL.search(as_text(value)):
        hint = "Write it on one line, in quotes."
        document.report(at, "bad-value", "a header cannot hold a line break", hint)


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name)) and not _OTHER_KEY.search(name)
