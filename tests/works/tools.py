import asyncio
import os
import time
from pathlib import Path

from works_contract import models

from toolcast.runtime import Caller, Image


def note(*words):
    with open(os.environ["WORKS_LOG"], "a") as log:
        log.write(" ".join(words) + "\n")


def result(args, ctx):
    if args.jams:
        raise models.JammedError
    return {"label": args.label, "caller": ctx.caller}


def work(args, ctx):
    note("began", args.label)
    end = time.monotonic() + args.seconds
    while time.monotonic() < end and not ctx.cancelled:
        time.sleep(0.02)
    note("stopped" if ctx.cancelled else "ended", args.label)
    return result(args, ctx)


class Tools:
    store_migrations = Path(__file__).with_name("migrations")

    def __init__(self):
        if os.environ.get("WORKS_AUTH"):  # a token is its owner's name, then any scopes and a team
            self.verify_bearer_token = self._verify

    def _verify(self, token, ctx):
        token, _, team = token.partition("@")
        name, *scopes = token.split("+")
        return Caller(name, scopes, claims={"team": team})

    async def report(self, args, ctx):
        note("began", args.label)
        ctx.progress(1, 2, "Adding up")
        await asyncio.sleep(args.seconds)
        note("ended", args.label)
        return result(args, ctx)

    yearly_report = outside_report = short_lived = secret_report = team_report = post = wire = (
        report
    )

    def draw(self, args, ctx):
        work(args, ctx)
        return [args.label, Image(b"\x89PNG\r\n\x1a\n", "image/png")]

    def ship(self, args, ctx):
        return work(args, ctx)

    polish = dismiss = ship

    def book(self, args, ctx):
        ctx.db.execute("INSERT INTO works_rows VALUES (:label)", {"label": args.label})
        return work(args, ctx)

    scrap = stamp = book

    def paint(self, args, ctx):
        done = work(args, ctx)
        return done | {"label": f"{ctx.ask('colour').name} {ctx.ask('finish').name}"}
