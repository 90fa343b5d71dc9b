"""Gives each server that a document's operations are on an upstream."""

import copy
import keyword
import re
from collections.abc import Sequence

from ...runtime.backends.http.request import PATH
from ...runtime.backends.settings import settings_in
from ...runtime.contract.backends import USUAL
from ...schema.collecting import grouped
from ...schema.values import JsonObject, without, without_empty
from ...spec.words import claim
from .credentials import Credentials
from .excerpt import Excerpt
from .flows import auth_of, flows_of, scopes_by_scheme
from .names import identifier
from .server import URL_SETTING, base_urls, url_setting, usual_url


class Upstreams:
    """The server of most operations is `upstream`. Each other one gets a name under `upstreams`."""

    def __init__(self, excerpt: Excerpt, requests: Sequence[str], failed: str) -> None:
        self.credentials = Credentials.of(excerpt)
        self._excerpt, self._url = excerpt, usual_url(excerpt, requests)
        self._reading = without_empty({"failed": failed})
        self._token_urls = {flow.url for flow in flows_of(excerpt)}
        self._names: dict[str, str] = {}
        """By request, for those on other servers."""
        self._others: JsonObject = {}
        self._settings: dict[str, str] = {}
        """The upstream that each setting for another URL belongs to."""
        elsewhere = ((base_urls(excerpt, excerpt.operations[each]), each) for each in requests)
        by_url = grouped((urls[0], each) for urls, each in elsewhere if self._url not in urls)
        auth = auth_of(excerpt, requests, self.credentials, self._url if by_url else None)
        self._auth = without_empty({"auth": auth})
        self._usual = self.credentials.upstream | self._auth | self._reading
        taken = {USUAL, *keyword.kwlist}
        for url, own in by_url.items():
            self._add(claim(self._name_for(url), taken, "_"), url, own)

    def name_of(self, request: str) -> str | None:
        return self._names.get(request)

    def gives_tokens(self, request: str) -> bool:
        """Whether an operation is the token endpoint of one of the document's flows."""
        method, path = request.split(" ", 1)
        base = base_urls(self._excerpt, self._excerpt.operations[request])[0]
        names = (base + path, path, path.removeprefix("/"))
        return method == "POST" and not self._token_urls.isdisjoint(names)

    def sections(self, tools: JsonObject) -> JsonObject:
        """`config`, `upstream` and `upstreams`, with only the others that these tools use."""
        used = {tool["http"].get("upstream") for tool in tools.values()}
        unused = (setting for setting, name in self._settings.items() if name not in used)
        config = {URL_SETTING: url_setting(self._url), **without(self.credentials.config, *unused)}
        others = {name: each for name, each in self._others.items() if name in used}
        return without_empty({"config": config, "upstream": self._usual, "upstreams": others})

    def _add(self, name: str, url: str, requests: list[str]) -> None:
        rest = url.removeprefix(self._url)
        if self._url and PATH.fullmatch(rest) and "{" not in rest and rest != url:
            template = f"{{{URL_SETTING}}}{rest}"
        else:
            setting = url_setting(url, f"The whole base URL of the {name} operations")
            template = self.credentials.declare(f"{name} url", setting)
            self._settings[template[1:-1]] = name
        self._others[name] = self._signing_in(requests) | {"url": template} | self._reading
        self._names |= dict.fromkeys(requests, name)

    def _signing_in(self, requests: list[str]) -> JsonObject:
        """Another server gets only the credentials that the document says it takes."""
        excerpt, known = self._excerpt, self.credentials.schemes
        named = set(scopes_by_scheme(excerpt, requests))
        stated = [excerpt.root, *(excerpt.operations[each] for each in requests)]
        if not any("security" in each for each in stated):
            named = set(known.values())
        has_auth = any(known.get(setting) in named for setting in settings_in(self._auth))
        return self.credentials.upstream_for(named) | copy.deepcopy(self._auth if has_auth else {})

    def _name_for(self, url: str) -> str:
        """The first word that the usual URL lacks, as `uploads` in https://uploads.example.com."""
        usual = {"http", "https", "www", *_words(self._url)}
        own = (word for word in _words(url) if word not in usual and word[0].isalpha())
        return identifier(next(own, "other")[:40], "other")


def _words(url: str) -> list[str]:
    return re.findall("[a-z0-9]+", url.lower())
