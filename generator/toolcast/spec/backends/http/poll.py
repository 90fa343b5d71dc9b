"""`http.poll`: how to learn the end of work that an API has only accepted."""

from ....runtime.backends.http.request import PATH, PLACEHOLDER
from ....runtime.upstream import Poll
from ...expressions import check_expression
from ...traits.keys import closed, text, typed
from ...traits.trait import Draft

DEFINITION = closed(
    "For an API that only accepts the request, as with 202: what to ask until the work has ended. "
    "The result comes from the last answer.",
    {
        "request": typed(
            "string",
            "Such as `GET /tasks/{id}`. `{name}` is JMESPath for the first answer, or else an "
            "input. `GET {name}` follows a URL, and by default the Location header is followed.",
            pattern="^GET [/{]",
        ),
        "until": text("JMESPath that is true of an answer once the work has succeeded."),
        "failed": text("JMESPath that is true of an answer once it never will."),
    },
    required=["until"],
)


def read(draft: Draft) -> Poll:
    declared, document = draft.declared["http"]["poll"], draft.context.document
    at = (*draft.at, "http", "poll")
    if "paginate" in draft.declared:
        hint = "Let this tool give the ID of its outcome, and another page through that."
        document.report(at, "conflict", "a paged tool cannot poll", hint, key=True)
    path = declared["request"].removeprefix("GET ") if "request" in declared else None
    if path and not (PLACEHOLDER.fullmatch(path) or PATH.fullmatch(path.replace("?", "/", 1))):
        hint = "Percent-encode any other character."
        document.report((*at, "request"), "conflict", "this is not a plain path", hint)
    for _, name in PLACEHOLDER.findall(path or ""):
        check_expression(document, name, (*at, "request"))
    for key in sorted(declared.keys() & {"until", "failed"}):
        check_expression(document, declared[key], (*at, key))
    return Poll(path=path, until=declared["until"], failed=declared.get("failed"))
