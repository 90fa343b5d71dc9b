"""Converts a document's ways of signing in to settings, and to the `upstream` that sends them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ...runtime.app.config import FILE_SUFFIX
from ...runtime.app.flags import own_flags
from ...runtime.backends.settings import settings_in
from ...schema.values import JsonObject, cut, listed, mapping, one_or_list, text, without_empty
from ...spec.backends.http.auth import header_and_prefix
from ...spec.backends.http.texts import FRAMING_HEADERS, HEADER_NAME
from ...spec.words import claim
from .body import body_of
from .excerpt import Excerpt
from .loose import UnsupportedError
from .names import identifier
from .operation import Operation, Parameter, ParameterKey
from .prose import plain, sentences
from .schema_reader import Schemas
from .schemas import types_of
from .secrets import is_acted_on, signs_in
from .server import URL_SETTING


def sent_by(upstream: JsonObject) -> dict[ParameterKey, list[str]]:
    """The templates of each parameter that an `upstream` sends."""
    headers, query = (mapping(upstream.get(part)).items() for part in ("headers", "query"))
    found = {("header", name.lower()): [*map(text, listed(each))] for name, each in headers}
    if upstream.get("basic"):
        found.setdefault(("header", "authorization"), []).append("Basic {}")
    if auth := mapping(upstream.get("auth")):
        header, prefix = header_and_prefix(auth)
        found.setdefault(("header", header.lower()), []).append(f"{prefix}{{}}")
    return found | {("query", name): [text(each)] for name, each in query}


@dataclass
class Credentials:
    """The settings and the `upstream` for a document's security schemes.

    Each scheme gives an optional secret, which is sent if it is set. So does each plain parameter
    that holds a credential, since a model must never be asked for one.
    """

    config: JsonObject = field(default_factory=dict)
    headers: dict[str, list[str]] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    basic: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    schemes: dict[str, str] = field(default_factory=dict)
    """The security scheme that a setting is for, if any."""
    _parameters: set[ParameterKey] = field(default_factory=set)
    """The plain parameters that these settings stand for."""
    _only_in_forms: set[ParameterKey] = field(default_factory=set)
    """The form fields that hold a credential for which `upstream` has no place."""
    _shared: dict[str, str] = field(default_factory=dict)
    """The placeholder for each of their names, which an API may take in several places."""
    _taken: set[str] = field(
        default_factory=lambda: {URL_SETTING, *(f[2:].replace("-", "_") for f in own_flags())}
    )

    @classmethod
    def of(cls, excerpt: Excerpt) -> "Credentials":
        found = cls()
        for name, written in mapping(excerpt.root.get("securitySchemes")).items():
            try:
                before = set(found.config)
                found.add(name, excerpt.follow(written))
                found.schemes |= dict.fromkeys(found.config.keys() - before, name)
            except UnsupportedError as error:
                found.notes.append(f"left out the security scheme {cut(name)}: {error}")
        for parameter in _credential_parameters(excerpt):
            found._add_parameter(parameter)
        return found

    @property
    def keys(self) -> set[ParameterKey]:
        """The parameters that carry credentials."""
        return {*sent_by(self.upstream), *self._parameters}

    @property
    def upstream(self) -> JsonObject:
        headers = {name: one_or_list(texts) for name, texts in self.headers.items()}
        sent = without_empty({"headers": headers, "query": self.query, "basic": self.basic})
        return {"url": f"{{{URL_SETTING}}}", **sent}

    def upstream_for(self, schemes: Collection[str]) -> JsonObject:
        """Like `upstream`, but without the credentials of any other security scheme."""
        others = {setting for setting, scheme in self.schemes.items() if scheme not in schemes}

        def is_wanted(templates: object) -> bool:
            return others.isdisjoint(settings_in(templates))

        headers = {name: [*filter(is_wanted, each)] for name, each in self.headers.items()}
        query = {name: each for name, each in self.query.items() if is_wanted(each)}
        basic = self.basic if is_wanted(self.basic) else []
        return Credentials(headers=without_empty(headers), query=query, basic=basic).upstream

    def without(self, parameters: Iterable[Parameter], notes: list[str]) -> Iterator[Parameter]:
        """An operation's parameters without its credentials. `notes` gains those that go unsent."""
        keys = self.keys
        for each in parameters:
            if each.key not in keys:
                yield each
            elif each.key in self._parameters and is_acted_on(each):
                # Without it, a call such as `revoke` would act on the server's own credential.
                yield each
            elif each.key in self._only_in_forms:
                what = f"the credential {cut(each.name)} in a form, where toolcast sends no secret"
                if each.is_required:
                    raise UnsupportedError(f"it needs {what}. A handler can")
                notes.append(f"left out {what}")

    def add(self, name: str, scheme: JsonObject) -> None:
        kind, place, key = (text(scheme.get(each)) for each in ("type", "in", "name"))
        how = text(scheme.get("scheme")).lower() if kind == "http" else kind
        about = plain(scheme.get("description"), 200)
        is_header = HEADER_NAME.fullmatch(key) and key.lower() not in FRAMING_HEADERS
        if how == "basic" and not self.basic:
            what = "The user's name for Basic authentication"
            user = self.add_setting(f"{name} user", what, secret=False)
            password = self.add_setting(f"{name} password", "That user's password", about)
            self.basic = [user, password]
        elif how in ("bearer", "oauth2", "openIdConnect"):
            token = self.add_setting(name, "A bearer token", about)
            self._add_header("Authorization", f"Bearer {token}")
        elif kind == "apiKey" and place == "header" and is_header:
            value = self.add_setting(name, f"The whole value of the {key} header", about)
            self._add_header(key, value)
        elif kind == "apiKey" and place == "cookie" and is_header and "$" not in key:
            value = self.add_setting(name, f"The {key} cookie", about)
            self._add_header("Cookie", f"{key}={value}")
        elif kind == "apiKey" and place == "query" and key and key not in self.query:
            what = f"The query parameter {plain(key, 64)}"
            self.query[key] = self.add_setting(name, what, about)
        elif how != "basic" and key not in self.query:
            raise UnsupportedError(f"toolcast cannot sign in with {cut(how) or 'it'}")

    def _add_parameter(self, parameter: Parameter) -> None:
        name, place, known = parameter.name, parameter.place, self.keys
        self._parameters.add(parameter.key)
        # As in RFC 6750, an API that takes its bearer token elsewhere takes it in the header too.
        has_bearer = any(t.startswith("Bearer ") for t in self.headers.get("Authorization", ()))
        is_bearer = has_bearer and name.lower() in ("token", "access_token") and place != "cookie"
        is_sent_elsewhere = place == "body" and name.lower() in {n.lower() for _, n in known}
        if parameter.key in known or is_bearer or is_sent_elsewhere:
            return
        if place == "body":  # the query is no place for it, since servers log that
            self._only_in_forms.add(parameter.key)
            return
        if place == "cookie":
            if not any(each.startswith(f"{name}=") for each in self.headers.get("Cookie", ())):
                self.add(name, {"type": "apiKey", "in": "cookie", "name": name})
            return
        if name.lower() not in self._shared:
            what = f"{name} header" if place == "header" else f"parameter {plain(name, 64)}"
            self._shared[name.lower()] = self.add_setting(name, f"The whole value of the {what}")
        if place == "header":
            self._add_header(name, self._shared[name.lower()])
        else:
            self.query[name] = self._shared[name.lower()]

    def _add_header(self, name: str, template: str) -> None:
        name = next((known for known in self.headers if known.lower() == name.lower()), name)
        self.headers.setdefault(name, []).append(template)

    def add_setting(
        self, name: str, *about: str, secret: bool = True, default: str | None = None
    ) -> str:
        """Add an optional setting under a free name, and return its placeholder: `{token}`."""
        marks: JsonObject = {"secret": True} if secret else {}
        marks |= {"default": default} if default else {"optional": True}
        return self.declare(name, {"type": "string", **marks, "description": sentences(*about)})

    def declare(self, name: str, setting: JsonObject) -> str:
        key = claim(identifier(name, "key").removesuffix(FILE_SUFFIX.lower()), self._taken, "_")
        self.config[key] = setting
        return f"{{{key}}}"


