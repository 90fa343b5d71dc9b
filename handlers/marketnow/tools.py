"""The marketnow tools."""

import dataclasses
import json
from pathlib import Path
from typing import Any, cast

from marketnow_contract import models
from marketnow_contract.interface import Handlers
from marketnow_contract.registry import CONTRACT
from toolcast.runtime import Context, Page

from . import atc, owasp, referrals
from .catalog import search, skills
from .catalog.categories import CATEGORIES
from .catalog.words import slug
from .trust import authority, cards, receipts
from .values import dollars


class Tools(Handlers):
    store_migrations = Path(__file__).with_name("migrations")

    def search_skills(
        self, args: models.SearchSkillsArgs, ctx: Context
    ) -> Page[models.SearchSkillsResult]:
        found = search.search(ctx.db, args, ctx.position)
        result: models.SearchSkillsResult = {
            "success": True,
            "count": len(found.rows),
            "total": found.total,
            "partial_match": found.is_partial,
            "corrections": _corrections(found.corrections),
            "skills": [skills.as_skill(row) for row in found.rows],
        }
        return Page(result, found.next_position)

    def get_skill(self, args: models.GetSkillArgs, ctx: Context) -> models.GetSkillResult:
        row = skills.find(ctx.db, args.skill_id)
        record = {
            "success": True,
            **skills.as_skill(row),
            "version": row.version,
            "source": row.source,
            "published_at": row.published_at,
            "needs": json.loads(row.needs),
        }
        if row.duplicate_of:
            record["duplicate_of"] = row.duplicate_of
        if row.audit:
            record["audit"] = json.loads(row.audit)
        return cast(models.GetSkillResult, record)

    def list_categories(
        self, args: models.ListCategoriesArgs, ctx: Context
    ) -> models.ListCategoriesResult:
        counts = skills.counts_by_category(ctx.db)
        return {
            "success": True,
            "categories": [
                {"name": name, "slug": slug(name), "count": counts.get(name, 0)}
                for name in CATEGORIES
            ],
        }

    def get_manifest(self, args: models.GetManifestArgs, ctx: Context) -> models.GetManifestResult:
        totals = skills.totals(ctx.db)
        return {
            "success": True,
            "name": CONTRACT.name,
            "version": CONTRACT.version,
            "description": CONTRACT.instructions or "",
            "total_skills": totals.listed,
            "categories_count": len(CATEGORIES),
            "reviewed_skills": totals.reviewed,
            "unreviewed_skills": totals.listed - totals.reviewed,
            "held_submissions": totals.held,
            "rejected_submissions": totals.rejected,
        }

    def get_install_command(
        self, args: models.GetInstallCommandArgs, ctx: Context
    ) -> models.GetInstallCommandResult:
        row = skills.find(ctx.db, args.skill_id)
        return {
            "success": True,
            "skill_id": row.id,
            "name": row.name,
            "install_command": row.install,
            "needs": json.loads(row.needs),
            "note": _install_note(row),
            "price": dollars(row.price_cents),
            "currency": "USD",
        }

    def verify_trust(self, args: models.VerifyTrustArgs, ctx: Context) -> models.VerifyTrustResult:
        return cards.check(ctx.db, args.card_id)

    def verify_receipt(
        self, args: models.VerifyReceiptArgs, ctx: Context
    ) -> models.VerifyReceiptResult:
        return receipts.check(ctx.db, args.receipt_id)

    def submit_skill(self, args: models.SubmitSkillArgs, ctx: Context) -> models.SubmitSkillResult:
        from .review import submissions  # its HTTP client would slow every start

        return submissions.submit(ctx, args)

    def mint_referral(
        self, args: models.MintReferralArgs, ctx: Context
    ) -> models.MintReferralResult:
        return referrals.look_up(ctx.db, referrals.mint(ctx.db, args.agent_id))

    def lookup_referral(
        self, args: models.LookupReferralArgs, ctx: Context
    ) -> models.LookupReferralResult:
        return referrals.look_up(ctx.db, args.ref_code)

    def recommend_skills(
        self, args: models.RecommendSkillsArgs, ctx: Context
    ) -> models.RecommendSkillsResult:
        found = search.recommend(ctx.db, args.task, args.limit)
        return {
            "success": True,
            "corrections": _corrections(found.corrections),
            "recommendations": [
                {
                    "id": row.id,
                    "name": row.name,
                    "description": row.description,
                    "price": dollars(row.price_cents),
                    "currency": "USD",
                    "sentinel_score": row.score,
                    "install": row.install,
                    "url": row.url,
                    "match_score": round(share, 2),
                }
                for row, share in found.rows
            ],
        }

    def get_owasp_compliance(
        self, args: models.GetOwaspComplianceArgs, ctx: Context
    ) -> models.GetOwaspComplianceResult:
        report: models.GetOwaspComplianceResult = {"success": True, "controls": owasp.controls(ctx)}
        if args.skill_id:
            row = skills.find(ctx.db, args.skill_id)
            report["skill_id"] = row.id
            report["fingerprint"], report["fingerprint_of"] = skills.fingerprint_of(row)
            unknown = {name: {"status": "unknown", "evidence": []} for name in atc.CAPABILITIES}
            report["capabilities"] = unknown | json.loads(row.capabilities)
        return report

    def verify_atc_spec(
        self, args: models.VerifyAtcSpecArgs, ctx: Context
    ) -> models.VerifyAtcSpecResult:
        verdict = atc.verify(
            args.atc,
            ca_public_key=args.ca_public_key,
            mode=args.mode,
            revocation_status=args.revocation_status,
            fetch_revocation=args.fetch_revocation,
            keyring=authority.keyring(ctx.db),
        )
        return cast(models.VerifyAtcSpecResult, {"success": True, **dataclasses.asdict(verdict)})


def _corrections(corrections: dict[str, str]) -> list[models.Correction]:
    return [{"typed": typed, "searched": searched} for typed, searched in corrections.items()]


def _install_note(row: Any) -> str:
    if row.install is None:
        return "The publisher declares no package or remote that a command can be made from."
    if row.audit and not row.package and row.install.startswith(("npx", "uvx")):
        return "This runs the commit that was reviewed. Its dependencies were not."
    if row.install.startswith("claude"):
        return (
            "This connects Claude Code to a remote server; other hosts take the same URL and "
            "headers. Replace any <name> or {name} with your value."
        )
    return "What this runs has not been reviewed. Replace any <name> or {name} with your value."
