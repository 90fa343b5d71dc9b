"""The tables of docs/limits.md."""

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

_BUSY = "`SERVER_UNAVAILABLE`, retryable"
_DUPLICATE_WAIT = f"{limits.DUPLICATE_WAIT_SECONDS:g} s, or half the timeout if that is less"
_CONNECT_WAIT = f"{limits.CONNECT_SECONDS:g} s, or a quarter of the time left if that is less"
_LOCK_WAIT = f"{limits.LOCK_WAIT_SECONDS:g} s"


def server_limits() -> str:
    rows: list[list[object]] = [
        ["A message", f"{limits.MESSAGE_BYTES >> 20} MiB", "Refused, and not kept in memory"],
        ["A message's nesting", "200 levels", "A JSON-RPC parse error"],
        ["Messages in a batch", limits.BATCH_MESSAGES, "The batch is refused"],
        [
            "A result's text (`max_result_chars`)",
            f"{limits.RESULT_CHARS:,} characters",
            "A shorter page, declared text cut short, or `RESULT_TOO_LARGE`",
        ],
        [
            "A page over MCP (`page_bytes`)",
            f"{limits.PAGE_BYTES:,} bytes",
            "Fewer rows, but at least one",
        ],
        [
            "An error over MCP",
            f"{limits.ERROR_BYTES:,} bytes",
            "Fewer `violations`, then a shorter `message`",
        ],
        ["A result's binary data", f"{limits.BINARY_BYTES >> 20} MiB", "`RESULT_TOO_LARGE`"],
        ["A call's time (`timeout`)", f"{limits.TIMEOUT_SECONDS:g} s", "`TIMEOUT`"],
        [
            "A commit that has begun by then",
            f"{limits.COMMIT_WAIT_SECONDS:g} s more",
            "`TIMEOUT` if a retry is safe, else `OUTCOME_UNKNOWN`",
        ],
        [
            "An async handler with a key that runs past its timeout",
            f"{limits.LATE_RESULT_SECONDS:,g} s",
            "It is cancelled",
        ],
        ["Validating large arguments", f"{limits.VALIDATION_SECONDS:g} s", "`INVALID_ARGUMENT`"],
        [
            "Backtracking in a pattern, for one string",
            f"{schema_limits.PATTERN_STEPS:,} steps",
            "The string is refused",
        ],
        [
            "Calls in flight on stdio, with those that wait",
            limits.STDIO_CALLS_IN_FLIGHT,
            "The call is queued",
        ],
        [
            "Queued calls on stdio",
            f"{limits.STDIO_WAITING_CALLS:,}, or {limits.STDIO_WAITING_BYTES >> 20} MiB",
            "The server stops reading, even pings and cancellations",
        ],
        ["Unread replies on stdio", f"{limits.STDIO_UNSENT_BYTES >> 20} MiB", "The same"],
        ["Violations in an error", schema_limits.VIOLATIONS, "The rest are left out"],
        [
            "An input for which every violation is listed",
            (
                f"{schema_limits.SMALL_INPUT_VALUES:,} values, "
                f"{schema_limits.SMALL_INPUT_CHARS:,} characters, "
                f"{schema_limits.SMALL_INPUT_DEPTH} levels"
            ),
            "Only the first is reported",
        ],
        [
            "Values that repair looks at",
            f"{schema_limits.REPAIR_VALUES:,}",
            "The rest stay as sent",
        ],
        ["A value echoed in an error", f"{schema_limits.ECHO_CHARS} characters", "Cut short"],
        ["An error's message", f"{limits.MESSAGE_CHARS:,} characters", "Cut short"],
        [
            "Arguments that an exception's message is searched for",
            f"{limits.PRIVATE_CHARS:,} characters",
            "The log has the traceback without the message",
        ],
        ["A resource's URI", f"{limits.URI_CHARS:,} characters", "Refused"],
        [
            "A search for tools",
            f"{limits.QUERY_CHARS:,} characters, and {limits.MATCHES} matches",
            "`INVALID_ARGUMENT`",
        ],
        ["Values in a completion", limits.COMPLETIONS, "The rest are left out"],
        ["The time to answer a question", f"{limits.QUESTION_SECONDS} s", "The call fails"],
        ["Tries at one question", limits.QUESTION_TRIES, "`CONFIRMATION_UNAVAILABLE`"],
        ["An argument in a question", f"{limits.QUESTION_VALUE_CHARS} characters", "Cut short"],
        ["A cursor", f"{limits.CURSOR_CHARS:,} characters", "`INTERNAL_ERROR`"],
        ["A retry's wait for the first call to finish", _DUPLICATE_WAIT, "`IN_PROGRESS`"],
        [
            "Sending a write again under an API's own idempotency key",
            f"{limits.RESEND_SECONDS / 3600:g} hours",
            "`OUTCOME_UNKNOWN`",
        ],
        [
            "The pause between checks for calls that `wait`",
            f"{limits.WAIT_CHECK_SECONDS:g} s",
            "They are checked again",
        ],
        ["Keys that one call waits for", f"{limits.WAIT_KEYS:,}", "`INVALID_ARGUMENT`"],
        [
            "Keys that a check is given at once",
            limits.KEYS_PER_CHECK,
            "It is called again with the rest",
        ],
        ["Finishing calls after SIGTERM", f"{limits.SHUTDOWN_SECONDS} s", "The process exits"],
        ["Leaving the handlers' lifespan", f"{limits.SHUTDOWN_SECONDS} s", "The process exits"],
        ["A secret's file", f"{limits.SECRET_FILE_CHARS:,} characters", "The start is refused"],
        [
            "An upstream's answer, decompressed",
            f"{limits.ANSWER_BYTES >> 20} MiB",
            "`RESULT_TOO_LARGE`",
        ],
        ["Its body after an error", f"{limits.ERROR_ANSWER_BYTES >> 10} KiB", "The rest is unread"],
        ["`upstream_message`", f"{limits.UPSTREAM_MESSAGE_CHARS} characters", "Cut short"],
        ["Making a connection to the upstream", _CONNECT_WAIT, _BUSY],
        ["Redirects in a row", limits.REDIRECTS, "`UPSTREAM_BAD_ANSWER`"],
        ["Requests to fill one page", limits.REQUESTS_PER_PAGE, "A shorter page"],
        [
            "Rows of a whole list that may change order between pages",
            f"{limits.MARKED_ROWS:,}",
            "A row may come twice, or not at all",
        ],
    ]
    return table(["What", "Limit", "Past it"], rows)


