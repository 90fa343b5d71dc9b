"""Checks whether a store needs a migration, without the cost of importing Alembic."""

import ast
from collections.abc import Mapping
from pathlib import Path

import sqlalchemy as sa

from .transaction import Transaction


def version_table(owner: str) -> str:
    return f"{owner}_version"


def is_up_to_date(transaction: Transaction, folders: Mapping[str, Path]) -> bool:
    """Whether each owner's tables are surely at the newest revision in its folder.

    In any doubt this is False, which leaves the decision, and any error message, to Alembic.
    """
    try:
        for owner, folder in folders.items():
            table = sa.table(version_table(owner), sa.column("version_num"))
            stored = set(transaction.execute(sa.select(table)).scalars())
            if not stored or stored != _newest(folder):
                return False
    except (sa.exc.DBAPIError, OSError, SyntaxError, ValueError, KeyError, TypeError):
        return False
    except SystemError:  # `ast.parse` raises it in early Python 3.11 and 3.12, if two threads parse
        return False
    return True


def _newest(folder: Path) -> set[str]:
    """The revisions that no other builds on. Raises an error where an ID is not a literal."""
    revisions: set[str] = set()
    earlier: set[str] = set()
    for file in folder.iterdir():
        if file.suffix == ".py" and file.name != "__init__.py":
            assigned = _assignments(ast.parse(file.read_bytes()))
            revisions.add(ast.literal_eval(assigned["revision"]))
            down = ast.literal_eval(assigned["down_revision"])
            earlier.update(down if isinstance(down, tuple | list) else [down])
    return revisions - earlier


def _assignments(module: ast.Module) -> dict[str, ast.expr]:
    found = {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if value:
                    found[name] = value
    return found
