"""`from_claim`: an input that is filled from the caller's token, and never published."""

from collections.abc import Iterator

from ...runtime.contract.claims import Claim
from ...schema.documents import subschemas
from ...schema.values import without
from ..model import ToolSpec
from ..references import may_be_absent
from .trait import EVERY_KIND, Draft, Trait, Verdict


class Claimed(Trait):
    """Such an input stays in the schema until all traits are read, so that they can place it."""

    kinds = EVERY_KIND

    def read(self, draft: Draft) -> None:
        if not (built := draft.arguments) or not (uses := built.take_top_level("from_claim")):
            return
        claims = draft.members["claims"] = {}
        for name, (path, at) in uses.items():
            schema, report = built.schema["properties"][name], draft.context.document.report
            claims[name] = Claim(path=path, schema=schema)
            if may_be_absent(built.schema, name) or "default" in schema:
                message = f"a caller who lacks the claim must be refused, so {name} is required"
                report(at, "conflict", message, "Delete `optional` and `default`.", key=True)
            elif name in built.errors:
                message = "a claim that does not fit gives FORBIDDEN"
                report(at, "conflict", message, "Delete `error`.", key=True)
            elif any("$ref" in node for _, node in subschemas(schema)):
                message = "a claim cannot have a recursive type"
                hint = "Name a part of it, as `a.b`."
                report(at, "conflict", message, hint, key=True)

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        for name, claim in new.claims.items():
            if (was := old.claims.get(name)) is None or was.path != claim.path:
                yield Verdict("breaking", "claim-needed", f"{name} now comes from {claim.path}")
            elif without(was.schema, "description") != without(claim.schema, "description"):
                yield Verdict("notice", "claim-changed", f"the schema of {name} has changed")
        # Nothing that a client sends breaks, but callers may now reach each other's records.
        for name in sorted(old.claims.keys() - new.claims.keys()):
            yield Verdict("breaking", "claim-dropped", f"{name} no longer comes from the token")

    def error_codes(self, tool: ToolSpec) -> tuple[str, ...]:
        return ("FORBIDDEN",) if tool.claims else ()
