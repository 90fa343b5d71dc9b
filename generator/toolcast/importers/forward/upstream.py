"""Writes a source on the command line as an upstream, with a setting for each secret in it."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from ...runtime.app.config import flag
from ...runtime.app.flags import own_flags
from ...runtime.backends.settings import settings_in
from ...runtime.contract.backends import USUAL
from ...runtime.support.finders import MASK
from ...runtime.support.scrubbing import scrub, scrub_arguments
from ...schema.values import ABSENT, JsonObject, as_text, listed, mapping, without_empty
from ...spec import InputError
from ...spec.backends.http.texts import is_credential
from ...spec.words import claim, snake_case
from ..merge import value_at

_RANDOM = re.compile(r"(?=[\w=-]*\d)(?=[\w=-]*[A-Za-z])[\w=-]{24,}")
_MAY_BE_A_SETTING = re.compile(r"\{\{? *\w+ *\}|\$\w")
_FILE_NAME = re.compile(r"\.\.?|.*/.*|[\w-]+\.\w+")
_NAMES_A_FILE = re.compile(r"(?i)[\w-]*[-_](path|file|dir|directory|folder|db)")


def _in_full(text: str, name: str) -> str:
    """A path as it is from any folder, since a host starts a server in one of its own choice.

    `name` is the flag or variable that has it. The file may be one that the server will make.
    """
    if not _FILE_NAME.fullmatch(text) or text.startswith(("/", "~")) or "://" in text:
        return text
    is_path = text.startswith(("./", "../")) or _NAMES_A_FILE.fullmatch(name)
    return os.path.abspath(text) if is_path or os.path.exists(text) else text


class Upstream:
    """One server's entry under `upstreams`, as `declared`, and its settings, as `config`."""

    def __init__(self, prefix: str, taken: Collection[str]) -> None:
        """`prefix` starts the name of each setting, and `taken` are those that the spec has."""
        self.declared: JsonObject = {}
        self.config: JsonObject = {}
        self.values: JsonObject = {}
        """The settings for this run. They are never written."""
        self._prefix, self._taken = prefix, {*taken, "caller"}

    def of_command(self, command: Sequence[str], env: Sequence[str]) -> "Upstream":
        """`env` has `NAME` for one of our own variables, or `NAME=VALUE`."""
        arguments = list(map(self._argument, ["", *command], command, scrub_arguments(command)))
        variables = dict(map(self._variable, env))
        self.declared = without_empty({"command": arguments, "env": variables})
        return self

    def of_url(self, url: str, headers: Mapping[str, str]) -> "Upstream":
        parts = urlsplit(url)
        plain = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        default = {} if _RANDOM.search(parts.path) else {"default": plain}  # or it may be a secret
        about = {"description": "The MCP server's URL.", "format": "uri"}
        self.declared = {"mcp": self._setting("url", plain, about | default)}
        if parts.username is not None:
            given = {"user": parts.username, "password": parts.password or ""}
            self.declared["basic"] = [
                text and self._secret(name, unquote(text), f"The {name} for the server.")
                for name, text in given.items()
            ]
        query = {
            name: self._sent(name, text, "query parameter") for name, text in parse_qsl(parts.query)
        }
        sent = {name: self._sent(name, text, "header") for name, text in headers.items()}
        self.declared |= without_empty({"headers": sent, "query": query})
        return self

    @property
    def address(self) -> JsonObject:
        """Where the server is, which an update may change, and how its settings are named."""
        urls = [self.config[n].get("default") for n in settings_in(self.declared.get("mcp"))]
        where = {"command": self.declared.get("command"), "url": urls and urls[0]}
        return without_empty(where | {"prefix": self._prefix})

    def _argument(self, before: str, argument: str, scrubbed: str) -> str:
        follows_a_flag = before.startswith("-") and "=" not in before and argument[:1] != "-"
        if scrubbed == argument and follows_a_flag and is_credential(before.lstrip("-")):
            scrubbed = MASK
        if scrubbed != argument or ("://" in argument and _RANDOM.search(argument)):
            lead = scrubbed.removesuffix(MASK)
            lead = lead if lead != scrubbed and argument.startswith(lead) else ""
            name = lead or (before if scrubbed == MASK else "secret")
            return lead + self._secret(
                name, argument.removeprefix(lead), "A secret argument of the server."
            )
        if _MAY_BE_A_SETTING.search(argument):  # a spec has no escape for that
            return self._setting(
                "argument",
                argument,
                {"default": argument, "description": "An argument of the server."},
            )
        name, equals, value = argument.partition("=")
        if equals and name.startswith("-"):
            return f"{name}={_in_full(value, name)}"
        return _in_full(argument, before) if before or "/" in argument else argument

    def _variable(self, given: str) -> tuple[str, str]:
        name, has_value, value = given.partition("=")
        if not (has_value or name in os.environ):
            raise InputError.of(
                "--env", "bad-value", f"{name} is not set", f"Set it, or write {name}=VALUE."
            )
        value = value if has_value else os.environ[name]
        about = {"env": name, "description": f"The server's {name}."}
        if is_credential(name) or scrub(f"{name}={value}") != f"{name}={value}":
            return name, self._setting(name, value, about | {"secret": True})
        if has_value and not _MAY_BE_A_SETTING.search(value):
            return name, _in_full(value, name)
        return name, self._setting(name, value, about | ({"default": value} if has_value else {}))

    def _sent(self, name: str, text: str, what: str) -> str:
        """Any header or query parameter may open the server, so none is written into the spec."""
        scheme = (
            re.match(r"(?i)(bearer|token|basic) +", text)
            if name.lower() == "authorization"
            else None
        )
        lead = scheme[0] if scheme else ""
        about = (
            f"What follows {lead.strip()} in the {what} {name}." if lead else f"The {what} {name}."
        )
        if is_credential(name) or _RANDOM.search(text):
            return lead + self._secret("token" if lead else name, text.removeprefix(lead), about)
        return self._setting(name, text, {"description": about})

    def _secret(self, name: str, value: str, description: str) -> str:
        return self._setting(name, value, {"secret": True, "description": description})

    def _setting(self, wanted: str, value: str, keywords: JsonObject) -> str:
        name = (self._prefix + snake_case(wanted, "setting"))[:56]
        name = claim(f"server_{name}" if flag(name) in own_flags() else name, self._taken, "_")
        self.config[name], self.values[name] = {"type": "string", **keywords}, value
        return f"{{{name}}}"


