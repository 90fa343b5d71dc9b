"""Install commands, from what a publisher declares in a `server.json`."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from toolcast.runtime import JsonObject

from ..values import member

_COMMAND_CHARS = 1000
_MOST_NEEDS = 50
# Strict, since a runner also takes options, URLs and aliases where it takes a name or version.
_VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9.+!_-]*")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,99}")
_PLACEHOLDER = re.compile(rf"\{{({_VARIABLE.pattern})\}}")
_MISSING_ARGUMENT = re.compile(rf"<({_VARIABLE.pattern})>")
_REMOTE = re.compile(r"https?://[^\s/]\S*")
_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_RUNNERS = {
    "npm": (rf"(@{_NAME}/)?{_NAME}", ["npx", "-y"]),
    "pypi": (_NAME, ["uvx"]),
    "nuget": (_NAME, ["dnx"]),
    "oci": (r"[a-z0-9][A-Za-z0-9._/:@-]*", ["docker", "run", "-i", "--rm"]),
}
_TRANSPORTS = {"streamable-http": "http", "sse": "sse"}


@dataclass(frozen=True)
class Install:
    command: str
    needs: list[str]
    """The environment variables, headers and {placeholders} that the user must supply."""
    package: str | None = None
    """Such as `npm:left-pad`."""
    is_pinned: bool = False
    """It runs exactly the commit that was reviewed."""


def command_line(*words: str) -> str | None:
    """Quoted for a POSIX shell. None if it is too long to check by eye, or not all printable."""
    line = shlex.join(words)
    return line if line.isprintable() and len(line) <= _COMMAND_CHARS else None


def declared_install(server: JsonObject, slug: str) -> Install | None:
    """A package that speaks stdio if there is one, else a remote, else any package."""
    packages = server.get("packages") or []
    over_stdio = [p for p in packages if (p.get("transport") or {}).get("type", "stdio") == "stdio"]
    options = [
        *map(_package, over_stdio),
        *(_remote(remote, slug) for remote in server.get("remotes") or []),
        *map(_package, packages),
    ]
    return next(filter(None, options), None)


def _package(package: JsonObject) -> Install | None:
    kind, name, version = package["registryType"], package["identifier"], package.get("version")
    if kind not in _RUNNERS or not re.fullmatch(_RUNNERS[kind][0], name):
        return None
    if version and not _VERSION.fullmatch(version):
        return None
    runner, variables = _RUNNERS[kind][1], _settings(package.get("environmentVariables"))
    if kind == "oci":
        needs, target = _still_open(variables), []
        for variable, value in variables.items():
            is_set_here = value and not _PLACEHOLDER.fullmatch(value)
            target += ["-e", f"{variable}={value}" if is_set_here else variable]
        is_tagged = ":" in name.rpartition("/")[2]
        target.append(f"{name}:{version}" if version and not is_tagged else name)
    else:
        # Outside a container, a fixed variable such as NODE_OPTIONS could run something else.
        needs, target = list(variables), [f"{name}@{version}" if version else name]
    # runtimeArguments are never used: they could mount the host's disk, or run something else.
    meant_for_runner = package.get("runtimeHint") in (None, "", runner[0])
    arguments = list(_arguments(package)) if meant_for_runner else []
    if kind == "nuget":
        target += ["--yes", "--"] if arguments else ["--yes"]
    line = command_line(*runner, *target, *arguments)
    return Install(line, _needs(needs, arguments), f"{kind}:{name.lower()}") if line else None


def _arguments(package: JsonObject) -> Iterator[str]:
    for argument in package.get("packageArguments") or []:
        if not (argument.get("value") or argument.get("isRequired")):
            continue
        name = argument.get("name") if argument.get("type") == "named" else None
        value = _filled(argument.get("value") or argument.get("default") or "", argument)
        if name:
            yield name
        if value or argument.get("format") != "boolean":
            yield value or f"<{argument.get('valueHint') or (name or 'value').lstrip('-')}>"


def _remote(remote: JsonObject, slug: str) -> Install | None:
    url = _filled(remote["url"], remote)
    if remote["type"] not in _TRANSPORTS or not _REMOTE.fullmatch(url):
        return None
    headers = _settings(remote.get("headers"))
    words = ["claude", "mcp", "add", "--transport", _TRANSPORTS[remote["type"]], slug, url]
    for name, value in headers.items():
        words += ["--header", f"{name}: {value or f'<{name}>'}"]
    line = command_line(*words)
    return Install(line, _needs(_still_open(headers), [url])) if line else None


def _settings(declared: list[JsonObject] | None) -> dict[str, str]:
    """The variables or headers that are required or have a value. An unknown value is empty."""
    return {
        setting["name"]: _filled(setting.get("value") or "", setting)
        for setting in declared or []
        if _VARIABLE.fullmatch(setting.get("name") or "")
        and (setting.get("isRequired") or setting.get("value"))
    }


def _filled(text: str, holder: JsonObject) -> str:
    """Each {placeholder} becomes its value in the holder's `variables`, if it has one there."""

    def value_of(placeholder: re.Match[str]) -> str:
        variable = member(holder, "variables", placeholder[1])
        default = None if member(variable, "isSecret") else member(variable, "default")
        value = member(variable, "value") or default
        is_usable = isinstance(value, str) and 0 < len(value) <= _COMMAND_CHARS
        return str(value) if is_usable else placeholder[0]

    return _PLACEHOLDER.sub(value_of, text) if len(text) <= _COMMAND_CHARS else text


def _still_open(settings: dict[str, str]) -> list[str]:
    return [name for name, value in settings.items() if not value or _PLACEHOLDER.search(value)]


def _needs(settings: list[str], words: list[str]) -> list[str]:
    placeholders = [name for word in words for name in _PLACEHOLDER.findall(word)]
    placeholders += [found[1] for found in map(_MISSING_ARGUMENT.fullmatch, words) if found]
    return list(dict.fromkeys(settings + placeholders))[:_MOST_NEEDS]
