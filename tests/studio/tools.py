import json
from pathlib import Path

from studio_contract import models
from studio_contract.interface import Handlers

from toolcast.runtime import (
    Audio,
    Contents,
    Context,
    File,
    Image,
    Link,
    Message,
    Messages,
    NotFoundError,
    Proceed,
    Reply,
    Result,
    ToolCall,
)

PNG = b"\x89PNG"


def noted(ctx: Context, text: str) -> int:
    ctx.db.execute("INSERT INTO marks VALUES (:text)", {"text": text})
    return int(ctx.db.execute("SELECT count(*) FROM marks").scalar_one())


class Tools(Handlers):
    store_migrations = Path(__file__).with_name("migrations")

    async def around_call(self, call: ToolCall, proceed: Proceed) -> Reply:
        if call.arguments.get("name") == "after hours":
            raise models.ClosedError
        return await proceed()

    def describe(self, args: models.DescribeArgs, ctx: Context) -> str:
        return args.text

    async def draw(self, args: models.DrawArgs, ctx: Context) -> Result[models.DrawResult]:
        return Result({"points": args.points}, Image(PNG + b"." * args.points, "image/png"))

    def bundle(self, args: models.BundleArgs, ctx: Context) -> list[Audio | File | Link]:
        notes = File("a,b", "text/csv", "my notes.csv")
        return [Audio(b"RIFF", "audio/wav"), notes, Link("studio://guide", "guide")]

    def whoami(self, args: models.WhoamiArgs, ctx: Context) -> str:
        known = {"tool": ctx.tool, "id": ctx.request_id, "meta": ctx.meta}
        return json.dumps(known | {"headers": dict(ctx.headers), "team": ctx.headers.get("X-Team")})

    def erase(self, args: models.EraseArgs, ctx: Context) -> models.EraseResult:
        return {"count": noted(ctx, args.name)}

    def export(self, args: models.ExportArgs, ctx: Context) -> models.ExportResult:
        count = noted(ctx, "before the questions")
        layout = ctx.ask(models.ExportLayoutAnswer)
        if layout.style == "full" and ctx.ask(models.ExportCoverAnswer).wanted:
            count = noted(ctx, "cover")
        return {"count": count + 100 * layout.copies}

    def wipe(self, args: models.WipeArgs, ctx: Context) -> models.WipeResult:
        ctx.db.execute("DELETE FROM marks")
        return {"count": 0}

    def resource_sketch(self, args: models.ResourceSketchArgs, ctx: Context) -> Contents:
        if args.name == "lost":
            raise NotFoundError
        return args.name * args.times

    async def resource_size(
        self, args: models.ResourceSizeArgs, ctx: Context
    ) -> models.ResourceSizeResult:
        return {"width": 21 if args.unit == "cm" else 8}

    def resource_logo(self, args: models.ResourceLogoArgs, ctx: Context) -> bytes:
        return PNG

    def resource_ledger(self, args: models.ResourceLedgerArgs, ctx: Context) -> str:
        return "who,paid"

    def prompt_compare(self, args: models.PromptCompareArgs, ctx: Context) -> Messages:
        return [*[Image(PNG, "image/png")] * args.count, Message("assistant", "They differ.")]