def _credential_parameters(excerpt: Excerpt) -> list[Parameter]:
    """The plain parameters that hold a credential in most of their operations, form fields last."""
    schemas, votes, found = Schemas(excerpt), Counter[ParameterKey](), {}
    for request in excerpt.operations:
        with suppress(UnsupportedError, RecursionError):
            for each in _plain_parameters(Operation(excerpt, request), schemas):
                found[each.key] = each
                is_credential = signs_in(each) and _may_be_text(each, schemas)
                votes[each.key] += 1 if is_credential else -1
    chosen = (each for key, each in found.items() if votes[key] > 0)
    return sorted(chosen, key=lambda each: each.place == "body")


def _may_be_text(parameter: Parameter, schemas: Schemas) -> bool:
    """A filter such as `has_api_key` is not."""
    return "string" in (types_of(schemas.read(parameter.schema)) or ["string"])


def _plain_parameters(operation: Operation, schemas: Schemas) -> Iterator[Parameter]:
    """Those that may hold a credential: in the query, a header, a cookie or a form."""
    for each in operation.parameters():
        fits_a_header = HEADER_NAME.fullmatch(each.name) and "$" not in each.name
        if (fits_a_header and each.place in ("header", "cookie")) or each.place == "query":
            yield each
    if operation.body().json_type is None:
        yield from body_of(operation, schemas).parameters
