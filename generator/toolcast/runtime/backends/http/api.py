"""A spec's `upstream`: the API's URL, and the headers and query that every request carries."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from ....schema.values import JsonObject, as_text
from ...contract.backends import UpstreamInfo
from ...contract.server import ServerInfo
from .request import CONTROL, cookie_header

SETTING = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")


@dataclass(frozen=True, kw_only=True)
class Api(UpstreamInfo):
    """The `upstream` of a spec, in a generated registry.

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

    def base_url(self, settings: JsonObject) -> str:
        filled = SETTING.sub(lambda found: as_text(settings[found[1]]).rstrip("/"), self.url)
        return filled.rstrip("/")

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
        filled = _fill_each(self.header_texts, settings)
        headers = {name.lower(): text for name, text in filled.items()}
        if "cookie" in headers:  # an API may need several cookies, and takes them in one header
            texts = (text for name, text in self.header_texts if name.lower() == "cookie")
            headers["cookie"] = cookie_header(_fill(text, settings) or "" for text in texts)
        if encoded := self._basic_credentials(settings):
            headers.setdefault("authorization", f"Basic {encoded}")
        return headers

    def query_for(self, settings: JsonObject) -> dict[str, str]:
        return _fill_each(self.query.items(), settings)

    def carried(self, settings: JsonObject) -> object:
        return [self.base_url(settings), self.headers_for(settings), self.query_for(settings)]

    def download_origins_for(self, settings: JsonObject) -> list[str]:
        return [origin for each in self.download_origins if (origin := _fill(each, settings))]

    def identifying_settings(self, secrets: Iterable[str]) -> list[str]:
        """The settings that requests carry, which with the URL tell one upstream from another.

        Secrets are left out, so that replacing one does not end a cursor. Stored keys are found by
        these settings too, so the choice of them must never change.
        """
        templates = [text for _, text in self.header_texts]
        templates += [*self.query.values(), *(self.basic or ())]
        sent = {name for template in templates for name in SETTING.findall(template)}
        return sorted(sent.difference(secrets))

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
        return found

    def _basic_credentials(self, settings: JsonObject) -> str | None:
        text = _fill(":".join(self.basic), settings) if self.basic else None
        return None if text is None else base64.b64encode(text.encode()).decode()


def api_of(server: ServerInfo) -> Api:
    """The `upstream` of a server that is known to have one."""
    assert isinstance(server.upstream, Api)
    return server.upstream


def url_fault(url: str) -> str | None:
    """Why a text cannot be an API's base URL, as the end of a sentence."""
    try:
        parts = urlsplit(url)
        is_complete = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_complete = False
    if not is_complete or re.search(r"[\s\x00-\x1f\x7f]", url):
        return "must start with http:// or https:// and a host, and hold no spaces"
    if "@" in parts.netloc:
        return "cannot hold a user name or a password"
    if "?" in url or "#" in url:
        return "cannot hold a query or a fragment"
    return None


def _fill(template: str, settings: JsonObject) -> str | None:
    """The template with the settings put in, or None if one that it names is unset."""
    if set(SETTING.findall(template)) <= settings.keys():
        return SETTING.sub(lambda found: as_text(settings[found[1]]), template)
    return None


def _fill_each(templates: Iterable[tuple[str, str]], settings: JsonObject) -> dict[str, str]:
    """For each name, the first of its templates that can be filled."""
    filled: dict[str, str] = {}
    for name, template in templates:
        if (text := _fill(template, settings)) is not None:
            filled.setdefault(name, text)
    return filled
