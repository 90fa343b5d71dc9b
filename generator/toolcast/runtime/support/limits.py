"""The limits that a running server enforces. The manual's page on limits explains them."""

MESSAGE_BYTES = 4 * 1024 * 1024
BATCH_MESSAGES = 100
RESULT_CHARS = 50_000
PAGE_BYTES = 11_000  # Codex cuts the middle out of 12,000 if it does not know the model
ERROR_BYTES = 10_000  # Claude Code keeps only the ends of an error of about 11,000
BINARY_BYTES = 16 * 1024 * 1024
TIMEOUT_SECONDS = 120.0

CALLS_IN_FLIGHT = 256
CONNECTIONS = 2_048
OTHER_OPEN_FILES = 256  # what the system's limit on open files must leave for all but clients
CLIENT_WAIT_SECONDS = 30.0
HEAD_BYTES = 64 * 1024  # the same as the limit of h11, which uvicorn uses by default
UNCOUNTED_BYTES = 64 * 1024
REQUEST_BYTES = 128 * 1024 * 1024
UPLOAD_WAIT_SECONDS = 5.0
UNREAD_BYTES = 128 * 1024 * 1024
READY_WAIT_SECONDS = 2.0
STDIO_CALLS_IN_FLIGHT = 128
STDIO_WAITING_CALLS = 1_000
STDIO_WAITING_BYTES = 8 * 1024 * 1024
STDIO_UNSENT_BYTES = 8 * 1024 * 1024
SHUTDOWN_SECONDS = 30
LEFTOVER_THREAD_SECONDS = 1

MESSAGE_CHARS = 1_000
URI_CHARS = 4_096
COMPLETIONS = 100
QUERY_CHARS = 1_000
MATCHES = 20

QUESTION_SECONDS = 600
QUESTION_TRIES = 3
QUESTION_VALUE_CHARS = 200

WAITING_CALLS = 1_000
WAITING_THREADS = 8
WAIT_CHECK_SECONDS = 0.1
WAIT_KEYS = 10_000
KEYS_PER_CHECK = 500  # SQLite takes 32,766 values in a statement, and a check may repeat its list

JOB_TIMEOUT_SECONDS = 3_600.0
JOB_WAIT_SECONDS = 50  # many hosts give up on a call after 60
JOB_STOP_SECONDS = 5  # for which a cancellation waits for the job to end
JOBS_IN_FLIGHT = 256
WORKING_JOBS = 32  # this and the next two are for each caller, on all replicas together
KEPT_JOBS = 1_000
KEPT_JOB_BYTES = 64 * 1024 * 1024
JOB_RENEW_SECONDS = 1.0
JOB_LEASE_SECONDS = 4.0
JOB_DOUBT_SECONDS = 3.0  # for a process to renew a lease that has been found to be over
JOB_DEATHS = 5  # a job may be what kills its process
POLL_SECONDS = (0.1, 5.0)  # the first and the longest pause
POLL_ANSWER_SECONDS = 30.0

CURSOR_CHARS = 2_048
DUPLICATE_WAIT_SECONDS = 2.0
LOCK_WAIT_SECONDS = 5.0
COMMIT_WAIT_SECONDS = 5.0
LATE_RESULT_SECONDS = 3_600.0
RESEND_SECONDS = 86_400
POSTGRES_CONNECTIONS = 16
STORE_CONNECT_SECONDS = 5.0
STORE_SECONDS = 10.0
STORE_CHECK_SECONDS = 2.0  # at the start, for whether the store may make its tables
CANCEL_SECONDS = 2.0
FLUSH_SECONDS = 1.0
MIGRATION_WAIT_SECONDS = 60.0
MIGRATION_SECONDS = 3_600.0

VALIDATION_SECONDS = 5.0
VALIDATION_PROCESSES = 2

TOKEN_WAIT_SECONDS = 10.0
TOKEN_CHECKS = 64
CLOCK_SKEW_SECONDS = 60
KEYS_FRESH_SECONDS = 300.0
KEYS_KEPT_SECONDS = 86_400.0
KEY_FETCH_SECONDS = 5.0
KEY_FETCH_PAUSE_SECONDS = 5.0
KEY_DOCUMENT_BYTES = 1024 * 1024

PRIVATE_CHARS = 100_000
SECRET_CHARS = 6  # a shorter secret is masked only where it is a whole word
SECRET_FILE_CHARS = 65_536
REPLACED_SECRETS = 8

TOKEN_CHARS = 16_384
TOKEN_FETCH_SECONDS = 15.0
ROTATION_SECONDS = 50.0  # for a refresh token, where giving up may lose the next one
TOKEN_LEASE_SECONDS = 60.0  # for one replica to do that and store the answer
TAKE_OVER_SECONDS = 2.0
TOKEN_SECONDS = 3_600.0  # the life of a token that does not say
RENEW_EARLY_SECONDS = 60.0
RENEW_WAIT_SECONDS = 1.0  # after this, a call goes on with a token that is still valid
REFUSAL_PAUSE_SECONDS = 5.0
TOKENS_KEPT = 10_000
BROUGHT_TOKENS_KEPT = 1_000
TOKEN_PAUSE_SECONDS = 60.0  # the longest Retry-After of a token endpoint that is obeyed
NARROWED_VIEWS = 32

UPSTREAM_MARGIN_SECONDS = 0.25
ANSWER_BYTES = 16 * 1024 * 1024
ERROR_ANSWER_BYTES = 64 * 1024
ANSWERS_MEMORY_BYTES = 96 * 1024 * 1024
MEMORY_PER_ANSWER_BYTE = 8  # about what JSON takes once it is parsed
UNCOUNTED_DOWNLOAD_BYTES = 256 * 1024
ANSWER_THREADS = 2
UPSTREAM_MESSAGE_CHARS = 500
UPSTREAM_CONNECTIONS = 100
UPSTREAM_IDLE_SECONDS = 4.0  # less than the 5 after which many servers close a connection
CONNECT_SECONDS = 10.0
UPSTREAM_WAIT_MS = 5_000  # after a 429 that does not say how long
REDIRECTS = 5
MARKED_ROWS = 2_000
REQUESTS_PER_PAGE = 10
BARREN_PAGES = 3  # numbered pages in a row with no new rows, after which a walk gives up
BARREN_LINKS = 20  # the same for cursors and links, where an API that scans may give many
REMEMBERED_PAGES = 1_000
REMEMBERED_BYTES = 32_000  # the marks of 2,000 rows

SQL_ROWS = 10_000  # of a list that has a LIMIT, and no maxItems
SQL_DESCRIBE_SECONDS = 300.0  # for all that `verify` or `import` asks
SQL_POSITION_BYTES = 1_300  # sealed, with a note of the defaults, it still fits in a cursor
SQL_OUTCOME_SECONDS = 2.0  # for which a database is asked about a commit that it did not answer

FORWARD_PROCESSES = 32
FORWARD_SESSIONS = 256
FORWARD_IDLE_SECONDS = 300.0  # after this, a caller's process or session makes room for another's
FORWARD_START_SECONDS = 120.0  # npx and uvx download a server the first time
FORWARD_PAUSE_SECONDS = 1.0  # between two tries to start one
FORWARD_PROBE_SECONDS = 2.0
FORWARD_STOP_SECONDS = 5.0
FORWARD_LIST_SECONDS = 10.0
FORWARD_UNSENT = 1_000
FORWARD_MESSAGES_A_SECOND = 2_000
FORWARD_QUESTIONS = 20
FORWARD_SUBSCHEMAS = 100_000
FORWARD_BLOCKS = 1_000
FORWARD_MESSAGE_CHARS = 4_000
