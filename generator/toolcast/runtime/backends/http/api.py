"""An upstream that is an HTTP API: its URL, and what every request carries."""

from __future__ import annotations

import base64
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from ....schema.values import JsonObject, as_text
from ...contract.backends import UpstreamInfo
from ...contract.server import ServerInfo
from ..settings import SETTING, fill_each, fill_if_set, fill_url, settings_in
from .request import CONTROL, cookie_header
from .urls import url_fault

if TYPE_CHECKING:
    from .ways import Auth


@dataclass(frozen=True, kw_only=True)
class Api(UpstreamInfo):
    """An upstream with a `url`, in a generated registry.

    In `url`, `headers`, `query`, `basic` and `download_origins`, `{name}` stands for a setting. A
    header, query parameter or origin that names an unset setting is left out.
    """

    url: str
    headers: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """A header may have several templates. The first whose settings are all set is used."""
    query: Mapping[str, str] = field(default_factory=dict)
    basic: Sequence[str] | None = None
    """The user name and password for HTTP Basic authentication."""
    message: str | None = None
    """The JMESPath of the message in an error's body."""
    failed: str | Literal[False] | None = None
    """A JMESPath that is true of a refusal with a 2xx status. With False, any 2xx is a success."""
    download_origins: Sequence[str] = field(default_factory=tuple)
    """The other origins to which a read may be redirected. `*` stands for a part of a host."""
    auth: Auth | None = None

    kind = "api"

    def base_url(self, settings: JsonObject) -> str:
        return fill_url(self.url, settings).rstrip("/")

    @property
    def settings(self) -> set[str]:
        of_auth = self.auth.settings if self.auth else ()
        return {*self.settings_in_url, *self._sent_settings, *of_auth}

    @property
    def _sent_settings(self) -> set[str]:
        return set(settings_in([self.headers, self.query, self.basic]))

    @property
    def settings_in_url(self) -> list[str]:
        return SETTING.findall(self.url)

    @property
    def header_texts(self) -> list[tuple[str, str]]:
        """Each header's name with each of its templates, in order."""
        return [
            (name, text)
            for name, texts in self.headers.items()
            for text in ([texts] if isinstance(texts, str) else texts)
        ]

    def headers_for(self, settings: JsonObject) -> dict[str, str]:
        filled = fill_each(self.header_texts, settings)
        headers = {name.lower(): text for name, text in filled.items()}
        if "cookie" in headers:  # an API may need several cookies, and takes them in one header
            texts = (text for name, text in self.header_texts if name.lower() == "cookie")
            headers["cookie"] = cookie_header(fill_if_set(text, settings) or "" for text in texts)
        if encoded := self._basic_credentials(settings):
            headers.setdefault("authorization", f"Basic {encoded}")
        return headers

    def query_for(self, settings: JsonObject) -> dict[str, str]:
        return fill_each(self.query.items(), settings)

    def carried(self, settings: JsonObject) -> object:
        way = self.auth and self.auth.way
        return [self.base_url(settings), self.headers_for(settings), self.query_for(settings), way]

    def without_own_credentials(self) -> Api:
        """What a request still carries when it is sent as a caller."""
        left_out = self.auth.left_out if self.auth else ()
        return replace(
            self,
            headers={n: each for n, each in self.headers.items() if f"headers.{n}" not in left_out},
            query={n: each for n, each in self.query.items() if f"query.{n}" not in left_out},
            basic=None,
        )

    def destinations(self, settings: JsonObject) -> list[Sequence[str]]:
        return [self.settings_in_url, self.auth.destination(settings) if self.auth else ()]

    def whose_account(self, secrets: Collection[str]) -> str:
        own = ", ".join(sorted(self._sent_settings.intersection(secrets)))
        if self.auth and self.auth.caller_header:
            locally = f"the server's, with the secret {own}" if own else "none"
            return f"Each caller's own: {self.auth.how}. Over stdio, {locally}."
        if not (self.auth or own or self.basic):
            return "None: no secret is sent."
        ways = [self.auth.how if self.auth else "", own and f"it sends the secret {own}"]
        how = ", or else ".join(filter(None, ways)) or "it sends Basic credentials"
        return f"The server's, for every caller: {how}."

    @property
    def caller_header(self) -> str | None:
        return self.auth.caller_header if self.auth else None

    @property
    def settings_sent_as_caller(self) -> Collection[str]:
        return self.without_own_credentials()._sent_settings if self.caller_header else ()

    def token_in(self, value: str) -> str:
        """People paste a token with its prefix as often as without."""
        prefix = self.auth.prefix if self.auth else ""
        has_prefix = prefix.endswith(" ") and value[: len(prefix)].lower() == prefix.lower()
        return value[len(prefix) :].lstrip() if has_prefix else value

    @property
    def has_tokens(self) -> bool:
        return self.auth is not None

    def needs_store(self, settings: JsonObject) -> bool:
        return bool(self.auth and self.auth.way == "refresh_token" and self.auth.is_set(settings))

    def problem_over_http(self, settings: JsonObject, checks_tokens: bool) -> str | None:
        if not (self.auth and self.auth.way == "exchange"):
            return None
        if not checks_tokens:
            return "exchanges tokens, so the server must check tokens, as with --jwt-issuer"
        unset = ", ".join(sorted(self.auth.settings - settings.keys()))
        return f"exchanges tokens, which needs the settings {unset}" if unset else None

    def download_origins_for(self, settings: JsonObject) -> list[str]:
        return [origin for each in self.download_origins if (origin := fill_if_set(each, settings))]

    def identifying_settings(self, secrets: Iterable[str]) -> list[str]:
        """The settings that requests carry, which with the URL tell one upstream from another.

        Secrets are left out, so that replacing one does not end a cursor. Stored keys are found by
        these settings too, so the choice of them must never change.
        """
        return sorted(self._sent_settings.difference(secrets))

    def encoded_secrets(self, settings: JsonObject) -> list[str]:
        return [encoded] if (encoded := self._basic_credentials(settings)) else []

    def problems(self, settings: JsonObject) -> dict[str, str]:
        found = {
            name: "goes in a header, so it cannot hold a line break or a control character"
            for _, template in self.header_texts
            for name in SETTING.findall(template)
            if CONTROL.search(as_text(settings.get(name, "")))
        }
        names = self.settings_in_url
        if set(names) <= settings.keys() and (fault := url_fault(self.base_url(settings))):
            found |= dict.fromkeys(names, f"is part of the API's URL, which {fault}")
        elif self.auth:
            found |= self.auth.problems(settings)
        return found

    def _basic_credentials(self, settings: JsonObject) -> str | None:
        text = fill_if_set(":".join(self.basic), settings) if self.basic else None
        return None if text is None else base64.b64encode(text.encode()).decode()


def apis_of(server: ServerInfo) -> dict[str, Api]:
    return apis_among(server.all_upstreams)


def apis_among(upstreams: Mapping[str, UpstreamInfo]) -> dict[str, Api]:
    """A subclass of `Api` is another kind of upstream, which has the same credentials."""
    return {name: each for name, each in upstreams.items() if type(each) is Api}
