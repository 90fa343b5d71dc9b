"""The operator's options. The command line, `serve` and `asgi_app` all read them here."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ...schema.repair import BOOLEANS
from ..sign_in.verifiers import Jwt
from ..support.addresses import endpoint_url
from ..support.errors import SetupError
from .catalogue import Selection


class Options(NamedTuple):
    db: str | None
    jwt: Jwt | None
    selection: Selection
    address: tuple[str, int] | None
    """Where to listen. None for stdio, and for an app that another server runs."""
    public_url: str | None
    hosts: Sequence[str]
    origins: Sequence[str]
    allow_anonymous: bool

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> "Options":
        """`given` holds the flags or the arguments. Variables fill in what it leaves unset."""
        return cls(
            db=_text(given, "db"),
            jwt=given.get("jwt") or _jwt(given),
            selection=Selection(
                _toolsets(given.get("toolsets")),
                _switch(given, "read_only"),
                _switch(given, "skip_confirmation"),
                _text(given, "schema_profile"),
                _switch(given, "search"),
            ),
            address=given.get("http"),
            public_url=_text(given, "public_url"),
            hosts=_listed(given.get("hosts", ())),
            origins=_listed(given.get("origins", ())),
            # It has no variable, which every server on a machine could inherit.
            allow_anonymous=given.get("allow_anonymous") is True,
        )


def variable(name: str) -> str:
    """The environment variable of an option."""
    return f"TOOLCAST_{name.upper()}"


def _text(given: Mapping[str, Any], name: str) -> str | None:
    return given.get(name) or os.environ.get(variable(name)) or None


def _switch(given: Mapping[str, Any], name: str) -> bool:
    if given.get(name):
        return True
    text = os.environ.get(variable(name), "").strip().lower() or "false"
    if text not in BOOLEANS:
        raise SetupError(f"{variable(name)} must be true or false")
    return BOOLEANS[text]


def _listed(values: Collection[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _toolsets(given: Collection[str] | None) -> list[str] | None:
    if given is None:
        given = os.environ.get(variable("toolsets"), "").strip() or None
    return None if given is None else _words(",".join(_listed(given)))


def _jwt(given: Mapping[str, Any]) -> Jwt | None:
    names = ("jwks_url", "jwt_issuer", "jwt_audience", "jwt_scope_claims", "jwt_scope_prefix")
    keys, issuer, audience, claims, prefix = values = [_text(given, name) for name in names]
    if not any(values):
        return None
    if not audience and (public_url := _text(given, "public_url")):
        audience = endpoint_url(public_url)
    if not (issuer and audience):
        raise SetupError(
            "--jwt-issuer and either --jwt-audience or --public-url go together, "
            "as flags or as their TOOLCAST_ variables"
        )
    return Jwt(keys, issuer, audience, scope_claims=_words(claims or ""), scope_prefix=prefix or "")
