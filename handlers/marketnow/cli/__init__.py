"""The `marketnow` command, for the marketplace's operator. Results are JSON on stdout."""

import gc
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import platformdirs
import typer

from marketnow_contract.registry import CONTRACT
from toolcast.runtime import ToolError
from toolcast.runtime.store import SetupError, Store, StoreUnavailableError

from ..tools import Tools
from . import ca, cards, catalog, sales
from .shared import Options

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(catalog.app, name="catalog")
app.add_typer(ca.app, name="ca")
app.add_typer(cards.app, name="card")
app.add_typer(sales.referral, name="referral")
app.command()(sales.purchase)


@app.callback()
def _open(
    ctx: typer.Context,
    db: Annotated[
        str | None, typer.Option(envvar="TOOLCAST_DB", metavar="URL", help="The server's store.")
    ] = None,
    keys: Annotated[
        Path | None,
        typer.Option(envvar="MARKETNOW_KEYS", metavar="DIR", help="The CA's private keys."),
    ] = None,
) -> None:
    """Run a marketnow marketplace."""
    store = Store(db, CONTRACT.name, Tools.store_migrations)
    ctx.call_on_close(store.close)
    default = platformdirs.user_data_path("toolcast", appauthor=False) / "marketnow-keys"
    ctx.obj = Options(store, keys or default)


def _fail(message: object) -> NoReturn:
    print(f"marketnow: {message}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    gc.freeze()  # otherwise the exit scans all that was imported for garbage
    try:
        app(prog_name="marketnow")
    except (SetupError, StoreUnavailableError, ToolError) as error:
        _fail(error)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except UnicodeEncodeError:
        _fail("an argument is not valid text")
