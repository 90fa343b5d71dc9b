"""`uri`, `mime` and `file`: where a resource is found, and what is there."""

from collections.abc import Iterator
from typing import ClassVar

from ...runtime import limits
from ...runtime.parts import is_text
from ...runtime.uris import EXPRESSION, UriTemplate
from ...schema.values import JsonObject
from ..diagnostics import did_you_mean
from ..files import decode
from ..model import ResourceSpec, ToolSpec
from .trait import Draft, Trait, Verdict


class Address(Trait):
    kinds = ("resource",)
    keys: ClassVar[JsonObject] = {
        "uri": {
            "type": "string",
            "maxLength": limits.URI_CHARS,
            "description": "Its URI, in which `{name}` is an input. Put it in quotes.",
        },
        "mime": {
            "type": "string",
            "pattern": "^[!-~]+/[!-~][ -~]*$",
            "description": "Its media type, such as `text/markdown`. Without it, each read tells.",
        },
        "file": {
            "type": "string",
            "minLength": 1,
            "description": "A file, relative to this one, that is copied into the package.",
        },
    }
    shows_in_lists = True

    def read(self, draft: Draft) -> None:
        declared = draft.declared
        mime = declared.get("mime", "application/json" if draft.result else None)
        draft.members |= {"uri": declared.get("uri", ""), "mime": mime}
        draft.members |= {
            "listed_name": declared.get("name"),
            "annotations": declared.get("annotations"),
        }
        if "uri" in declared:
            _check_variables(draft)
        if "file" in declared:
            draft.members["data"] = _read(draft, mime)

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        assert isinstance(old, ResourceSpec) and isinstance(new, ResourceSpec)
        if _path(old.uri) != _path(new.uri):
            yield Verdict("breaking", "uri-changed", f"{old.uri} is now {new.uri}")
        if old.mime and old.mime != new.mime:
            yield Verdict("breaking", "mime-changed", f"it is no longer sure to be {old.mime}")


def _path(uri: str) -> str:
    """A URI without its query's variables, which are compared as inputs."""
    return EXPRESSION.sub(lambda found: "" if found[1].startswith("?") else found[0], uri)


def _check_variables(draft: Draft) -> None:
    at, report = (*draft.at, "uri"), draft.references.document.report
    try:
        template = UriTemplate(draft.declared["uri"])
    except ValueError as error:
        return report(at, "bad-uri", str(error))
    inputs = draft.input_schema["properties"]
    for name in template.names:
        if name not in inputs:
            hint = did_you_mean(name, inputs, "Declare it under `input`.")
            report(at, "unknown-input", f"{{{name}}} is not an input of this resource", hint)
        elif name in template.optional and name in draft.input_schema.get("required", ()):
            hint = "Give it a default, or `optional: true`."
            report(at, "conflict", f"a URI may leave {name} out", hint)
    for name in (name for name in inputs if name not in template.names):
        place, message = (*draft.at, "input", name), f"{name} is not a variable of the URI"
        report(place, "conflict", message, f"Write {{{name}}} in it.", key=True)


def _read(draft: Draft, mime: str | None) -> str | bytes:
    declared, references = draft.declared, draft.references
    at, project = (*draft.at, "file"), references.project
    home = references.document.node(at).document
    assert project and home and home.path
    if other := {"input", "output", "http"} & declared.keys():
        draft.conflict("file", f"a resource that is a file has no `{min(other)}`", "Remove one.")
    if not mime:
        draft.conflict("file", "a file needs `mime`", "Add one, such as `mime: text/markdown`.")
    try:
        path = project.locate(home.path, declared["file"])
        data = project.read(path)
    except OSError as error:
        references.document.report(at, "unreadable", f"{declared['file']}: {error.strerror}")
        return ""
    if not is_text(mime or ""):
        if len(data) > limits.BINARY_BYTES:
            message = f"the file is over {limits.BINARY_BYTES >> 20} MiB"
            references.document.report(at, "too-large", message)
        return data
    # Whichever line ends a checkout has, the package is the same.
    text = decode(data, project.label(path)).replace("\r\n", "\n")
    if len(text) > (budget := declared.get("max_result_chars", references.budget)):
        message = f"the file has {len(text)} characters, and the budget is {budget}"
        references.document.report(at, "too-large", message, "Set `max_result_chars` here.")
    return text
