"""Converts one operation to one tool of a spec."""

from ...rules.vocabulary import content_words
from ...runtime.backends.http.request import READS
from ...schema.values import as_text, without_empty
from ...spec.references import literally
from ..yaml_text import Commented
from .answers import Answers, answer_of
from .body import WHOLE_BODY, body_of
from .credentials import Credentials
from .effects import effect_of
from .inputs import Inputs, parameters_of
from .loose import UnsupportedError, flag
from .names import input_name
from .operation import Operation
from .outputs import Outputs
from .paging import Pages, pages_of
from .prose import plain, sentences
from .schema_reader import Schemas

_DOES_CHARS = 400  # with the sentences that toolcast adds, this stays within every host's limit


def tool_of(
    toolset: str | None,
    operation: Operation,
    schemas: Schemas,
    credentials: Credentials,
    answers: Answers,
) -> Commented:
    """The tool's entry in the spec, with comments on what a person should look at."""
    _check_callable(operation)
    effect, doubt = effect_of(operation)
    body, answer, outputs = body_of(operation, schemas), answer_of(operation), Outputs(schemas)
    inputs = Inputs(operation, schemas, body)
    parameters = [*credentials.without(parameters_of(operation, schemas, ()), inputs.notes)]
    is_json = body.kind == "json"
    parameters += body.parameters if is_json else credentials.without(body.parameters, inputs.notes)
    schema, pages = outputs.json_of(operation.answer()), None
    if schema and (effect == "read" or doubt):
        pages = pages_of(operation, parameters, answer, schema, outputs)
    if effect != "read":  # only a read can be paged
        doubt, pages = doubt and sentences(doubt, _how_to_page(pages)), None
    rows = pages.paginate["items"] if pages else None
    result = answers.result(operation, outputs, rows, is_read=effect == "read")
    given = [each for each in parameters if not (pages and each in pages.parameters)]
    reserved = ("cursor", "limit") if pages else ()
    inputs.add_all(given, reserved, has_key=effect != "read")
    if result.accept:
        inputs.add_fixed("headers", "Accept", result.accept)
    # A spec implies a JSON body if an input goes there, and then needs no `http.body`.
    is_implied = is_json and any(
        each.name in (WHOLE_BODY, *inputs.fields) or each.is_required for each in body.parameters
    )
    http = {
        "request": inputs.request,
        "fixed": inputs.fixed,
        "body": None if is_implied else body.kind,
        "parts": inputs.parts,
        "paging": pages.paging if pages else None,
        "idempotency_header": inputs.key_header,
    }
    tool = {
        "does": literally(_does(operation)),
        "returns": literally(result.returns),
        "toolset": toolset,
        "effect": effect,
        "idempotency": None if effect == "read" else {"key": "required"},
        "paginate": pages.paginate if pages else None,
        "content": result.content,
        "http": without_empty(http),
        "input": inputs.fields,
        "output": result.output,
    }
    notes = {
        "effect": [doubt] if doubt else [],
        "http": list(dict.fromkeys(inputs.notes + outputs.notes)),
        "output": result.comments,
    }
    comments = {name: list(map(_as_sentence, each)) for name, each in notes.items()}
    return Commented(without_empty(tool), comments)


def _how_to_page(pages: Pages | None) -> str:
    """The further edit that walks the list of an operation which may be a read."""
    if not (pages and pages.paging):
        return ""
    names = ", ".join(input_name(each.name) for each in pages.parameters)
    return (
        f"Then add `paginate: {as_text(pages.paginate)}`, and under `http` "
        f"`paging: {as_text(pages.paging)}`{f', in place of the inputs {names}' if names else ''}"
    )


def _check_callable(operation: Operation) -> None:
    statuses = {status[:1] for status in operation.statuses}
    if operation.method in ("OPTIONS", "TRACE"):
        raise UnsupportedError(f"toolcast does not send {operation.method}")
    if "1" in statuses and "2" not in statuses:
        raise UnsupportedError("it switches to another protocol")
    if "3" in statuses and "2" not in statuses and operation.method not in READS:
        raise UnsupportedError("it answers only with a redirect, which a write never follows")


def _does(operation: Operation) -> str:
    written = operation.written
    summary = plain(written.get("summary"), _DOES_CHARS // 2)
    more = plain(written.get("description"), _DOES_CHARS - len(summary))
    if more and content_words(summary) <= content_words(more[: 2 * len(summary)]):
        summary = ""  # the description starts by saying the same
    words = sentences(summary, more) or f"Sends {plain(operation.request, 200)}."
    retired = "The API has deprecated this" if flag(written.get("deprecated")) else ""
    return sentences(_as_sentence(words), retired)


def _as_sentence(words: str) -> str:
    return sentences(words[0].upper() + words[1:])
