"""What is derived from a tool's traits: its published description, and the errors it may give."""

from .model import ToolSpec
from .traits import traits_of
from .traits.deprecated import write_notice

_CODES_OF_ANY_TOOL = (
    *("NOT_FOUND", "FORBIDDEN", "TIMEOUT", "RESULT_TOO_LARGE", "SERVER_UNAVAILABLE"),
    *("NOT_IMPLEMENTED", "INTERNAL_ERROR"),
)


def describe(tool: ToolSpec) -> str | None:
    """The spec's own words, then each trait's sentences. A raw description gets no sentences."""
    text = tool.description
    if intent := tool.intent:
        lines = [
            intent.does,
            intent.use_when and f"Use when: {intent.use_when}",
            intent.avoid_when and f"Avoid when: {intent.avoid_when}",
            intent.returns and f"Returns: {intent.returns}",
            " ".join(
                sentence for trait in traits_of(tool.kind) for sentence in trait.sentences(tool)
            ),
        ]
        text = "\n".join(filter(None, lines))
    if tool.deprecated:
        return f"{write_notice(tool.deprecated)}\n{text or ''}".strip()
    return text


def possible_errors(tool: ToolSpec) -> list[str]:
    of_traits = [code for trait in traits_of(tool.kind) for code in trait.error_codes(tool)]
    return list(dict.fromkeys(["INVALID_ARGUMENT", *tool.errors, *of_traits, *_CODES_OF_ANY_TOOL]))
