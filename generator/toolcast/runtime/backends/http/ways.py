"""An upstream's `auth`, in a generated registry. In its texts, `{name}` stands for a setting."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, Self
from urllib.parse import urljoin

from ....schema.values import JsonObject
from ...support import limits
from ..settings import fill_if_set, fill_url, settings_in
from .urls import url_fault


@dataclass(frozen=True, kw_only=True)
class Auth:
    """How a token is sent. Each subclass is a way to get one."""

    way: str
    """Its key in the spec."""
    header: str = "Authorization"
    prefix: str = "Bearer "
    left_out: Sequence[str] = ()
    """The server's own credentials, which a request as a caller lacks: `headers.X` or `query.x`."""
    together: Sequence[str] = ()
    """The optional settings that only this uses. An operator who sets one must mean to use it."""
    url: str = ""
    """Where a token is fetched. It may be relative to the API's URL."""
    TEXTS: ClassVar[Sequence[str]] = ()
    """The other members that may name settings."""

    @cached_property
    def settings(self) -> set[str]:
        return set(settings_in([self.url, *(getattr(self, name) for name in self.TEXTS)]))

    @cached_property
    def needed(self) -> set[str]:
        return self.settings

    def is_set(self, settings: JsonObject) -> bool:
        """Like a header, it is not used if a setting that it needs is unset."""
        return self.needed <= settings.keys()

    def filled(self, settings: JsonObject, api_url: str) -> Self:
        texts = {name: fill_if_set(getattr(self, name), settings) for name in self.TEXTS}
        return replace(self, url=urljoin(f"{api_url}/", fill_url(self.url, settings)), **texts)

    def destination(self, settings: JsonObject) -> list[str]:
        """The settings that name the token endpoint, unless it is found from the API's URL."""
        is_whole = self.is_set(settings) and "://" in fill_url(self.url, settings)
        return list(settings_in(self.url)) if is_whole else []

    def problems(self, settings: JsonObject) -> dict[str, str]:
        if unset := self.needed - settings.keys():
            given = next((name for name in self.together if name in settings), None)
            return dict.fromkeys(unset, f"is missing, and goes with {given}") if given else {}
        url = fill_url(self.url, settings)
        lacks_scheme = re.match(r"[\w-]+[.:]", url)  # it would be taken for a path
        try:
            fault = url_fault(
                url if lacks_scheme else urljoin("http://api/", url), may_have_query=True
            )
        except ValueError:
            fault = "is no URL"
        why = f"is part of the URL for tokens, which {fault}"
        return dict.fromkeys(settings_in(self.url), why) if fault else {}

    @property
    def caller_header(self) -> str | None:
        return None

    @property
    def how(self) -> str:
        """How the token is got, as a clause for people."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class OAuth(Auth):
    """A grant of RFC 6749, or the exchange of RFC 8693."""

    way: Literal["client_credentials", "refresh_token", "exchange"]
    client_id: str
    client_secret: str | None = field(default=None, repr=False)
    client_auth: Literal["basic", "body"] = "basic"
    token: str | None = field(default=None, repr=False)
    """The first refresh token."""
    scopes: Sequence[str] = ()
    audience: str | None = None
    resource: str | None = None
    flavor: Literal["entra"] | None = None
    TEXTS = ("client_id", "client_secret", "token", "scopes", "audience", "resource")

    @cached_property
    def needed(self) -> set[str]:
        """A refresh token may be that of a public client, which has no secret."""
        spared = settings_in(self.client_secret) if self.way == "refresh_token" else ()
        return self.settings.difference(spared)

    @property
    def caller_header(self) -> str | None:
        return "authorization" if self.way == "exchange" else None

    @property
    def how(self) -> str:
        return {
            "client_credentials": "it fetches a token with its client credentials",
            "refresh_token": "it fetches a token with a refresh token",
            "exchange": "the token with which they sign in is exchanged",
        }[self.way]


@dataclass(frozen=True, kw_only=True)
class Login(Auth):
    """An API's own request for a token."""

    way: str = "login"
    method: str = "POST"
    body: JsonObject | None = field(default=None, repr=False)
    form: JsonObject | None = field(default=None, repr=False)
    token: str = "access_token"
    """The JMESPath of the token in the answer."""
    ttl: float = limits.TOKEN_SECONDS
    TEXTS = ("body", "form")

    @property
    def how(self) -> str:
        return "it logs in for a token"


@dataclass(frozen=True, kw_only=True)
class CallerHeader(Auth):
    way: str = "caller_header"
    name: str
    """The header in which a caller gives this server the token."""

    @property
    def caller_header(self) -> str:
        return self.name.lower()

    @property
    def how(self) -> str:
        return f"they bring a token in the header {self.name}"
