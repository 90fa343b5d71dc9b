import asyncio
import contextlib
import contextvars
import dataclasses
import decimal
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from lab_contract import models

from toolcast.runtime import ABSENT, Caller, Page, split_page

print("printed at import")
TENANT = contextvars.ContextVar("tenant", default=None)
CYCLE = []
CYCLE.append(CYCLE)
INSERT = "INSERT INTO marks VALUES (:mark)"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
RESULTS = {
    "nan": {"note": float("nan")},
    "surrogate": {"note": "\ud800"},
    "cycle": {"note": CYCLE},
    "object": {"note": object()},
    "undeclared": {"password": "hunter2"},
    "mistyped": {"run": "one"},
    "decimal": {"run": decimal.Decimal("1.5")},
    "huge": {"note": "x" * 30_000},
}
RAISED = {
    "refuse": models.RefusedError,
    "busy": models.BusyError,
    "foreign": models.TooLongError,
    "crash": lambda: RuntimeError("the password is hunter2"),
    "exit": lambda: SystemExit(3),
    "interrupt": KeyboardInterrupt,
    "cancelled": asyncio.CancelledError,
    "timeout": TimeoutError,
}


async def _exit():
    sys.exit(3)


class Tools:
    store_migrations = Path(__file__).with_name("migrations")

    def __init__(self):
        self.runs = 0
        self._counter = itertools.count(1)
        if os.environ.get("LAB_AUTH"):
            self.verify_bearer_token = self._verify

    def _verify(self, token, ctx):
        if token == "hang":
            print("checking", file=sys.stderr)
            time.sleep(999)
        return {"root": Caller("root", ["admin"]), "guest": Caller("guest")}.get(token)

    async def echo(self, args, ctx):
        given = dataclasses.asdict(args)
        return {
            k: v for k, v in given.items() if v is not ABSENT and (v is not None or k == "maybe")
        }

    echo_write = echo

    def _outcome(self, do, run):
        if do in RAISED:
            raise RAISED[do]()
        return {"run": run} | RESULTS.get(do, {})

    def act(self, args, ctx):
        run = self.runs = next(self._counter)
        if args.mark:
            ctx.db.execute(INSERT, {"mark": args.mark})
        if args.do == "print":
            print("printed by a handler", end="")
            os.write(1, b"written to descriptor 1")
            subprocess.run([sys.executable, "-c", "print('a child'); input()"], check=False)
        elif args.do == "progress":
            ctx.progress(1, 2, "half")
        elif args.do == "regress":
            for done in (1, 3, 2, 3, 4):
                ctx.progress(done)
        elif args.do == "commit":
            ctx.db.execute("COMMIT")
        elif args.do == "quiet commit":
            ctx.db.execute("-- done\nCOMMIT")
        elif args.do == "rows":
            ctx.db.execute(ENDLESS.replace("count(*)", "i") + " WHERE i < 3").all()
        elif args.do == "query":
            ctx.db.execute(ENDLESS)
        elif args.do == "savepoint":
            try:
                with ctx.db.savepoint():
                    time.sleep(args.seconds)
                    ctx.db.execute(INSERT, {"mark": args.mark})
            except Exception:
                ctx.db.execute(INSERT, {"mark": "second"})
        time.sleep(args.seconds)
        return self._outcome(args.do, run)

    once = outside = atomic = atomic_slow = brief = limited = peek = act

    async def act_async(self, args, ctx):
        run = self.runs = next(self._counter)
        if args.mark:
            ctx.db.execute(INSERT, {"mark": args.mark})
        if args.do == "progress":
            ctx.progress(1, 2, "half")
        elif args.do == "endless progress":
            ctx.progress(1, float("inf"))
        elif args.do == "subtask":
            await asyncio.create_task(_exit())
        elif args.do == "own thread":
            threading.Thread(target=time.sleep, args=[999]).start()
        elif args.do == "thread":
            await asyncio.to_thread(time.sleep, 999)
        while args.do == "stubborn":
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.sleep(999)
        await asyncio.sleep(args.seconds)
        return self._outcome(args.do, run)

    once_async = act_async

    async def wait(self, args, ctx):
        print("waiting", file=sys.stderr)
        await asyncio.sleep(args.seconds)
        return {"waited": True}

    def wait_plain(self, args, ctx):
        print("waiting", file=sys.stderr)
        time.sleep(args.seconds)
        return {"waited": True}

    async def tenant(self, args, ctx):
        inherited = TENANT.get()
        TENANT.set("of another call")
        await asyncio.sleep(0.05)
        return {"inherited": inherited}

    def fork(self, args, ctx):
        with multiprocessing.get_context("fork").Pool(2) as pool:
            handler = pool.apply(signal.getsignal, [signal.SIGTERM])
            return {"sum": sum(pool.map(abs, [-1, -2])), "default": handler is signal.SIG_DFL}

    def marks(self, args, ctx):
        return {"marks": sorted(ctx.db.execute("SELECT mark FROM marks").scalars())}

    async def whoami(self, args, ctx):
        return {"caller": ctx.caller, "scopes": sorted(ctx.scopes)}

    admin = whoami

    async def picky(self, args, ctx):
        return {"sum": sum(args.numbers), "length": len(args.long or args.plain or "")}

    def blocks(self, args, ctx):
        return [{"type": "text", "text": "a"}, {"type": "image", "data": "AA==", "mimeType": "x/y"}]

    async def rows(self, args, ctx):
        numbers = range(ctx.position or 0, 10)[: args.limit + 1]
        page, position = split_page(numbers, args.limit, lambda n: n + 1)
        return Page({"rows": [{"n": n, "text": args.fill * args.width} for n in page]}, position)

    rows_brief = rows
