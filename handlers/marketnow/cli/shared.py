"""What the operator's commands share: the store, output, and parsers of arguments."""

import json
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import typer

from toolcast.runtime import Database
from toolcast.runtime.store import Store

from .. import atc

_TEXT_CHARS = 500


@dataclass(frozen=True)
class Options:
    """What --db and --keys name."""

    store: Store
    keys: Path


def transaction(ctx: typer.Context, *, write: bool = True) -> AbstractContextManager[Database]:
    options: Options = ctx.obj
    return options.store.transaction(write=write)


def keys_folder(ctx: typer.Context) -> Path:
    options: Options = ctx.obj
    return options.keys


def show(value: object) -> None:
    """One line of ASCII, so that a publisher's text cannot send control codes to the terminal."""
    print(json.dumps(value))


def cents(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,7}(\.[0-9]{1,2})?", text):
        raise typer.BadParameter(f"{text!r} is not dollars and cents, such as 2.50")
    return int(Decimal(text) * 100)


def printable(text: str) -> str:
    if not (text.strip() and text.isprintable() and len(text) <= _TEXT_CHARS):
        raise typer.BadParameter(f"give 1 to {_TEXT_CHARS} printable characters")
    return text.strip()


def public_key(text: str) -> bytes:
    if (key := atc.decode_key(text.strip())) is None:
        raise typer.BadParameter("give an Ed25519 public key in base64, raw or SPKI")
    return key
