"""Resolving `config`: the settings that an operator gives a server."""

from collections.abc import Collection
from dataclasses import replace

from ...runtime.app.config import FILE_SUFFIX, flag
from ...runtime.app.flags import own_flags
from ...schema.shape import Shape
from ...schema.values import JsonObject
from ..fields.building import Fields
from ..model import ConfigSpec
from ..source.document import Document
from .tools import check_schema

_REVEALING = ("default", "enum", "const", "examples")


def resolve_config(
    spec: JsonObject, sent: Collection[str], fields: Fields, document: Document
) -> ConfigSpec:
    """`sent` has the settings that go to an upstream as credentials."""
    declared, server = spec["config"], spec.get("server", {})
    built = fields.build(declared, ("config",), is_input=True)
    prefix = str(server.get("name", "")).upper()
    env = built.take_top_level("env")
    variables = {
        name: env[name].value if name in env else f"{prefix}_{name.upper()}" for name in declared
    }
    marks = built.take_top_level("secret")
    secrets = tuple(name for name, secret in marks.items() if secret.value)
    # In a named type other misplaced keywords are ignored, but ignoring this could leak a value.
    for _, at in built.take("secret").values():
        hint = "Make it a setting of its own."
        document.report(at, "misplaced", "only a whole setting can be secret", hint, key=True)
    fields.report_misplaced(built)
    config = ConfigSpec(fields=built.freeze(), variables=variables, secrets=secrets)
    if check_schema(document, config.fields):
        for name in secrets:
            _check_secret(document, name, config.fields.shape.properties[name])
        unmarked = tuple(
            name
            for name, shape in config.fields.shape.properties.items()
            if name in sent
            and name not in marks
            and not (shape.choices or shape.is_only("boolean"))
        )
        config = replace(config, secrets=secrets + unmarked, unmarked_secrets=unmarked)
    _check_names(document, config, server.get("token_env"))
    return config


def _check_secret(document: Document, name: str, shape: Shape) -> None:
    at = ("config", name)
    if not shape.is_only("string"):
        document.report(at, "conflict", "a secret is a string", "Set `type: string`.", key=True)
    for keyword in filter(shape.has, _REVEALING):
        message = f"a secret cannot have {keyword}, which would put it in generated files"
        hint = "Delete it. If the server can do without the secret, add `optional: true`."
        document.report((*at, keyword), "conflict", message, hint, key=True)


def _check_names(document: Document, config: ConfigSpec, token_env: str | None) -> None:
    """No two things may share a flag or an environment variable."""
    owners = {token_env: "the caller's token, which is never passed on"}
    for name, variable in config.variables.items():
        at = ("config", name)
        if flag(name) in own_flags():
            message, hint = f"every server has {flag(name)} already", "Choose another name."
            document.report(at, "bad-name", message, hint, key=True)
        variables = [variable, variable + FILE_SUFFIX] if name in config.secrets else [variable]
        for each in variables:
            if each in owners:
                message, hint = f"{each} holds {owners[each]}", "Name another variable with `env`."
                document.report(at, "conflict", message, hint, key=True)
            owners[each] = f"the setting {name}"
