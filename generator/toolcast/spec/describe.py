"""What is derived from a tool's traits: its published description, and the errors it may give."""

from .model import Intent, ToolSpec
from .traits import traits_of
from .traits.deprecated import write_notice

_CODES_OF_ANY_TOOL = (
    *("NOT_FOUND", "FORBIDDEN", "TIMEOUT", "RESULT_TOO_LARGE", "SERVER_UNAVAILABLE"),
    *("NOT_IMPLEMENTED", "INTERNAL_ERROR"),
)


def describe(tool: ToolSpec) -> str | None:
    """The description to publish: the spec's own words, and then each trait's sentences.

    A raw `description` is published without those sentences.
    """
    text = _composed(tool, tool.intent) if tool.intent else tool.description
    if tool.deprecated:
        return f"{write_notice(tool.deprecated)}\n{text or ''}".strip()
    return text


def _composed(tool: ToolSpec, intent: Intent) -> str:
    labelled = {
        "Use when": intent.use_when,
        "Avoid when": intent.avoid_when,
        "Returns": intent.returns,
    }
    lines = [intent.does, *(f"{label}: {text}" for label, text in labelled.items() if text)]
    sentences = [sentence for trait in traits_of(tool.kind) for sentence in trait.sentences(tool)]
    lines.append(" ".join(sentences))
    return "\n".join(filter(None, lines))


def possible_errors(tool: ToolSpec) -> list[str]:
    of_traits = [code for trait in traits_of(tool.kind) for code in trait.error_codes(tool)]
    return list(dict.fromkeys(["INVALID_ARGUMENT", *tool.errors, *of_traits, *_CODES_OF_ANY_TOOL]))
