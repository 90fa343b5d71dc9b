import base64

from toolcast.runtime import File, Image, Link, Page, Result

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


class BuildError(Exception):
    pass


class Tools:
    def __init__(self):
        self.numbers = list(range(300))
        self.runs = 0

    def rows(self, args, ctx):
        self.runs += 1
        if args.manner in ("by_number", "by_named_number"):
            number = ctx.position or 1
            number = number["page"] if isinstance(number, dict) else number
            page = self.numbers[(number - 1) * args.limit :][: args.limit]
            rows = [{"id": args.first_id + n, "note": args.fill * args.width} for n in page]
            following = number + 1 if args.manner == "by_number" else {"page": number + 1}
            return Page({"rows": rows}, following if page[-1] != self.numbers[-1] else None)
        left = [n for n in self.numbers if ctx.position is None or n > ctx.position]
        page = left[: 100 if args.manner == "ignores_limit" else args.limit]
        rows = [{"id": args.first_id + n, "note": args.fill * args.width} for n in page]
        leads_on = len(left) > len(page) and args.manner != "never_pages"
        return Page({"rows": rows}, page[-1] if leads_on else None)

    def post(self, args, ctx):
        text = args.text
        fields = {"own": "as\u200bit is", "body": text, "short": text[:12]}
        fields |= {"by_name": {text: text}, "open": {"deep": [{text: [text, 1]}]}}
        return Result(fields, text, Link(f"https://example.com/{text[:3]}", text))

    def latin(self, args, ctx):
        return {"word": "soft\xadware"}

    def hyphenated(self, args, ctx):
        return {"word": "soft\xadware"}

    def bundle(self, args, ctx):
        ctx.incomplete("One attachment is gone.")
        link = Link("https://example.com/report", "report")
        image = [Image(PIXEL, "image/png")] if args.image else []
        return Result({"n": 7}, "+ one line", File("a,b", "text/csv"), link, *image)

    closed = bundle

    def sealed(self, args, ctx):
        ctx.incomplete("One attachment is gone.")
        return {"n": 7}

    def names(self, args, ctx):
        ctx.incomplete("One name is gone.")
        return ["Ada"]

    def clash(self, args, ctx):
        ctx.incomplete("One attachment is gone.")
        return {"incomplete": False, "content": "mine"}

    def build(self, args, ctx):
        raise BuildError(args.line * 20_000)