def shared_limits() -> str:
    large = f"over {limits.UNCOUNTED_BYTES >> 10} KiB"
    slow, many = schema_limits.SLOW_RULE_BYTES >> 10, schema_limits.MANY_VALUES_BYTES >> 10
    rows: list[list[object]] = [
        ["Calls in flight, and so handlers' threads", limits.CALLS_IN_FLIGHT, "None"],
        [
            "Calls of tools with `wait`, which are counted apart",
            f"{limits.WAITING_CALLS:,}",
            "None",
        ],
        ["Threads for those tools' handlers", limits.WAITING_THREADS, "The tool's `timeout`"],
        ["HTTP requests under way", "One for each connection", "None"],
        [
            f"HTTP requests {large}, until they are answered and their calls have ended",
            f"{limits.REQUEST_BYTES >> 20} MiB",
            f"{limits.UPLOAD_WAIT_SECONDS:g} s",
        ],
        [
            (
                f"Responses {large}, until they are read. Past its share, a caller can start no "
                "more calls, though those in flight are still answered"
            ),
            f"{limits.UNREAD_BYTES >> 20} MiB",
            "None",
        ],
        [
            (
                f"Processes that validate slow arguments: from {many} KiB if the schema has a list "
                f"or map. With `uniqueItems`, `multipleOf` or a pattern that backtracks, from "
                f"{slow} KiB, and at any size while validating that tool's calls takes over "
                f"{schema_limits.SLOW_SHARE:.0%} of the server's time"
            ),
            limits.VALIDATION_PROCESSES,
            f"{2 * limits.VALIDATION_SECONDS:g} s",
        ],
        [
            "Threads in `verify_bearer_token`, where each token counts as a caller",
            limits.TOKEN_CHECKS,
            f"{limits.TOKEN_WAIT_SECONDS:g} s",
        ],
        ["PostgreSQL connections", limits.POSTGRES_CONNECTIONS, _LOCK_WAIT],
        ["SQLite's write lock", 1, f"{_LOCK_WAIT}; to claim a key, {_DUPLICATE_WAIT}"],
        [
            "Connections to each upstream, and to its token endpoint",
            limits.UPSTREAM_CONNECTIONS,
            _CONNECT_WAIT,
        ],
        [
            (
                f"Its answers over {limits.UNCOUNTED_BYTES >> 10} KiB, each counted at "
                f"{limits.MEMORY_PER_ANSWER_BYTE} times its size. One call at a time may take more"
            ),
            f"{limits.ANSWERS_MEMORY_BYTES >> 20} MiB",
            "The tool's `timeout`",
        ],
        ["Threads that read those answers", limits.ANSWER_THREADS, "The tool's `timeout`"],
    ]
    return table(["What", "For all callers", "How long a call waits for room"], rows)


