"""`marketnow purchase` and `marketnow referral`."""

from typing import Annotated, Literal

import typer

from .. import referrals
from ..trust import authority, receipts
from .shared import cents, keys_folder, printable, show, transaction

referral = typer.Typer(no_args_is_help=True, help="Record what a referral code has led to.")

Times = Annotated[int, typer.Option(min=1, max=10**9, help="How many.")]


def purchase(
    ctx: typer.Context,
    skill_id: str,
    tx: Annotated[
        str, typer.Option(parser=printable, metavar="ID", help="The payment's reference.")
    ],
    network: Annotated[
        str, typer.Option(parser=printable, metavar="NAME", help="Where it was paid.")
    ] = "offline",
    amount: Annotated[
        int | None, typer.Option(parser=cents, metavar="USD", help="If not the skill's price.")
    ] = None,
    ref: Annotated[str | None, typer.Option(help="The referral code to credit.")] = None,
    card: Annotated[str | None, typer.Option(help="The buyer's card, issued here.")] = None,
    mandate: Annotated[
        str | None, typer.Option(parser=printable, metavar="ID", help="The buyer's order.")
    ] = None,
) -> None:
    """Record a payment that you have checked, and print its signed receipt. Safe to repeat."""
    bought = receipts.Purchase(
        skill_id=skill_id,
        network=network,
        txhash=tx,
        cents=amount,
        ref_code=ref or None,
        card_id=card or None,
        mandate_id=mandate,
    )
    with transaction(ctx) as db:
        receipt = receipts.record(db, authority.signer(db, keys_folder(ctx)), bought)
    show(receipt)


@referral.command()
def click(ctx: typer.Context, ref_code: str, times: Times = 1) -> None:
    """Count a click."""
    _count(ctx, ref_code, "clicks", times)


@referral.command()
def install(ctx: typer.Context, ref_code: str, times: Times = 1) -> None:
    """Count an install."""
    _count(ctx, ref_code, "installs", times)


def _count(ctx: typer.Context, code: str, event: Literal["clicks", "installs"], times: int) -> None:
    with transaction(ctx) as db:
        referrals.count(db, code, event, times)
        record = referrals.look_up(db, code)
    show(record)
