"""A server's settings: reading them from flags, variables and files, and checking them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...schema.repair import from_text
from ...schema.values import JsonObject, as_text, fingerprint
from ...schema.violations import find_violations, overlong_fractions
from ..contract.server import Configuration, Contract
from ..support import limits
from ..support.errors import SetupError
from ..support.secrets import Secrets

FILE_SUFFIX = "_FILE"
_UPSTREAM = "its upstream"  # no setting can have this name


class Config:
    """The settings of one running server, once they have been found complete and valid."""

    def __init__(
        self, contract: Contract, given: Mapping[str, Any], unreadable: Mapping[str, str] = {}
    ) -> None:
        """Raises one SetupError that lists every problem.

        `unreadable` holds the settings that could not be read, each with the reason.
        """
        declared = contract.config
        if declared is None and given:
            raise SetupError("the spec has no `config`, so this server takes no settings")
        self.values: JsonObject = {}
        """The settings as JSON, with their defaults filled in."""
        self.typed: Any = None
        """The generated `Config`, which handlers get as `ctx.config`."""
        self.secrets: Secrets | None = None
        self._contract = contract
        self._hashes: dict[str, str] | None = None
        if declared is None:
            return
        _check(contract, declared, dict(given), unreadable)
        self.values = declared.input.accept(dict(given))
        self.typed = declared.parse(dict(given))
        if hidden := [as_text(self.values[name]) for name in declared.secrets if name in given]:
            derived = contract.upstream.encoded_secrets(self.values) if contract.upstream else []
            self.secrets = Secrets([*hidden, *derived])

    @classmethod
    def read(
        cls, contract: Contract, environment: Mapping[str, str], flags: Mapping[str, Any] = {}
    ) -> "Config":
        """Take each setting from its flag, or else its variable. `flags.py` reads the flags."""
        declared = contract.config
        if declared is None:
            return cls(contract, {})
        given, unreadable = {}, {}
        for name, shape in declared.input.shape.properties.items():
            try:
                if text := flags.get(flag(name)) or _read_variable(declared, name, environment):
                    given[name] = from_text(shape, text)
            except ValueError as error:
                unreadable[name] = str(error)
        return cls(contract, given, unreadable)

    def hashes(self, secret: Callable[[], bytes]) -> dict[str, str]:
        """A keyed hash of each setting, set or not, and of what every upstream request carries."""
        if self._hashes is None:
            declared, api = self._contract.config, self._contract.upstream
            names = declared.variables if declared else ()
            values = {name: self.values.get(name) for name in names}
            if api:
                for name in api.settings_in_url:  # the URL is the same with a final slash
                    values[name] = as_text(values[name]).rstrip("/")
                values[_UPSTREAM] = api.carried(self.values)
            self._hashes = {name: _keyed_hash(secret(), [name, values[name]]) for name in values}
        return self._hashes

    def changed_since(self, then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
        """The settings that differ between two results of `hashes`.

        One that the spec has gained since counts only if the operator has set it.
        """
        defaults = self._contract.config.input.shape.defaults if self._contract.config else {}

        def differs(name: str) -> bool:
            if name in then or name == _UPSTREAM:
                return then.get(name) != now.get(name)
            return self.values.get(name) != defaults.get(name)

        changed = [name for name in now if name != _UPSTREAM and differs(name)]
        return changed or ([_UPSTREAM] if differs(_UPSTREAM) else [])


def _keyed_hash(secret: bytes, value: object) -> str:
    import hmac

    return hmac.digest(secret, fingerprint(value).encode(), "sha256").hex()[:16]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _read_variable(declared: Configuration, name: str, environment: Mapping[str, str]) -> str:
    """A setting's text from its variable or, for a secret, from the file that one names.

    An empty variable counts as unset, because hosts pass one for a field that was left blank. The
    message of a ValueError continues a sentence that starts with the setting's name.
    """
    variable = declared.variables[name]
    text = environment.get(variable, "")
    if name not in declared.secrets:
        return text
    if not (path := environment.get(variable + FILE_SUFFIX)):
        return text.strip()
    if text:
        raise ValueError("is set in both ways; keep one")
    # The path is never shown, because it is a common mistake to put the secret itself there.
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(limits.SECRET_FILE_CHARS + 1)
    except (OSError, RuntimeError) as error:
        reason = getattr(error, "strerror", "no such home folder")
        raise ValueError(f"cannot be read from its file: {reason}") from None
    except ValueError:
        raise ValueError("is in a file that is not UTF-8") from None
    if len(text) > limits.SECRET_FILE_CHARS:
        raise ValueError(f"is in a file of over {limits.SECRET_FILE_CHARS} characters")
    if not text.strip():
        raise ValueError("is in a file that is empty")
    if not "".join(text.split()).isprintable():
        raise ValueError("is in a file that has an invisible character")
    return text.strip()


def _check(
    contract: Contract, declared: Configuration, given: JsonObject, unreadable: Mapping[str, str]
) -> None:
    root, problems = declared.input.shape, dict(unreadable)
    for name, shape in root.properties.items():
        if name not in given and name in root.required:
            problems.setdefault(name, f"is missing. {shape.get('description', '')}".rstrip())
        elif name in given and (
            found := find_violations(shape, given[name]) or overlong_fractions(given[name])
        ):
            inside = found[0].message(echo=False)
            problems[name] = f"is invalid: {inside}" if found[0].path else found[0].expected
    if contract.upstream:
        valid = {n: value for n, value in (root.defaults | given).items() if n not in problems}
        problems |= contract.upstream.problems(valid)
    lines = [
        f"{name} ({_ways_to_set(declared, name)}) {problems[name]}"
        for name in root.properties
        if name in problems
    ]
    lines += [f"{name} is not a setting" for name in given if name not in root.properties]
    if lines:
        raise SetupError("\n  ".join(["these settings are missing or wrong:", *lines]))


def _ways_to_set(declared: Configuration, name: str) -> str:
    variable = declared.variables[name]
    if name in declared.secrets:
        return f"{variable} or {variable}{FILE_SUFFIX}"
    return f"{flag(name)} or {variable}"