def client_limits() -> str:
    wait, spare = f"{limits.CLIENT_WAIT_SECONDS:g} s", limits.OTHER_OPEN_FILES
    rows = [
        [
            "Connections",
            f"{limits.CONNECTIONS:,}, or {spare} less than the limit on open files",
            "One that has long waited for its client is dropped",
        ],
        [
            "A request's head",
            f"{limits.HEAD_BYTES >> 10} KiB and {wait}",
            "The connection is dropped",
        ],
        ["Its body", wait, "408, with a retryable `TIMEOUT`"],
        [
            f"Reading {limits.UNCOUNTED_BYTES >> 10} KiB of a response",
            wait,
            "The connection is dropped",
        ],
        ["The checks of `/readyz`", f"{limits.READY_WAIT_SECONDS:g} s", "503"],
    ]
    return table(["What", "Limit", "Past it"], rows)


def sign_in_limits() -> str:
    fetch = f"{limits.KEY_FETCH_SECONDS:g} s and {limits.KEY_DOCUMENT_BYTES >> 20} MiB"
    rows = [
        ["Checking a token", f"{limits.TOKEN_WAIT_SECONDS:g} s", _BUSY],
        ["How far a token's `nbf` may lie ahead", f"{limits.CLOCK_SKEW_SECONDS} s", "401"],
        ["The age of the keys", f"{limits.KEYS_FRESH_SECONDS:g} s", "They are fetched again"],
        ["Their age while fetches fail", f"{limits.KEYS_KEPT_SECONDS / 3600:g} hours", _BUSY],
        ["Fetching them", fetch, "The fetch fails"],
        [
            "Fetches for an unknown `kid`, or after a failure",
            f"One in {limits.KEY_FETCH_PAUSE_SECONDS:g} s",
            f"{_BUSY}, for tokens whose key is not known",
        ],
        ["A token for an upstream", f"{limits.TOKEN_CHARS:,} characters", "It is not sent"],
        ["Fetching one", f"{limits.TOKEN_FETCH_SECONDS:g} s", _BUSY],
        [
            "Waiting for the answer to a refresh token, after the call has ended",
            f"{limits.ROTATION_SECONDS:g} s",
            "It is given up",
        ],
        [
            "What is left of its life",
            f"{limits.RENEW_EARLY_SECONDS:g} s, or a fifth if that is less",
            "It is renewed",
        ],
        [
            "Fetches after a failure",
            (
                f"One in {limits.REFUSAL_PAUSE_SECONDS:g} s, or in 1 s if it is retryable, or as "
                f"`Retry-After` says up to {limits.TOKEN_PAUSE_SECONDS:g} s"
            ),
            "The same error",
        ],
        [
            "Renewals after a new token has got a 401 too",
            f"One in {limits.REFUSAL_PAUSE_SECONDS:g} s",
            "`FORBIDDEN`",
        ],
        [
            "A replica's turn to use a refresh token",
            f"{limits.TOKEN_LEASE_SECONDS:g} s",
            "Another takes over",
        ],
        ["Exchanged tokens kept", f"{limits.TOKENS_KEPT:,}", "The longest unused is dropped"],
    ]
    return table(["What", "Limit", "Past it"], rows)


def store_limits() -> str:
    rows = [
        ["Connecting to PostgreSQL", f"{limits.STORE_CONNECT_SECONDS:g} s", _BUSY],
        ["Its answer to BEGIN", "The same", "One new connection is tried"],
        ["A transaction of the runtime's own", f"{limits.STORE_SECONDS:g} s", _BUSY],
        [
            "The time for a cancelled statement to stop",
            f"{limits.CANCEL_SECONDS:g} s",
            "The connection is dropped",
        ],
        [
            "Emptying SQLite's log, after a destructive call and at exit",
            f"{limits.FLUSH_SECONDS:g} s",
            "It is emptied when the transaction in the way has ended, by a server that still runs",
        ],
        [
            "Values in one SQLite statement, with those of `IN :name`",
            "32,766, or more in some builds",
            "`INTERNAL_ERROR`, and the log says why",
        ],
        ["A call's wait for a migration", f"{limits.MIGRATION_WAIT_SECONDS:g} s", _BUSY],
        ["A migration's wait for a table", _LOCK_WAIT, "It is rolled back, and tried again later"],
        ["A migration", f"{limits.MIGRATION_SECONDS:,g} s", "The same"],
    ]
    return table(["What", "Limit", "Past it"], rows)


