"""The tasks extension of 2026. A task is a job, and its methods are calls of the tools for jobs."""

import datetime
from collections.abc import Callable

from ...schema.values import JsonObject, dumps, without_nulls
from ..calls.jobs.replies import status_message
from ..contract.names import CANCEL_JOB, GET_JOB, WAIT_FIELD
from ..handlers.reply import Reply
from ..store.jobs import StoredJob
from ..wire import jsonrpc
from ..wire.jsonrpc import RpcError
from ..wire.versions import TASKS_KEY
from . import calling
from .exchange import ELICIT, Exchange

_POLL_MS = 500
# A tool's error is a result like any other, so no task has the status `failed`.
_STATUSES = {"asking": "input_required", "done": "completed", "failed": "completed"}


def announce(exchange: Exchange, job: StoredJob) -> None:
    """Answer `tools/call` with a task."""
    exchange.succeed(_task(job), b"task")


def get(exchange: Exchange) -> None:
    def respond(job: StoredJob, reply: Reply) -> None:
        task = _task(job)
        if job.status == "asking" and job.details:
            question = job.details["question"]
            request = {"method": ELICIT, "params": question["params"]}
            task["inputRequests"] = {question["key"]: request}
        if job.reply is None:
            return exchange.succeed(task)
        result = calling.tool_result(exchange, exchange.contract.by_name[job.tool], reply)
        typed = b'{"resultType":"complete",%b' % result[1:]
        exchange.succeed(b'%b,"result":%b}' % (dumps(task)[:-1], typed))

    _look(exchange, GET_JOB, {WAIT_FIELD: 0}, respond)


def update(exchange: Exchange) -> None:
    _look(exchange, GET_JOB, {WAIT_FIELD: 0}, lambda *_: exchange.succeed({}))


def cancel(exchange: Exchange) -> None:
    _look(exchange, CANCEL_JOB, {}, lambda *_: exchange.succeed({}))


def _look(
    exchange: Exchange, key: str, more: JsonObject, respond: Callable[[StoredJob, Reply], None]
) -> None:
    if not exchange.takes_tasks:
        needed: JsonObject = {"requiredCapabilities": {"extensions": {TASKS_KEY: {}}}}
        raise RpcError(jsonrpc.MISSING_CAPABILITY, f"This needs the extension {TASKS_KEY}.", needed)

    def finish(reply: Reply) -> None:
        if reply.job:
            respond(reply.job, reply)
        else:
            exchange.fail(calling.rpc_error(exchange, reply))

    request, info = exchange.request, calling.request_info_of(exchange)
    info.wants_task = True
    if request.method == "tasks/update":
        info.responses = request.params.get("inputResponses") or {}
    name, arguments = exchange.contract.named(key), {"job_id": request.params["taskId"]} | more
    exchange.start_call(name, arguments, info, finish)


def _task(job: StoredJob) -> JsonObject:
    task = {
        "taskId": job.id,
        "status": _STATUSES.get(job.status, job.status),
        "statusMessage": status_message(job),
        "createdAt": _moment(job.created_at),
        "lastUpdatedAt": _moment(job.updated_at),
        "ttlMs": round((job.expires_at - job.created_at) * 1000),
        "pollIntervalMs": _POLL_MS,
    }
    return without_nulls(task)


def _moment(seconds: float) -> str:
    moment = datetime.datetime.fromtimestamp(seconds, datetime.UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
