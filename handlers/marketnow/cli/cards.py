"""`marketnow card`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from .. import atc
from ..catalog import skills
from ..trust import authority, cards
from ..values import read_json
from .shared import keys_folder, printable, public_key, show, transaction

_FILE_MIB = 4
_TEXT_OPTION: dict[str, Any] = {"parser": printable, "metavar": "TEXT"}
_GRANTS = [f"{group}.{name}" for group, members in atc.CAPABILITIES.items() for name in members]

app = typer.Typer(no_args_is_help=True, help="Issue, list, revoke and verify ATC/1.0 trust cards.")


@app.command()
def issue(
    ctx: typer.Context,
    agent_id: str,
    name: Annotated[str, typer.Option(**_TEXT_OPTION, help="The agent's name.")],
    owner: Annotated[str, typer.Option(**_TEXT_OPTION, help="Who answers for it.")],
    key: Annotated[
        bytes,
        typer.Option("--public-key", parser=public_key, metavar="KEY", help="The agent's own."),
    ],
    skill: Annotated[str | None, typer.Option(help="Take the score from its review.")] = None,
    score: Annotated[int | None, typer.Option(min=0, max=10, help="Or give your own.")] = None,
    grant: Annotated[
        list[str] | None, typer.Option(help="Such as filesystem.read=own_dir. The rest are none.")
    ] = None,
    contact: Annotated[
        str | None, typer.Option(**_TEXT_OPTION, help="A mailto: or https: URL.")
    ] = None,
    days: Annotated[int, typer.Option(min=1, max=365, help="How long it lasts.")] = 90,
    revocation_url: Annotated[
        str,
        typer.Option(**_TEXT_OPTION, help="Where you publish the output of `card revocations`."),
    ] = "mcp:marketnow_verify_trust",
) -> None:
    """Sign and print a card."""
    if (skill is None) == (score is None):
        raise typer.BadParameter("give one of --skill and --score")
    grants = dict(text.partition("=")[::2] for text in grant or [])
    if unknown := grants.keys() - set(_GRANTS):
        raise typer.BadParameter(f"{min(unknown)!r} is none of {', '.join(_GRANTS)}")
    identity = {"agent_id": agent_id, "agent_name": name, "agent_owner": owner}
    with transaction(ctx) as db:
        audit = skills.find(db, skill).audit if skill else None
        if score is None and audit is None:
            raise typer.BadParameter("that skill was never reviewed; give --score")
        request = cards.CardRequest(
            identity=identity | ({"owner_contact": contact} if contact else {}),
            public_key=key,
            grants=grants,
            basis=json.loads(audit) if audit else score,  # type: ignore[arg-type]
            days=days,
            revocation_url=revocation_url,
        )
        card = cards.issue(db, authority.signer(db, keys_folder(ctx)), request)
    show(card)


@app.command()
def revoke(
    ctx: typer.Context,
    card_id: str,
    reason: Annotated[str, typer.Option(**_TEXT_OPTION)] = "unspecified",
) -> None:
    """Revoke a card, at once and for good."""
    with transaction(ctx) as db:
        cards.revoke(db, card_id, reason)
    show({"card_id": card_id.upper(), "revoked": True})


@app.command("list")
def list_cards(ctx: typer.Context) -> None:
    """Print each card that was issued here and whether it is valid, one JSON object a line."""
    with transaction(ctx, write=False) as db:
        for summary in cards.summaries(db):
            show(summary)


@app.command("show")
def show_card(ctx: typer.Context, card_id: str) -> None:
    """Print a card that was issued here."""
    with transaction(ctx, write=False) as db:
        print(cards.find(db, card_id).document)


@app.command()
def revocations(ctx: typer.Context) -> None:
    """Print the revocation list for other verifiers. It is good for a day."""
    with transaction(ctx, write=False) as db:
        show(cards.revocation_list(db))


@app.command()
def verify(
    ctx: typer.Context,
    file: Path,
    ca_public_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="Instead of the keys that the store trusts.")
    ] = None,
    mode: Literal["trust", "self_described"] = "trust",
    revocation_status: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The issuer's evidence, as JSON.")
    ] = None,
) -> None:
    """Verify a card from any issuer. Exits 1 if it is not valid."""
    card = read_json(file, _FILE_MIB)
    evidence = read_json(revocation_status, _FILE_MIB) if revocation_status else None
    with transaction(ctx, write=False) as db:
        verdict = atc.verify(
            card,
            ca_public_key=ca_public_key,
            mode=mode,
            revocation_status=evidence,
            keyring=authority.keyring(db),
        )
    show(dataclasses.asdict(verdict))
    raise typer.Exit(0 if verdict.valid else 1)
