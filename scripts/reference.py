"""Fills the `<!-- generated: NAME -->` blocks of docs/ from the code. `--check` only compares."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from toolcast.importers.openapi.document import DOCUMENT_BYTES
from toolcast.live import channel, session
from toolcast.rules import RULES
from toolcast.rules.rule import CRITERIA
from toolcast.runtime import limits
from toolcast.runtime.errors import BUILT_IN
from toolcast.schema import faults
from toolcast.schema import limits as schema_limits
from toolcast.spec import document, fields, files, includes
from toolcast.spec.format import format_shape

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_FORMAT = format_shape().node
_SECTIONS = {
    "server": "`server`",
    "registry": "`server.registry`",
    "upstream": "`upstream`",
    "tool": "A tool",
    "idempotency": "A tool's `idempotency`",
    "paginate": "A tool's `paginate`",
    "http": "A tool's `http`",
    "paging": "`http.paging`",
    "part": "A kind of `content`",
    "confirm": "A tool's `confirm`",
    "question": "A question in `ask`",
    "deprecated": "A tool's `deprecated`",
    "error": "An error",
    "toolset": "A toolset",
}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ((str(cell).replace("|", r"\|") for cell in line) for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def _keys(node: dict[str, Any], only: Sequence[str] = ()) -> str:
    def row(key: str, member: dict[str, Any]) -> list[str]:
        target = _FORMAT["$defs"].get(member.get("$ref", "").rpartition("/")[2], {})
        text = member.get("description") or target["description"]
        if "enum" in member:
            text += f" One of {', '.join(f'`{choice}`' for choice in member['enum'])}."
        default = json.dumps(member["default"]).strip('"') if "default" in member else ""
        return [f"`{key}`", "required" if key in node.get("required", ()) else default, text]

    members = node["properties"]
    return table(["Key", "Default", "Meaning"], (row(k, members[k]) for k in only or members))


def spec_keys() -> str:
    sections = {"The top level": _keys(_FORMAT)}
    sections |= {title: _keys(_FORMAT["$defs"][name]) for name, title in _SECTIONS.items()}
    of_tool = _FORMAT["$defs"]["tool"]["properties"]
    for kind in ("resource", "prompt"):
        node = _FORMAT["$defs"][kind]
        shared = [key for key, member in node["properties"].items() if member == of_tool.get(key)]
        rest = _keys(node, [key for key in node["properties"] if key not in shared])
        also = ", ".join(f"`{key}`" for key in shared)
        sections[f"A {kind}"] = f"{rest}\nThese are as for a tool: {also}.\n"
    own = ("type", *fields.OWN_KEYWORDS)
    sections["What a field adds to JSON Schema"] = _keys(_FORMAT["$defs"]["subschema"], own)
    return "\n".join(f"### {title}\n\n{keys}" for title, keys in sections.items())


def rules() -> str:
    parts = []
    for letter, name in CRITERIA.items():
        parts.append(f"## {letter}. {name}\n")
        for rule in (rule for rule in RULES.values() if rule.criterion == letter):
            examples = f"```yaml\n# bad\n{rule.bad}\n# good\n{rule.good}\n```\n"
            text = f"{rule.severity.capitalize()}. {rule.reason}\n\nHint: {rule.hint}"
            parts.append(f"### {rule.id}\n\n{text}\n\n{examples}")
    return "\n".join(parts)


def errors() -> str:
    rows = (
        [f"`{code}`", info.when, info.hint, "yes" if info.retryable else "no", info.status]
        for code, info in BUILT_IN.items()
    )
    return table(["Code", "When", "Hint", "Retryable", "REST status"], rows)


def server_limits() -> str:
    busy = "`SERVER_UNAVAILABLE`, retryable"
    duplicate_wait = f"{limits.DUPLICATE_WAIT_SECONDS:g} s, or half the timeout if that is less"
    rows: list[list[object]] = [
        ["A message", f"{limits.MESSAGE_BYTES >> 20} MiB", "Refused, and not kept in memory"],
        ["A message's nesting", "200 levels", "A JSON-RPC parse error"],
        ["Messages in a batch", limits.BATCH_MESSAGES, "The batch is refused"],
        [
            "A result's text (`max_result_chars`)",
            f"{limits.RESULT_CHARS:,} characters",
            "A shorter page, declared text cut short, or `RESULT_TOO_LARGE`",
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
        ["Checking a token", f"{limits.TOKEN_WAIT_SECONDS:g} s", busy],
        ["Calls in flight", limits.CALLS_IN_FLIGHT, busy],
        ["Calls in flight on stdio", limits.STDIO_CALLS_IN_FLIGHT, "The call waits for its turn"],
        [
            "Calls that wait on stdio",
            f"{limits.STDIO_WAITING_CALLS:,}, or {limits.STDIO_WAITING_BYTES >> 20} MiB",
            "The server stops reading, even pings and cancellations",
        ],
        ["Unread replies on stdio", f"{limits.STDIO_UNSENT_BYTES >> 20} MiB", "The same"],
        ["Violations in an error", schema_limits.VIOLATIONS, "The rest are left out"],
        [
            "An input whose violations are all sought",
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
        ["A resource's URI", f"{limits.URI_CHARS:,} characters", "Refused"],
        ["Values in a completion", limits.COMPLETIONS, "The rest are left out"],
        ["The time to answer a question", f"{limits.QUESTION_SECONDS} s", "The call fails"],
        ["Tries at one question", limits.QUESTION_TRIES, "`CONFIRMATION_UNAVAILABLE`"],
        ["An argument in a question", f"{limits.QUESTION_VALUE_CHARS} characters", "Cut short"],
        ["A cursor", f"{limits.CURSOR_CHARS:,} characters", "`INTERNAL_ERROR`"],
        [
            "Ways of writing out defaults that are tried for a key or cursor from runtime 0.1",
            f"{limits.SPELLINGS}, and down to {limits.LEAST_SPELLINGS} for large arguments",
            "It does not match. With an unchanged spec it always does",
        ],
        ["A duplicate's wait", duplicate_wait, "`IN_PROGRESS`"],
        ["The wait for SQLite's lock or a connection", f"{limits.LOCK_WAIT_SECONDS:g} s", busy],
        ["A keyed call's first wait for that lock", duplicate_wait, busy],
        ["PostgreSQL connections a process", limits.POSTGRES_CONNECTIONS, "The call waits"],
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
        ["Connections to the upstream", limits.UPSTREAM_CONNECTIONS, "The call waits"],
        [
            "That wait, and making a connection",
            f"{limits.CONNECT_SECONDS:g} s each, or a quarter of the time left if that is less",
            busy,
        ],
        ["Redirects in a row", limits.REDIRECTS, "`UPSTREAM_BAD_ANSWER`"],
        ["Requests to fill one page", limits.REQUESTS_PER_PAGE, "A shorter page"],
        [
            "Rows of a whole list that may change order between pages",
            f"{limits.MARKED_ROWS:,}",
            "A row may come twice, or not at all",
        ],
    ]
    return table(["What", "Limit", "Past it"], rows)


def generator_limits() -> str:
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
        ["A live server's reply", f"{channel.REPLY_BYTES >> 20} MiB"],
        ["A live server's list", f"{session.TOOLS:,} tools in {session.PAGES:,} pages"],
    ]
    return table(["What", "Limit"], rows)


_BLOCKS: dict[str, Callable[[], str]] = {
    maker.__name__: maker for maker in (spec_keys, rules, errors, server_limits, generator_limits)
}


def main() -> None:
    stale = []
    for page in sorted(DOCS.glob("*.md")):
        text = page.read_text("utf-8")
        fresh = _BLOCK.sub(lambda found: found[1] + _BLOCKS[found[2]]() + found[3], text)
        if fresh != text and "--check" in sys.argv:
            stale.append(f"docs/{page.name} is stale. Run `make generate`.")
        elif fresh != text:
            page.write_bytes(fresh.encode())
    sys.exit("\n".join(stale) or None)


if __name__ == "__main__":
    main()
