"""`toolcast import DATABASE_URL`: a spec with a list tool and a get tool for each table."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy.exc import NoSuchTableError

from ..importers.openapi.names import namespace_of
from ..importers.sql.convert import Conversion, secret_columns
from ..importers.sql.tables import Tables
from ..importers.yaml_text import dump
from ..spec import InputError, parse_spec
from ..spec.backends.sql.connecting import UnreachableError, describer_at
from ..spec.backends.sql.describing import UnfitError
from ..spec.source.diagnostics import did_you_mean
from .import_report import chosen_name, summary
from .output import warn

_HEADER = """\
# Tools over a database, and now yours to edit. Agents reach only the columns that stand here.
# `toolcast lint` shows what to tighten, and `toolcast verify` whether the database still fits.
"""
_SOURCE = "the database"  # its address may hold a password


def first_import(
    address: str, out: Path, name: str | None, wanted: Sequence[str]
) -> tuple[dict[Path, bytes], str]:
    """Return the spec, which never holds the address, and a summary to print."""
    try:
        with describer_at(address, _SOURCE) as database:
            tables = Tables(database)
            own = chosen_name(name, database.own_name)
            conversion = Conversion(tables)
            names = dict.fromkeys(wanted) or tables.usual_names()
            added = [_add(conversion, tables, each, is_named=bool(wanted)) for each in names]
    except UnreachableError as error:
        raise InputError.of(_SOURCE, "unreachable", str(error)) from None
    if not conversion.tools:
        hint = "Grant SELECT to this role, or name a view or another schema's table with --table."
        raise InputError.of(_SOURCE, "no-tables", "it has no table that can be read", hint)
    warn([f"{key}: {lines[0]}" for key, lines in conversion.types.comments.items()])
    about = "The database's URL, or the path of a SQLite file."
    document = {
        "format": 1,
        "server": {
            "name": own,
            "version": "0.1.0",
            "namespace": namespace_of(own),
            "contract": "report",
        },
        "config": {"database_url": {"type": "string", "secret": True, "description": about}},
        "upstreams": {own: {"database": "{database_url}"}},
        "types": conversion.types,
        "tools": conversion.tools,
    }
    text = _HEADER + dump(document)
    spec = parse_spec(text, str(out))
    return {out: text.encode()}, summary(spec, added.count(False), "table")


def _add(conversion: Conversion, tables: Tables, name: str, *, is_named: bool) -> bool:
    """Convert one table. Return False if it is skipped, which one that the user named never is."""
    try:
        table = tables.read(name)
        if secret := ", ".join(each for each in secret_columns(table) if each in table.key):
            why = f"its key {secret} is named like a secret"
            if not is_named:
                raise UnfitError(f"{why}. To give it to agents, name the table with --table")
            warn([f"{name}: {why}, and agents can read it"])
        conversion.add(table)
    except NoSuchTableError:
        hint = did_you_mean(name, tables.all_names(), "For another schema, write SCHEMA.NAME.")
        raise InputError.of(_SOURCE, "unknown-table", f"it has no table {name}", hint) from None
    except UnfitError as error:
        if is_named:
            raise InputError.of(_SOURCE, "unreadable", f"{name}: {error}") from None
        warn([f"skipped {name}: {error}"])
        return False
    return True
