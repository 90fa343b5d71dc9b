"""Answers that are written into the package: a resource's `file`, and a prompt's `messages`."""

from ....runtime.contract.media import is_text
from ....runtime.handlers.content import Message
from ....runtime.support import limits
from ...source.files import decode
from ...traits import BackendTrait, Draft
from ...traits.keys import closed, list_of, text


class File(BackendTrait):
    kinds = ("resource",)
    keys = {"file": text("A file, relative to this one, that is copied into the package.")}

    def read(self, draft: Draft) -> None:
        if "file" in draft.declared:
            draft.members["data"] = _read_file(draft, draft.members["mime"])


class Messages(BackendTrait):
    kinds = ("prompt",)
    keys = {
        "messages": list_of(
            "Its text, as in `[{user: 'Review {id}.'}]`, where `{name}` is an input or a tool. "
            "Without this, a handler writes it.",
            closed(
                "A message has one key, `user` or `assistant`, with its text.",
                {"user": text(), "assistant": text()},
                minProperties=1,
                maxProperties=1,
            ),
            minItems=1,
        )
    }

    def read(self, draft: Draft) -> None:
        draft.members["messages"] = tuple(
            Message(role, draft.template(said, "messages", index, role))
            for index, message in enumerate(draft.declared.get("messages", ()))
            for role, said in message.items()
        )


def _read_file(draft: Draft, mime: str | None) -> str | bytes:
    declared, context = draft.declared, draft.context
    project = context.project
    declared_in = context.document.node((*draft.at, "file")).document  # it may be included
    assert project and declared_in and declared_in.path
    if other := {"input", "output"} & declared.keys():
        draft.conflict("file", f"a resource that is a file has no `{min(other)}`", "Remove one.")
    if not mime:
        draft.conflict("file", "a file needs `mime`", "Add one, such as `mime: text/markdown`.")
    try:
        path = project.locate(declared_in.path, declared["file"])
        data = project.read(path)
    except OSError as error:
        draft.report(("file",), "unreadable", f"{declared['file']}: {error.strerror}")
        return ""
    if not is_text(mime or ""):
        if len(data) > limits.BINARY_BYTES:
            message = f"the file is over {limits.BINARY_BYTES >> 20} MiB"
            draft.report(("file",), "too-large", message)
        return data
    # The package must not depend on which line endings a checkout has.
    contents = decode(data, project.label(path)).replace("\r\n", "\n")
    if len(contents) > (budget := declared.get("max_result_chars", context.max_result_chars)):
        message = f"the file has {len(contents)} characters, and the budget is {budget}"
        draft.report(("file",), "too-large", message, "Set `max_result_chars` here.")
    return contents
