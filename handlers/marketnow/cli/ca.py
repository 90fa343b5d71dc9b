"""`marketnow ca`."""

import secrets
from typing import Annotated

import typer

from toolcast.runtime import Database

from .. import atc
from ..trust import authority
from .shared import keys_folder, printable, public_key, show, transaction

app = typer.Typer(no_args_is_help=True, help="Manage this CA's key, and the CAs that it trusts.")


def _keys_by_id(db: Database) -> dict[str, dict[str, str]]:
    return {
        row.id: {"key_id": row.id, "ca_id": row.ca_id, "state": row.state}
        | {"public_key": atc.encode_key(bytes(row.public_key)), "created_at": row.created_at}
        for row in authority.keys(db)
    }


@app.command()
def init(
    ctx: typer.Context,
    ca_id: Annotated[
        str | None,
        typer.Option("--id", parser=printable, metavar="CA_ID", help="Its name on cards."),
    ] = None,
) -> None:
    """Create the CA and its first key."""
    with transaction(ctx) as db:
        key_id = authority.create(db, keys_folder(ctx), ca_id or f"ca-{secrets.token_hex(4)}")
        key = _keys_by_id(db)[key_id]
    show(key)


@app.command()
def rotate(
    ctx: typer.Context,
    compromised: Annotated[
        bool, typer.Option("--compromised", help="Also fail all that the old key has signed.")
    ] = False,
) -> None:
    """Sign with a new key from now on. What the old one signed stays valid."""
    with transaction(ctx) as db:
        key_id = authority.rotate(db, keys_folder(ctx), compromised=compromised)
        key = _keys_by_id(db)[key_id]
    show(key)


@app.command()
def trust(
    ctx: typer.Context,
    ca_id: Annotated[str, typer.Argument(parser=printable)],
    key: Annotated[bytes, typer.Argument(parser=public_key, metavar="PUBLIC_KEY")],
) -> None:
    """Accept the cards that another CA signs with this key."""
    with transaction(ctx) as db:
        key_id = authority.trust(db, ca_id, key)
        trusted = _keys_by_id(db)[key_id]
    show(trusted)


@app.command()
def compromise(ctx: typer.Context, key_id: str) -> None:
    """Fail, for good, all that a key has signed: this CA's or another's."""
    with transaction(ctx) as db:
        authority.compromise(db, key_id)
        key = _keys_by_id(db)[key_id.lower()]
    show(key)


@app.command("list")
def list_keys(ctx: typer.Context) -> None:
    """Print every public key, one JSON object a line."""
    with transaction(ctx, write=False) as db:
        for key in _keys_by_id(db).values():
            show(key)
