"""The `toolcast` command.

It exits with 0 if all is well, with 1 if it has findings, and with 2 if its input cannot be used.
"""

import gc
import signal
import sys
from typing import Annotated

import typer

from ..runtime import VERSION
from ..spec import InputError
from ..spec.format import editor_schema
from .audit import audit
from .call import call
from .diff import diff
from .generate import generate
from .host_config import host_config
from .importing import import_
from .lint import lint
from .output import print_json
from .preview import preview
from .start import init
from .verify import verify

app = typer.Typer(
    help="Generate an MCP server from a tools.yaml. The server enforces what it publishes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(init)
app.command()(generate)
app.command("import")(import_)
app.command()(call)
app.command()(verify)
app.command()(lint)
app.command()(diff)
app.command()(audit)
app.command()(preview)
app.command()(host_config)


@app.command()
def schema() -> None:
    """Print the JSON Schema of tools.yaml and its included files, for an editor."""
    print_json(editor_schema())


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"toolcast {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Nearly everything that a command imports and builds stays in use, so collect garbage rarely.
    gc.freeze()
    gc.set_threshold(100_000, 100)
    # Turn these signals into SystemExit, so that staged files and child processes are cleaned up.
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(stop) != signal.SIG_IGN:  # nohup, for one, ignores SIGHUP
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # What follows `--` is a server's command line. Commands find it in `ctx.obj`.
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        app(arguments[:split], prog_name="toolcast", obj=arguments[split + 1 :])
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename or 'toolcast'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # or Python would take it all apart, piece by piece, on its way out
