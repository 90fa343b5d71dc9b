"""Resolving `upstream`, the API that a server wraps, and checking headers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ....runtime.backends.http.api import SETTING, Api, url_fault
from ....runtime.backends.http.request import CONTROL
from ....schema.values import JsonObject, KeyPath, as_text
from ...expressions import check_expression
from ...model import ConfigSpec
from ...references import may_be_absent
from ...source.diagnostics import did_you_mean
from ...source.document import Document

HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
# How other tools write a variable: ${name}, {{name}} or $name.
_OTHER_SYNTAX = re.compile(r"\$\{\w+\}|\{\{ *\w+ *\}\}|\$(\w+)")
_ORIGIN = re.compile(r"https?://((\*\.)?[\w-]+(\.[\w-]+)*|\[[0-9A-Fa-f:]+\])(:\d+)?/?", re.ASCII)
FRAMING_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "accept-encoding")
# These keys name something, and open nothing.
_OTHER_KEY = re.compile(r"(?i)(?:project|space|board|issue|sort|partition|tenant)[-_]?key$")
_CREDENTIAL = re.compile(
    r"(?:auth(?:orization|entication)?|cookie|token|secret|pass(?:w(?:or)?d)?|credentials?|jwt"
    r"|session(?:[-_]?id)?|signature|(?:^|[-_])pat|key)(?:[-_]?v?\d+)?$",
    re.IGNORECASE,
)


def resolve_upstream(declared: JsonObject, config: ConfigSpec | None, document: Document) -> Api:
    api = Api(
        url=declared.get("url", "http://localhost"),  # if it is missing, that is reported already
        headers=_as_written(document, declared, "headers"),
        query=_as_written(document, declared, "query"),
        basic=declared.get("basic"),
        message=declared.get("message"),
        failed=declared.get("failed"),
        download_origins=declared.get("download_origins", ()),
    )
    for at, template in _templates(api):
        _check_template(document, template, at, config.variables if config else {})
    for name, template in api.header_texts:
        check_header(document, name, ("upstream", "headers", name), template)
    for key in ("message", "failed"):
        if isinstance(declared.get(key), str):
            check_expression(document, declared[key], ("upstream", key))
    for number, origin in enumerate(api.download_origins):
        _check_origin(document, origin, ("upstream", "download_origins", number))
    _check_url(document, api.url, config)
    return api


def _as_written(document: Document, declared: JsonObject, key: str) -> dict[str, Any]:
    """The headers or the query as text, so that a version such as 2.10 does not become 2.1."""
    return {
        name: value if isinstance(value, list) else document.node(("upstream", key, name)).text
        for name, value in declared.get(key, {}).items()
    }


def _templates(api: Api) -> Iterator[tuple[KeyPath, str]]:
    """Each text that may hold `{setting}`, with its path in the spec."""
    yield ("upstream", "url"), api.url
    yield from ((("upstream", "headers", name), text) for name, text in api.header_texts)
    yield from ((("upstream", "query", name), text) for name, text in api.query.items())
    yield from ((("upstream", "basic", n), text) for n, text in enumerate(api.basic or ()))
    for number, text in enumerate(api.download_origins):
        yield ("upstream", "download_origins", number), text


def _check_template(
    document: Document, template: str, at: KeyPath, variables: Mapping[str, str]
) -> None:
    """`variables` has each setting's environment variable."""
    for name in SETTING.findall(template):
        if name not in variables:
            hint = did_you_mean(name, variables, "Declare it under `config`.")
            document.report(at, "unknown-setting", f"no setting is named {name}", hint)
    for found in _OTHER_SYNTAX.finditer(template):
        bare_name = found[1]  # a plain $word may be meant as text, unless it names a setting
        if bare_name is None or bare_name in variables or bare_name in variables.values():
            hint = "Write a setting as {name}, with one pair of braces and no $."
            document.report(at, "bad-value", f"{found[0]} would be sent as it is", hint)


def _check_url(document: Document, url: str, config: ConfigSpec | None) -> None:
    at = ("upstream", "url")
    for name in SETTING.findall(url):
        if not config or name not in config.variables:
            continue
        if name in config.secrets:
            message = f"{name} is a secret, and servers and proxies log the paths of URLs"
            hint = "Send it in `headers` or `basic`, or else in `query`."
            document.report(at, "secret-in-url", message, hint)
        elif may_be_absent(config.fields.schema, name):
            hint = "Give it a default, or make it required."
            document.report(at, "conflict", f"the URL needs {name}, which may be unset", hint)
    # Try the URL with a stand-in for each setting. One at the start would bring the scheme.
    scheme = "http://" if SETTING.match(url) else ""
    filled = scheme + SETTING.sub("1", url)
    fault = "has a brace that names no setting" if "{" in filled else url_fault(filled)
    if fault:
        document.report(at, "bad-value", f"the URL {fault}", "Write it as in '{url}/api/v1'.")


def _check_origin(document: Document, origin: str, at: KeyPath) -> None:
    if not (SETTING.fullmatch(origin) or _ORIGIN.fullmatch(SETTING.sub("1", origin))):
        examples = "https://files.example.com or https://*.example.com"
        hint = f"Write a scheme and a host, as in {examples}."
        document.report(at, "bad-value", f"{origin} is not an origin", hint)


def check_header(document: Document, name: str, at: KeyPath, value: object = "") -> None:
    if not HEADER_NAME.fullmatch(name):
        hint = "Use letters, digits and dashes."
        document.report(at, "bad-name", f"{name} is not a header's name", hint, key=True)
    elif name.lower() in FRAMING_HEADERS:
        document.report(at, "conflict", f"toolcast sets {name} itself", "Remove it.", key=True)
    elif CONTROL.search(as_text(value)):
        hint = "Write it on one line, in quotes."
        document.report(at, "bad-value", "a header cannot hold a line break", hint)


def credentials_in(upstream: JsonObject) -> set[str]:
    """The settings that requests carry as credentials, going by either one's name."""
    found = set()
    for part in ("headers", "query"):
        for name, template in upstream.get(part, {}).items():
            settings = SETTING.findall(str(template))
            found |= {each for each in settings if _is_credential(name) or _is_credential(each)}
    # Some APIs take their key as the user's name, with an empty or fixed password.
    user, password = map(SETTING.findall, upstream.get("basic") or ("", ""))
    found.update(password or user, filter(_is_credential, user))
    return found.difference(SETTING.findall(upstream.get("url", "")))


def _is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name)) and not _OTHER_KEY.search(name)
