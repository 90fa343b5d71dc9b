"""`errors`: a server's own codes, and its own words for the built-in ones."""

from dataclasses import replace

from ...runtime.support.errors import BUILT_IN, ErrorInfo
from ...schema.values import JsonObject
from ..references import SpecContext
from ..source.durations import seconds

_QUESTION_CODES = ("DECLINED", "CONFIRMATION_UNAVAILABLE", "INVALID_REQUEST_STATE")
_UPSTREAM_CODES = ("UPSTREAM_REFUSED", "UPSTREAM_BAD_ANSWER", "UPSTREAM_CHANGED")


def resolve_errors(
    declared: JsonObject, context: SpecContext, *, asks: bool
) -> dict[str, ErrorInfo]:
    """`asks` says whether anything in the spec puts a question to the user."""
    # A spec that declares one of these means something else by it, such as a card that is declined.
    unused = [*(() if asks else _QUESTION_CODES), *(() if context.upstreams else _UPSTREAM_CODES)]
    for code in filter(declared.__contains__, unused):
        message, hint = f"{code} is built in: {BUILT_IN[code].when}", "Give yours another name."
        context.document.report(("errors", code), "bad-name", message, hint, key=True)
    return {code: _error(code, info, context) for code, info in declared.items()}


def _error(code: str, declared: JsonObject, context: SpecContext) -> ErrorInfo:
    at, document = ("errors", code), context.document
    retryable = declared.get("retryable", False)
    info = BUILT_IN.get(code)
    if info is None:
        info = ErrorInfo(when="", hint="", retryable=retryable, status=503 if retryable else 422)
        written = document.node(at).value
        for part in ("when", "hint"):
            if isinstance(written, dict) and part not in written:
                hint = "Say when it happens, and what the caller should do next."
                document.report(at, "missing-key", f"errors.{code} needs {part}", hint, key=True)
    elif declared.get("retryable", info.retryable) != info.retryable:
        message = f"{code} is built in, and whether it is retryable is fixed"
        document.report((*at, "retryable"), "conflict", message, "Declare a code of your own.")
    wait = info.retry_after_ms
    if "retry_after" in declared:
        wait = round(seconds(declared["retry_after"]) * 1000)
        if not info.retryable:
            message = "retry_after is for retryable errors"
            document.report((*at, "retry_after"), "conflict", message, "Add `retryable: true`.")
    if code == "OUTCOME_UNKNOWN" and declared.get("no_effect"):
        message = "OUTCOME_UNKNOWN cannot say that nothing happened"
        document.report((*at, "no_effect"), "conflict", message, "Declare a code of your own.")
    if info.no_effect and not declared.get("no_effect", True):
        message = f"{code} is built in, and always means that nothing happened"
        document.report((*at, "no_effect"), "conflict", message, "Declare a code of your own.")
    return replace(
        info,
        no_effect=declared.get("no_effect", info.no_effect),
        when=context.expand(declared.get("when", info.when).strip()),
        hint=context.expand(declared.get("hint", info.hint).strip(), (*at, "hint")),
        status=int(declared.get("status", info.status)),
        retry_after_ms=wait,
        exceptions=tuple(declared.get("exceptions", ())),
    )
