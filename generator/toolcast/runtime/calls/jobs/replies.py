"""What a caller is told about a job."""

from ....schema.hidden import mark_hidden
from ....schema.values import JsonObject, dumps, without_nulls
from ...contract.names import GET_JOB, UNTRUSTED_FIELD
from ...contract.server import Contract
from ...contract.tool import Tool
from ...handlers.reply import Reply
from ...store.jobs import StoredJob
from ..render.showing import shown


def answer_about(contract: Contract, tool: Tool, job: StoredJob) -> Reply:
    """Its status, with its result once it is done. If it has failed, this is its error."""
    if job.reply is not None:
        reply = _with_result(contract, tool, job.id, Reply.from_record(job.reply))
    else:
        status = "working" if job.is_open else job.status
        body: JsonObject = {"job_id": job.id, "status": status, "message": status_message(job)}
        if job.is_open and job.message and (tool.action or tool.hint("openWorldHint")):
            body[UNTRUSTED_FIELD] = ["message"]  # such as another server's report of progress
        if job.is_open:
            get_job = contract.named(GET_JOB)
            body["hint"] = f"Call {get_job} with this job_id. Do not call {tool.name} again."
        reply = Reply.of(dumps(without_nulls(body)))
    reply.job = job
    return reply


def mock_answer(contract: Contract, tool: Tool, reply: Reply) -> Reply:
    """A mock has no store, so its jobs are done at once."""
    return _with_result(contract, tool, "example", reply)


def status_message(job: StoredJob) -> str | None:
    if job.status == "asking":
        return "It waits for the user to answer a question."
    if job.is_open and job.must_stop:
        return "It has been asked to stop."
    return job.message and mark_hidden(job.message)


def stop_message(job: StoredJob, *, is_clean: bool) -> str:
    """The message of a job that is being cancelled."""
    if is_clean:
        return "It was stopped, and has changed nothing."
    if job.checkpoint is not None:
        return "Only the waiting was stopped. The API has accepted it, so it may have taken effect."
    return "It may have taken effect, or may yet. Check that before you repeat it."


def as_a_later_error(reply: Reply, job: StoredJob) -> Reply:
    """An error's hint speaks of "the call". After `get_job`, that would seem to mean `get_job`."""
    error: JsonObject = reply.body
    lead = f"The job has ended, so do not ask about it again. As for {job.tool}:"
    told = Reply.of(dumps(error | {"job_id": job.id, "hint": f"{lead} {error['hint']}"}))
    told.error, told.job = reply.error, job
    return told


def _with_result(contract: Contract, tool: Tool, job_id: str, ended: Reply) -> Reply:
    """The result is spelt out first, since the tool's paths and schema describe it alone."""
    ended = shown(contract, tool, ended)
    if ended.error:
        return ended
    body, blocks = {"job_id": job_id, "status": "done"}, ended.content
    if ended.encoded_body is not None:
        body["result"], blocks = ended.body, blocks[1:]
    reply = Reply.of(dumps(body))
    reply.content += blocks
    return reply
