"""`job`: a call that may go on after its request has been answered."""

from collections.abc import Iterator

from ...runtime.contract.jobs import Job
from ...runtime.contract.names import GET_JOB
from ...runtime.support import limits
from ..model import ToolSpec
from ..source.durations import in_words, seconds
from .keys import closed, duration, ref
from .trait import Draft, Trait, Verdict

_KEYS = {
    "wait": duration("How long a call waits for the end before it says `working`.", default="25s"),
    "ttl": duration("How long the result is kept after the end.", default="1h"),
}


class RunsAsJob(Trait):
    must_be_read = True
    keys = {"job": ref("job")}
    definitions = {
        "job": closed(
            "Lets a call outlast its request, and adds `get_job` and `cancel_job` to the server. "
            "The tool's `timeout` is then 1h by default.",
            _KEYS,
        )
    }
    codes = ("RATE_LIMITED", "OUTCOME_UNKNOWN")

    def read(self, draft: Draft) -> None:
        if (declared := draft.declared.get("job")) is None:
            return
        if "wait" in draft.declared:
            draft.conflict("job", "a tool with `wait` cannot be a job", "Remove one of them.")
        job = Job(**{key: seconds(declared.get(key, _KEYS[key]["default"])) for key in _KEYS})
        if not job.ttl:
            draft.report(("job", "ttl"), "bad-value", "ttl must be more than zero")
        draft.members["job"] = job
        draft.members.setdefault("timeout", limits.JOB_TIMEOUT_SECONDS)

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if tool.job:
            get_job = tool.name.removesuffix(tool.key) + GET_JOB
            yield (
                f"Runs as a job. If the status is `working`, do not call again: {get_job} gives "
                f"the result, for {in_words(tool.job.ttl)} after the end."
            )

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if new.job and not old.job:
            yield Verdict("breaking", "job-added", "its result now comes inside a job's answer")
        elif old.job and not new.job:
            yield Verdict("breaking", "job-withdrawn", "it no longer answers as a job")
        elif old.job and new.job and new.job.ttl < old.job.ttl:
            yield Verdict("breaking", "job-weakened", "its results are kept for less time")
        elif old.job != new.job:
            yield Verdict("notice", "limits-changed", "the times of its job changed")