def job_limits() -> str:
    refused = "`RATE_LIMITED`"
    lease = limits.JOB_LEASE_SECONDS + limits.JOB_DOUBT_SECONDS
    rows: list[list[object]] = [
        ["Jobs that are working", limits.WORKING_JOBS, refused],
        [
            "Jobs that are kept",
            f"{limits.KEPT_JOBS:,}",
            f"The oldest whose result was read is dropped. With none, {refused}",
        ],
        ["Their arguments and results, sealed", f"{limits.KEPT_JOB_BYTES >> 20} MiB", "The same"],
        ["Jobs in one process, shared as calls are", limits.JOBS_IN_FLIGHT, _BUSY],
        [
            "Those that hold a PostgreSQL connection, beside the server's others",
            limits.POSTGRES_CONNECTIONS,
            f"After {limits.LOCK_WAIT_SECONDS:g} s, {_BUSY}",
        ],
        ["The answer to one poll", f"{limits.POLL_ANSWER_SECONDS:g} s", "It is sent again"],
        ["A job's time (`timeout`)", f"{limits.JOB_TIMEOUT_SECONDS:,g} s", "As for any call"],
        ["The silence of its process", f"{lease:g} s", "A look takes the job over"],
        ["Deaths of its process, unless it polls", limits.JOB_DEATHS, "`OUTCOME_UNKNOWN`"],
        ["A result's life (`ttl`)", "1 hour", "The next job, or a look at it, deletes it"],
    ]
    return table(["What", "Limit", "Past it"], rows)


def forward_limits() -> str:
    idle = f"{limits.FORWARD_IDLE_SECONDS:g} s"
    rows: list[list[object]] = [
        [
            "Callers with a process, or a session (`max_callers`)",
            f"{limits.FORWARD_PROCESSES}, or {limits.FORWARD_SESSIONS}",
            f"One that has been idle for {idle} is ended. With none, {_BUSY}",
        ],
        ["Its start", f"{limits.FORWARD_START_SECONDS:g} s", f"It is stopped. {_BUSY}"],
        [
            "The age of its list of tools",
            f"{limits.FORWARD_LIST_SECONDS:g} s",
            "It is listed again",
        ],
        [
            "Its silence, after a call has timed out",
            f"{limits.FORWARD_PROBE_SECONDS:g} s",
            "It is started again",
        ],
        [
            "One of its messages",
            f"{guard.MESSAGE_BYTES >> 20} MiB, and {guard.MESSAGE_VALUES:,} values",
            "The call fails, and a command is stopped",
        ],
        [
            "Its notifications",
            f"{limits.FORWARD_MESSAGES_A_SECOND:,} a second, or as many KiB",
            "It is made to wait",
        ],
        ["Its questions in one call", limits.FORWARD_QUESTIONS, "They are refused"],
        [
            "Blocks in one result",
            f"{limits.FORWARD_BLOCKS:,}",
            "The call fails",
        ],
        ["Its words in an error", f"{limits.FORWARD_MESSAGE_CHARS:,} characters", "They are cut"],
    ]
    return table(["What", "Limit", "Past it"], rows)


def database_limits() -> str:
    rows: list[list[object]] = [
        ["Rows of a list with no `maxItems`", f"{limits.SQL_ROWS:,}", "The result is `incomplete`"],
        [
            "A row's values in `order`",
            f"{limits.SQL_POSITION_BYTES:,} bytes",
            "`UPSTREAM_BAD_ANSWER`, if a page ends at that row",
        ],
        [
            "Asking about a commit whose answer was lost",
            f"{limits.SQL_OUTCOME_SECONDS:g} s",
            "A retry with the key asks again. With no key, `OUTCOME_UNKNOWN`",
        ],
        ["The size of a value, or the rows of a write", "None", "They are read into memory"],
    ]
    return table(["What", "Limit", "Past it"], rows)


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
