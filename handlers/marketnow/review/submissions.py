"""From a review to a listing. A repository has one submission, however often it is sent."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from marketnow_contract import models
from toolcast.runtime import Context, Database, fingerprint

from .. import referrals
from ..catalog import duplicates, skills
from ..values import timestamp
from . import archive, checks, github
from .checks import Review, Scan
from .github import Repository

_NEXT_STEPS = {
    "listed": ["It can be found by search now.", "After a change, submit it for a new review."],
    "held": ["The operator will decide. Fixing the findings and submitting again also lists it."],
    "rejected": ["Fix the findings, then submit it again."],
    "already_listed": ["Another listing has this repository, and was left as it is."],
}
_NEXT_STEPS_IF_VETOED = [
    "The operator has turned this repository down, and decides on any new version."
]


def submit(ctx: Context, args: models.SubmitSkillArgs) -> models.SubmitSkillResult:
    repository = github.fetch(args.repo_url)
    scan = checks.scan(repository, archive.unpack(repository.tarball))
    db = ctx.db  # only now, so that no lock is held while GitHub answers
    skills.lock(db)
    ref_code = args.ref_code and referrals.look_up(db, args.ref_code)["ref_code"]
    row = skills.from_source(db, "submission", str(repository.id))
    earlier = row and _submission(db, row.id)
    others = {} if row else _with_repository(db, repository.full_name)

    name = (args.name or "").strip() or repository.full_name.partition("/")[2]
    description = args.description or repository.description
    if row and _keeps_its_text(row, earlier):
        name, description = row.name, row.description
    review = scan.review(f"{name}\n{description}")
    if "listed" in others:
        return _result(repository, review, "already_listed", None, others["listed"])

    listing = _listing(repository, scan, review, name, description)
    is_vetoed = bool(earlier.is_vetoed) if row else "removed" in others
    status = "held" if is_vetoed and review.outcome == "listed" else review.outcome
    if row and row.content_sha256 == listing.content_sha256:  # the operator's decision stands
        if is_vetoed and row.status == "rejected":
            status = "rejected"
        elif not is_vetoed and earlier.approved_sha256 == listing.content_sha256:
            status = "listed"
    if row:
        skills.update(db, row, replace(listing, published_at=row.published_at), status)
    skill_id = row.id if row else skills.add(db, [listing], status)[0]
    skills.mark_duplicates(db)
    submission_id = db.execute(
        """INSERT INTO marketnow_submissions AS kept
               (id, skill_id, agent_id, email, ref_code, is_vetoed, was_listed)
           VALUES (:id, :skill, :agent, :email, :ref_code, :vetoed, :listed)
           ON CONFLICT (skill_id) DO UPDATE SET was_listed = kept.was_listed OR :listed
           RETURNING id""",
        {
            "id": f"sub_{secrets.token_hex(8)}",
            "skill": skill_id,
            "agent": args.submitter_agent_id,
            "email": args.submitter_email,
            "ref_code": ref_code,
            "vetoed": is_vetoed,
            "listed": status == "listed",
        },
    ).scalar_one()
    result = _result(repository, review, status, submission_id, skill_id)
    return result | {"next_steps": _NEXT_STEPS_IF_VETOED} if is_vetoed else result


def _keeps_its_text(row: Any, submission: Any) -> bool:
    """Anyone can submit any repository, so text that was listed or is queued must stay."""
    is_in_queue = row.status == "held" and not checks.is_suspect(f"{row.name}\n{row.description}")
    return bool(submission.was_listed or is_in_queue)


def _listing(
    repository: Repository, scan: Scan, review: Review, name: str, description: str
) -> skills.Listing:
    files = scan.archive
    return skills.Listing(
        source="submission",
        key=str(repository.id),
        slug=repository.slug,
        name=name,
        description=description,
        url=f"https://github.com/{repository.full_name}",
        version=files.commit and files.commit[:12],
        install=scan.install,
        capabilities=review.capabilities,
        audit=review.audit,
        content_sha256=files.sha256,
        published_at=timestamp(),
    )


def _result(
    repository: Repository,
    review: Review,
    status: models.SubmitSkillResultStatus,
    submission_id: str | None,
    skill_id: str,
) -> models.SubmitSkillResult:
    return {
        "success": True,
        "status": status,
        "submission_id": submission_id,
        "skill_id": None if status in ("held", "rejected") else skill_id,
        "repo": repository.full_name,
        "audit": review.audit,
        "next_steps": _NEXT_STEPS[status],
    }


def _with_repository(db: Database, full_name: str) -> dict[str, str]:
    """For each status, the oldest skill that has a claim to this repository beyond naming it."""
    rows = db.execute(
        "SELECT * FROM marketnow_skills WHERE repository = :name ORDER BY seq DESC",
        {"name": full_name.lower()},
    )
    return {
        row.status: row.duplicate_of or row.id
        for row in rows
        if row.source == "submission"
        or duplicates.is_from_owner(row)
        or duplicates.is_from_owners_domain(row)
    }


def _submission(db: Database, skill_id: str) -> Any:
    return db.execute(
        "SELECT * FROM marketnow_submissions WHERE skill_id = :id", {"id": skill_id}
    ).one()


def _update_submission(db: Database, skill_id: str, assignments: str, **values: Any) -> None:
    db.execute(
        f"UPDATE marketnow_submissions SET {assignments} WHERE skill_id = :id",
        values | {"id": skill_id},
    )


def all_submissions(db: Database) -> Sequence[Any]:
    return db.execute(
        """SELECT u.id AS submission_id, u.skill_id, s.status, s.url, s.name, s.description,
                  u.agent_id, u.email, u.ref_code, s.content_sha256, s.audit
           FROM marketnow_submissions u JOIN marketnow_skills s ON s.id = u.skill_id
           ORDER BY s.seq"""
    ).all()


def approval_hash(skill: Any) -> str:
    """A hash of all that the operator judges: the files, and the listing's own text."""
    return fingerprint([skill.content_sha256, skill.name, skill.description])


def decide(db: Database, skill: Any, *, listed: bool) -> skills.Status:
    """List or unlist any skill for the operator. Approval covers only the reviewed content."""
    refused: skills.Status = "rejected" if skill.source == "submission" else "removed"
    status: skills.Status = "listed" if listed else refused
    skills.change(db, skill.id, status=status)
    skills.mark_duplicates(db)
    if listed:
        approval = "is_vetoed = FALSE, was_listed = TRUE, approved_sha256 = :sha256"
        _update_submission(db, skill.id, approval, sha256=skill.content_sha256)
    else:
        _update_submission(db, skill.id, "is_vetoed = TRUE")
    return status
