"""The tables of docs/reference/limits.md: the limits that a user can meet."""

from toolcast.importers.openapi.document import DOCUMENT_BYTES
from toolcast.live import web
from toolcast.runtime.backends.forward import guard
from toolcast.runtime.support import limits
from toolcast.runtime.wire import lists
from toolcast.schema import faults
from toolcast.schema import limits as schema_limits
from toolcast.spec.fields import building as fields
from toolcast.spec.source import document, files, includes

from .markdown import table

_BUSY = "`SERVER_UNAVAILABLE`"
_TOO_LARGE = "`RESULT_TOO_LARGE`"
_HEADER = ["What", "Limit", "Past it"]


def _mib(size: int) -> str:
    return f"{size >> 20} MiB"


def call_limits() -> str:
    rows: list[list[object]] = [
        ["A message", f"{_mib(limits.MESSAGE_BYTES)}, and 200 levels", "Refused"],
        ["Messages in a batch", limits.BATCH_MESSAGES, "Refused"],
        ["A resource's URI", f"{limits.URI_CHARS:,} characters", "Refused"],
        ["A client that stops sending or reading", f"{limits.CLIENT_WAIT_SECONDS:g} s", "Dropped"],
        ["Validating arguments", f"{limits.VALIDATION_SECONDS:g} s", "`INVALID_ARGUMENT`"],
        ["Backtracking in a pattern", f"{schema_limits.PATTERN_STEPS:,} steps", "The same"],
        ["A call's time (`timeout`)", f"{limits.TIMEOUT_SECONDS:g} s", "`TIMEOUT`"],
        [
            "A result (`max_result_chars`)",
            f"{limits.RESULT_CHARS:,} characters",
            f"A shorter page, cut text or {_TOO_LARGE}",
        ],
        ["Its binary data", _mib(limits.BINARY_BYTES), _TOO_LARGE],
        ["A page (`page_bytes`)", f"{limits.PAGE_BYTES:,} bytes", "Fewer rows"],
        ["A cursor", f"{limits.CURSOR_CHARS:,} characters", "`INTERNAL_ERROR`"],
        ["An error's message", f"{limits.MESSAGE_CHARS:,} characters", "Cut"],
        ["Its violations", schema_limits.VIOLATIONS, "The rest are left out"],
        ["An argument in a question", f"{limits.QUESTION_VALUE_CHARS} characters", "Cut"],
        ["Answering a question", f"{limits.QUESTION_SECONDS} s", "The call fails"],
        ["Checking a token", f"{limits.TOKEN_WAIT_SECONDS:g} s", _BUSY],
        ["An identity provider's outage", f"{limits.KEYS_KEPT_SECONDS / 3600:g} hours", _BUSY],
        ["Waiting for a lock or a connection", f"{limits.LOCK_WAIT_SECONDS:g} s", _BUSY],
        ["Waiting for a migration", f"{limits.MIGRATION_WAIT_SECONDS:g} s", _BUSY],
        ["Finishing after SIGTERM", f"{limits.SHUTDOWN_SECONDS} s", "The process exits"],
    ]
    return table(_HEADER, rows)


def shared_limits() -> str:
    rows: list[list[object]] = [
        ["HTTP connections", f"{limits.CONNECTIONS:,}"],
        ["Calls in flight", limits.CALLS_IN_FLIGHT],
        ["The same on stdio, where more are queued", limits.STDIO_CALLS_IN_FLIGHT],
        ["Calls that `wait`", f"{limits.WAITING_CALLS:,}"],
        ["Jobs", limits.JOBS_IN_FLIGHT],
        ["Large requests", _mib(limits.REQUEST_BYTES)],
        ["Unread responses", _mib(limits.UNREAD_BYTES)],
        [
            "Connections to each PostgreSQL database, and as many for jobs",
            limits.POSTGRES_CONNECTIONS,
        ],
        ["Connections to each API", limits.UPSTREAM_CONNECTIONS],
        [
            "Callers with a forwarded process, or session (`max_callers`)",
            f"{limits.FORWARD_PROCESSES}, or {limits.FORWARD_SESSIONS}",
        ],
    ]
    return table(["What", "For all callers"], rows)


def upstream_limits() -> str:
    bad = "`UPSTREAM_BAD_ANSWER`"
    rows: list[list[object]] = [
        ["Connecting to an API", f"{limits.CONNECT_SECONDS:g} s", _BUSY],
        ["Fetching its token", f"{limits.TOKEN_FETCH_SECONDS:g} s", _BUSY],
        ["Its answer, decompressed", _mib(limits.ANSWER_BYTES), _TOO_LARGE],
        ["Its redirects", limits.REDIRECTS, bad],
        [
            "Rows of an unpaged list that changes its order",
            f"{limits.MARKED_ROWS:,}",
            "A row may come twice, or not at all",
        ],
        [
            "Resending under its own idempotency key",
            f"{limits.RESEND_SECONDS / 3600:g} hours",
            "`OUTCOME_UNKNOWN`",
        ],
        ["An MCP server's start", f"{limits.FORWARD_START_SECONDS:g} s", _BUSY],
        [
            "One of its messages",
            f"{_mib(guard.MESSAGE_BYTES)}, and {guard.MESSAGE_VALUES:,} values",
            "The call fails",
        ],
        ["Blocks in its result", f"{limits.FORWARD_BLOCKS:,}", "The same"],
        ["A query's rows, with no `maxItems`", f"{limits.SQL_ROWS:,}", "`incomplete`"],
        ["A row's values in `order`", f"{limits.SQL_POSITION_BYTES:,} bytes", bad],
        ["The size of a database's value", "None", "It is read into memory"],
    ]
    return table(_HEADER, rows)


def job_limits() -> str:
    rows: list[list[object]] = [
        ["Working", limits.WORKING_JOBS, "`RATE_LIMITED`"],
        [
            "Kept",
            f"{limits.KEPT_JOBS:,}, in {_mib(limits.KEPT_JOB_BYTES)}",
            "The oldest that was read is dropped, or else `RATE_LIMITED`",
        ],
        ["Deaths of one job's process, unless it polls", limits.JOB_DEATHS, "`OUTCOME_UNKNOWN`"],
    ]
    return table(_HEADER, rows)


def generator_limits() -> str:
    listed = f"{lists.MAX_ENTRIES:,} tools, in {lists.MAX_PAGES:,} pages"
    rows = [
        ["A spec or saved tool list", f"{files.FILE_BYTES >> 20} MiB"],
        ["An OpenAPI document, or a file that it refers to", f"{DOCUMENT_BYTES >> 20} MiB"],
        [
            "Included files",
            f"{includes.FILES:,}, in {includes.DEPTH} levels and {files.FILE_BYTES >> 20} MiB",
        ],
        [
            "A resource's `file`",
            f"Its size budget, or {limits.BINARY_BYTES >> 20} MiB of binary data",
        ],
        ["YAML nesting", f"{document.DEPTH} levels"],
        ["Values that aliases expand to", f"{document.ALIASED_VALUES:,}"],
        ["Fields in one schema, types inlined", f"{fields.FIELDS_PER_SCHEMA:,}"],
        ["Fields in one spec", f"{fields.FIELDS_PER_SPEC:,}"],
        ["Nesting of fields", f"{fields.FIELD_DEPTH} levels"],
        ["Nesting of a raw schema", f"{faults.SCHEMA_DEPTH} levels"],
        ["A live server's reply over HTTP", f"{web.REPLY_BYTES >> 20} MiB"],
        ["A live server's list", f"{listed} and {lists.MAX_BYTES >> 20} MiB"],
    ]
    return table(["What", "Limit"], rows)
