"""Resolving an upstream's `auth`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ....runtime.backends.http.api import Api
from ....runtime.backends.http.ways import Auth, CallerHeader, Login, OAuth
from ....runtime.backends.settings import settings_in
from ....schema.values import JsonObject, KeyPath, members_of, without
from ...expressions import check_expression
from ...model import ConfigSpec
from ...references import may_be_absent
from ...source.diagnostics import did_you_mean
from ...source.document import Document
from ...source.durations import seconds
from ..settings import check_templates
from .auth_keys import WAYS
from .texts import check_header, check_url, is_credential

# Clients, browsers and proxies set these themselves.
_TAKEN_HEADER = re.compile(
    r"(?i)(proxy-)?authorization|cookie|accept|origin|user-agent|idempotency-key|forwarded|via"
    r"|(content|mcp|x-forwarded)-.*"
)


def resolve_auth(
    declared: JsonObject, api: Api, at: KeyPath, config: ConfigSpec | None, document: Document
) -> Auth | None:
    """None if it has no one way to get a token, which is reported."""
    written = [way for way in WAYS if way in document.node(at).members]
    if len(written) != 1:
        message = f"`auth` has {' and '.join(written) or 'no way to get a token'}"
        hint = f"Give it one of {', '.join(WAYS)}."
        document.report(at, "conflict" if written else "missing-key", message, hint, key=True)
    if len(written) != 1 or (way := written[0]) not in declared:
        return None
    own, own_at = declared[way], (*at, way)
    if way == "caller_header":
        auth: Auth = _caller_header(own, own_at, document)
    else:
        check_templates(document, own, own_at, config)
        _check_secrets(way, own, own_at, document)
        if way == "login":
            auth = _login(own, own_at, config, document)
        else:
            check_url(document, own["token_url"], (*own_at, "token_url"), config, is_base=False)
            auth = _oauth(way, own, own_at, document)
    header, prefix = header_and_prefix(declared)
    _check_sending(header, prefix, at, document)
    auth = replace(auth, header=header, prefix=prefix, together=_together(auth, api, config))
    return replace(auth, left_out=_left_out(declared, auth, api, at, config, document))


def header_and_prefix(declared: JsonObject) -> tuple[str, str]:
    """How an `auth` sends its token."""
    header = declared.get("header", "Authorization")
    return header, declared.get("prefix", "Bearer " if header.lower() == "authorization" else "")


def _caller_header(name: str, at: KeyPath, document: Document) -> CallerHeader:
    check_header(document, name, at)
    if _TAKEN_HEADER.fullmatch(name):
        message = f"{name} has a meaning already"
        hint = "Name one of your own, such as X-Api-Token."
        if name.lower() == "authorization":
            message = "callers sign in with this header, and MCP forbids passing that token on"
            hint += " Or use `exchange`."
        document.report(at, "conflict", message, hint)
    return CallerHeader(name=name)


def _oauth(way: Any, declared: JsonObject, at: KeyPath, document: Document) -> OAuth:
    members = without(declared, "token_url")
    if declared.get("flavor") == "entra":
        members.setdefault("client_auth", "body")
        for key in declared.keys() & {"audience", "resource"}:
            message, hint = f"Entra takes no {key}", "Name the API in `scopes`."
            document.report((*at, key), "conflict", message, hint, key=True)
        if not declared.get("scopes"):
            hint = "Name the API in them, as in ['api://CLIENT_ID/.default']."
            document.report(at, "missing-key", "Entra needs scopes", hint, key=True)
    return OAuth(way=way, url=declared["token_url"], **members)


def _login(
    declared: JsonObject, at: KeyPath, config: ConfigSpec | None, document: Document
) -> Login:
    method, target = declared["request"].split(" ", 1)
    check_url(document, target, (*at, "request"), config, is_base=False)
    members = without(declared, "request")
    bodies = [key for key in ("body", "form") if key in declared]
    if len(bodies) > 1 or (bodies and method == "GET"):
        message = "a GET has no body" if method == "GET" else "it has both `body` and `form`"
        hint = "Use a POST." if method == "GET" else "Keep one of the two."
        document.report((*at, bodies[-1]), "conflict", message, hint, key=True)
    if "token" in declared:
        check_expression(document, declared["token"], (*at, "token"))
    if "ttl" in declared:
        members["ttl"] = seconds(declared["ttl"])
        if not members["ttl"]:
            document.report((*at, "ttl"), "bad-value", "no token could be used", "Write, say, 30m.")
    # Like any request's path, one here goes below the API's URL.
    return Login(method=method, url=f".{target}" if target[0] == "/" else target, **members)


def _check_sending(header: str, prefix: str, at: KeyPath, document: Document) -> None:
    check_header(document, header, (*at, "header"))
    if re.fullmatch("(?i)accept|content-.*", header):
        message = f"{header} has a meaning already"
        document.report((*at, "header"), "conflict", message, "Name another.")
    at = (*at, "prefix")
    if not (prefix.isascii() and prefix.isprintable()) or "{" in prefix:
        hint = "The token follows it, so write only a word such as 'Bearer '."
        document.report(at, "bad-value", "a prefix is plain text on one line", hint)
    elif header.lower() == "authorization" and prefix.isalpha():
        hint = f"Write '{prefix} ', in quotes and with the space."
        document.report(at, "bad-value", f"the token would be joined to {prefix}", hint)


def _secret_texts(way: str, declared: JsonObject) -> Iterator[tuple[KeyPath, Any]]:
    """Each value that is a credential, after its path."""

    def within(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
        for key, item in members_of(value).items():
            if isinstance(item, dict | list):
                yield from within(item, (*path, key))
            elif any(map(_opens_a_login, [str(key), *settings_in(item)])):
                yield (*path, key), item

    if way == "login":
        for key in ("body", "form"):
            yield from within(declared.get(key), (key,))
    else:
        yield from (
            ((key,), declared[key]) for key in ("client_secret", "token") if key in declared
        )


def _opens_a_login(name: str) -> bool:
    return is_credential(name) or bool(re.search(r"(?i)(pwd?|\bpin|pass(code|phrase)|otp)$", name))


def secrets_of(declared: JsonObject) -> set[str]:
    """The settings that an `auth` sends as credentials."""
    ways = (way for way in WAYS if isinstance(declared.get(way), dict))
    texts = [text for way in ways for _, text in _secret_texts(way, declared[way])]
    return set(settings_in(texts))


def _check_secrets(way: str, declared: JsonObject, at: KeyPath, document: Document) -> None:
    for path, text in _secret_texts(way, declared):
        if type(text) in (str, int) and text and not any(settings_in(text)):
            message = f"this {path[-1]} would be written into generated files"
            hint = f"Declare a setting under `config`, and write '{{{path[-1]}}}'."
            document.report((*at, *path), "secret-in-spec", message, hint)


def _together(auth: Auth, api: Api, config: ConfigSpec | None) -> tuple[str, ...]:
    if config is None:
        return ()
    own = (auth.settings - api.settings) & config.variables.keys()
    return tuple(sorted(name for name in own if may_be_absent(config.fields.schema, name)))


def _left_out(
    declared: JsonObject,
    auth: Auth,
    api: Api,
    at: KeyPath,
    config: ConfigSpec | None,
    document: Document,
) -> tuple[str, ...]:
    """An API that gets two credentials may go by either, so a caller's must be the only one."""
    sent = {f"headers.{name}": (name, texts) for name, texts in api.headers.items()}
    sent |= {f"query.{name}": (name, text) for name, text in api.query.items()}
    names, kept = [name for name, _ in sent.values()], declared.get("keep", [])
    if kept and not auth.caller_header:
        message = "`keep` is for `exchange` and `caller_header`"
        document.report((*at, "keep"), "conflict", message, "Delete it.", key=True)
    for number, name in enumerate(kept):
        if name not in names:
            hint = did_you_mean(name, names, "Name a key of `headers` or `query`.")
            document.report((*at, "keep", number), "bad-value", f"no request has {name}", hint)
        elif name.lower() == auth.header.lower():
            message = f"the caller's token goes in {name}"
            document.report((*at, "keep", number), "conflict", message, "Delete it.")

    def is_own(name: str, texts: Any) -> bool:
        used = set(settings_in(texts))
        return bool(config and used & {*config.secrets}) if used else is_credential(name)

    own = (
        place for place, (name, texts) in sent.items() if name not in kept and is_own(name, texts)
    )
    return tuple(own) if auth.caller_header else ()
