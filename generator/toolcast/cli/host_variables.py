"""Which of a server's variables a host's entry holds, and which it only names."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from ..emit.host_entries import HostFormat
from ..runtime.app.config import FILE_SUFFIX, flag
from ..runtime.app.flags import own_flags
from ..runtime.app.options import variable
from ..runtime.app.secret_file import SecretFile
from ..runtime.support.scrubbing import scrub
from ..runtime.support.secrets import Secrets
from ..spec import InputError, Spec

_STORE = variable("db")
_PASSWORD_IN_URL = re.compile(r"://[^/]*:[^/]*@")


class Variables:
    """A server's variables as they are set now, for one host."""

    def __init__(self, spec: Spec, host: HostFormat) -> None:
        self._spec, self._host = spec, host
        self._settings = dict(spec.config.variables) if spec.config else {}
        self._secrets = {n: self._settings[n] for n in (spec.config.secrets if spec.config else ())}
        self._tokens = [spec.token_env] if spec.token_env else []
        self._files = {each: _file_of(each) for each in self._secrets.values()}
        known = [os.environ.get(each, "") for each in (*self._secrets.values(), *self._tokens)]
        for path in filter(None, self._files.values()):
            with suppress(ValueError):  # the server will say why it cannot be read
                known.append(SecretFile(path).read())
        self._known = Secrets(text.strip() for text in known if text.strip())

    def check(self, what: str, text: str) -> None:
        """Refuse a text that must not be written into the entry."""
        names = [*self._secrets.values(), *self._tokens, *map(flag, self._secrets)]
        sets_one = any(re.search(rf"(?<![\w-]){re.escape(name)}[= ]\S", text) for name in names)
        if sets_one or _PASSWORD_IN_URL.search(text) or scrub(self._known.mask_text(text)) != text:
            hint = "Give it in a secret setting's variable, or for PostgreSQL in ~/.pgpass."
            raise InputError.of(what, "conflict", "it seems to hold a secret", hint)
        if self._host.reference and "$" in text:
            raise InputError.of(what, "conflict", "it holds a `$`, which this host would expand")

    def values(self, flagged: Collection[str]) -> dict[str, str]:
        """Those that are set and no secret. `flagged` has the flags that the entry gives."""
        options = [variable(each[2:].replace("-", "_")) for each in sorted(own_flags())]
        names = [*options, "XDG_DATA_HOME", *self._plain(flagged)]  # that one moves the store
        found = {name: text for name in names if (text := os.environ.get(name))}
        found |= {each + FILE_SUFFIX: path for each, path in self._files.items() if path}
        for name, text in found.items():
            self.check(name, text)
        return found | ({_STORE: full_store(found[_STORE])} if _STORE in found else {})

    def references(self, flagged: Collection[str]) -> list[str]:
        """The others. A host that would ask for each gets only those that may be needed."""
        plain = [each for each in self._plain(flagged) if not os.environ.get(each)]
        secret = [*self._tokens, *(each for each, path in self._files.items() if not path)]
        if self._host.source != "environment":
            needed = self.needed()
            plain = [each for each in plain if each in needed]
            # An import has an optional secret for each way of signing in. One in use shows the way.
            if any(map(os.environ.get, secret)) or any(self._files.values()):
                secret = [each for each in secret if each in needed]
        suffix = FILE_SUFFIX if self._host.source == "none" else ""
        return [*plain, *(each if each in self._tokens else each + suffix for each in secret)]

    def needed(self) -> set[str]:
        """Those that the spec requires, or that are set now."""
        required = self._spec.config.fields.shape.required if self._spec.config else ()
        found = (v for name, v in self._settings.items() if name in required or os.environ.get(v))
        return {*found, *self._tokens}

    def relative_paths(self, words: Collection[str]) -> Iterator[str]:
        """The variables and words that name a file only from this folder."""
        texts = {each: os.environ.get(each, "") for each in self._settings.values()}
        for name, text in (texts | {word: word.rpartition("=")[2] for word in words}).items():
            if os.path.exists(text) and not os.path.isabs(text):
                yield name

    def _plain(self, flagged: Collection[str]) -> list[str]:
        hidden = {*self._secrets, *(name for name in self._settings if flag(name) in flagged)}
        return [each for name, each in self._settings.items() if name not in hidden]


def full_store(address: str) -> str:
    """A host starts a server in any folder, where a relative path would make another store."""
    from ..runtime.store.connectors import is_path  # slow to import

    scheme = "sqlite:///" if address.startswith("sqlite:///") else ""
    path = address.removeprefix(scheme)
    return scheme + os.path.abspath(os.path.expanduser(path)) if is_path(path) else address


def _file_of(secret: str) -> str | None:
    if not (path := os.environ.get(secret + FILE_SUFFIX)):
        return None
    if not os.path.isfile(path):  # it is not shown, since it may be the secret itself
        raise InputError.of(secret + FILE_SUFFIX, "unreadable", "it names no file")
    return os.path.abspath(path)
