"""Resolving an upstream that is a database."""

import re

from ....runtime.backends.settings import SETTING
from ....runtime.backends.sql.declared import SqlDatabase, is_for_another_database
from ....schema.values import JsonObject, KeyPath, mapping
from ...model import ConfigSpec
from ...source.document import Document
from ..settings import check_always_set, check_templates

_PASSWORD = re.compile(r"://[^/:@]*:(?!\{\w+\}@)[^/]+@|password\s*=")
_URL_PASSWORD = re.compile(r"://[^/:@]*:\{(\w+)\}@")


def resolve_database(
    declared: JsonObject, at: KeyPath, config: ConfigSpec | None, document: Document
) -> SqlDatabase:
    database, at = SqlDatabase(database=declared.get("database", "")), (*at, "database")
    text, whole = database.database, "Put the whole address in one setting."
    check_templates(document, text, at, config)
    if is_for_another_database(text):
        document.report(at, "bad-value", "toolcast has drivers for PostgreSQL and SQLite", whole)
    elif _PASSWORD.search(text):
        document.report(at, "secret-in-spec", "a password cannot be written here", whole)
    check_always_set(document, text, at, config, "the address")
    return database


def secrets_in(upstream: JsonObject, config: JsonObject) -> set[str]:
    """A whole address may hold a password, unless the spec gives it a default for all to see."""
    text = upstream.get("database", "")
    if whole := SETTING.fullmatch(text):
        return set() if "default" in mapping(config.get(whole[1])) else {whole[1]}
    return set(_URL_PASSWORD.findall(text))
