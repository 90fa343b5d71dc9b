"""A spec's `upstream`: where the API is and what every request carries, given the settings."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...schema.values import JsonObject, as_text
from .request import CONTROL

SETTING = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")
USUAL_MESSAGE = (
    "message || error.message || error_description || error || detail || errorMessages || errors"
)


@dataclass(frozen=True, kw_only=True)
class Api:
    """In each text but the two expressions, `{name}` stands for a setting."""

    url: str
    headers: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """A header with several texts has the first whose settings are all set."""
    query: Mapping[str, str] = field(default_factory=dict)
    basic: Sequence[str] | None = None
    message: str | None = None
    """Where an error's body keeps its text, as JMESPath."""
    failed: str | None = None
    """JMESPath that is true of a refusal, for an API that gives those a 2xx status."""

    def base_url(self, settings: JsonObject) -> str:
        filled = SETTING.sub(lambda found: as_text(settings[found[1]]).rstrip("/"), self.url)
        return filled.rstrip("/")

    @property
    def header_texts(self) -> list[tuple[str, str]]:
        return [
            (name, text)
            for name, texts in self.headers.items()
            for text in ([texts] if isinstance(texts, str) else texts)
        ]

    def headers_for(self, settings: JsonObject) -> dict[str, str]:
        headers = {
            name.lower(): text for name, text in _filled(self.header_texts, settings).items()
        }
        if encoded := self._basic(settings):
            headers.setdefault("authorization", f"Basic {encoded}")
        return headers

    def query_for(self, settings: JsonObject) -> dict[str, str]:
        return _filled(self.query.items(), settings)

    def identifying_settings(self, secrets: Iterable[str]) -> list[str]:
        """Those that, with the URL, tell one API from another. A secret may be replaced."""
        templates = [text for _, text in self.header_texts]
        templates += [*self.query.values(), *(self.basic or ())]
        sent = {name for template in templates for name in SETTING.findall(template)}
        return sorted(sent.difference(secrets))

    def encoded_secrets(self, settings: JsonObject) -> list[str]:
        """What is sent for a secret in a form that does not contain the secret's own text."""
        return [encoded] if (encoded := self._basic(settings)) else []

    def problems(self, settings: JsonObject) -> dict[str, str]:
        """By setting, why its value cannot be used, though it fits its schema."""
        found = {
            name: "goes in a header, so it cannot hold a line break or a control character"
            for _, template in self.header_texts
            for name in SETTING.findall(template)
            if CONTROL.search(as_text(settings.get(name, "")))
        }
        names = SETTING.findall(self.url)
        if set(names) <= settings.keys() and (fault := url_fault(self.base_url(settings))):
            found |= dict.fromkeys(names, f"is part of the API's URL, which {fault}")
        return found

    def _basic(self, settings: JsonObject) -> str | None:
        parts = _filled([("", ":".join(self.basic))] if self.basic else [], settings)
        return base64.b64encode(parts[""].encode()).decode() if parts else None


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


def _filled(templates: Iterable[tuple[str, str]], settings: JsonObject) -> dict[str, str]:
    """An entry that names an unset setting is left out."""
    filled: dict[str, str] = {}
    for name, template in templates:
        if set(SETTING.findall(template)) <= settings.keys():
            filled.setdefault(
                name, SETTING.sub(lambda found: as_text(settings[found[1]]), template)
            )
    return filled