def sections_for(
    spec: JsonObject, name: str, upstream: Upstream, written: JsonObject
) -> JsonObject:
    """The sections of a spec that change so that it leads to this source. Edits to them stay."""
    at = ("upstream",) if name == USUAL and "upstream" in spec else ("upstreams", name)
    ours, config = value_at(spec, at), mapping(spec.get("config"))
    was, now = mapping(written.get("upstream")), upstream.address
    if ours is ABSENT:
        upstreams = mapping(spec.get("upstreams")) | {name: upstream.declared}
        return without_empty({"config": config | upstream.config, "upstreams": upstreams})
    if "command" in ours and "command" in now:
        ours = ours | {
            "command": _merged(listed(was.get("command")), ours["command"], now["command"])
        }
        ours |= without_empty({"env": upstream.declared.get("env", {}) | ours.get("env", {})})
        config = config | {
            n: upstream.config[n]
            for n in settings_in(ours)
            if n not in config and n in upstream.config
        }
    for setting in settings_in(ours.get("mcp", "")) if "url" in now else ():
        if mapping(config.get(setting)).get("default") == was.get("url", ABSENT):
            config = config | {setting: config[setting] | {"default": now["url"]}}
    upstreams = (
        {"upstream": ours} if len(at) == 1 else {"upstreams": spec["upstreams"] | {name: ours}}
    )
    return upstreams | without_empty({"config": config})


def _merged(base: list[str], ours: list[Any], theirs: list[str]) -> list[Any]:
    """An argument that the user has left as it was, such as a package's version, is replaced."""
    if ours == base or theirs == base:
        return theirs if ours == base else ours
    pairs = list(zip(map(as_text, ours), theirs, strict=False))
    is_clear = all(
        own in (new, *base) or new in base or any(settings_in(own)) for own, new in pairs
    )
    if len(ours) != len(theirs) or not is_clear:
        hint = "Edit `command` in the spec, and then run this with no source."
        raise InputError.of(
            "the source", "conflict", "you have edited the command, and it differs", hint
        )
    return [new if as_text(own) in base else own for own, new in zip(ours, theirs, strict=True)]
