"""Resolving an upstream that is an HTTP API."""

import re
from dataclasses import replace

from ....runtime.backends.http.api import Api
from ....runtime.backends.settings import SETTING
from ....schema.values import JsonObject, KeyPath
from ...expressions import check_expression
from ...model import ConfigSpec
from ...source.document import Document
from ..settings import as_written, check_always_set, check_templates
from .auth import resolve_auth, secrets_of
from .texts import check_header, check_url, is_credential

_ORIGIN = re.compile(r"https?://((\*\.)?[\w-]+(\.[\w-]+)*|\[[0-9A-Fa-f:]+\])(:\d+)?/?", re.ASCII)


def resolve_api(
    declared: JsonObject,
    at: KeyPath,
    config: ConfigSpec | None,
    document: Document,
    url_key: str = "url",
) -> Api:
    api = Api(
        url=declared.get(url_key, "http://localhost"),  # if it is missing, that is reported already
        headers=as_written(document, declared, (*at, "headers")),
        query=as_written(document, declared, (*at, "query")),
        basic=declared.get("basic"),
        message=declared.get("message"),
        failed=declared.get("failed"),
        download_origins=declared.get("download_origins", ()),
    )
    check_templates(document, api.url, (*at, url_key), config)
    for key in ("headers", "query", "basic", "download_origins"):
        check_templates(document, getattr(api, key), (*at, key), config)
    for name, template in api.header_texts:
        check_header(document, name, (*at, "headers", name), template)
    for key in ("message", "failed"):
        if isinstance(declared.get(key), str):
            check_expression(document, declared[key], (*at, key))
    for number, origin in enumerate(api.download_origins):
        _check_origin(document, origin, (*at, "download_origins", number))
    check_url(document, api.url, (*at, url_key), config)
    check_always_set(document, api.url, (*at, url_key), config, "the URL")
    if "auth" not in declared:
        return api
    return replace(api, auth=resolve_auth(declared["auth"], api, (*at, "auth"), config, document))


def _check_origin(document: Document, origin: str, at: KeyPath) -> None:
    if not (SETTING.fullmatch(origin) or _ORIGIN.fullmatch(SETTING.sub("1", origin))):
        examples = "https://files.example.com or https://*.example.com"
        hint = f"Write a scheme and a host, as in {examples}."
        document.report(at, "bad-value", f"{origin} is not an origin", hint)


def credentials_in(upstream: JsonObject) -> set[str]:
    """The settings that requests carry as credentials, going by either one's name."""
    found = set()
    for part in ("headers", "query", "env"):
        for name, template in upstream.get(part, {}).items():
            settings = SETTING.findall(str(template))
            found |= {each for each in settings if is_credential(name) or is_credential(each)}
    found.update(filter(is_credential, SETTING.findall(str(upstream.get("command", "")))))
    # Some APIs take their key as the user's name, with an empty or fixed password.
    user, password = map(SETTING.findall, upstream.get("basic") or ("", ""))
    found.update(password or user, filter(is_credential, user))
    found |= secrets_of(upstream.get("auth", {}))
    return found.difference(SETTING.findall(upstream.get("url") or upstream.get("mcp", "")))
