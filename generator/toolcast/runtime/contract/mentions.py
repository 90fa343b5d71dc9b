"""Lines of published text that name a tool, as the generator has taken them apart."""

from collections.abc import Sequence


class Clause:
    """A part of a sentence. It is left out if any of `tools` is switched off.

    With `keeps_case`, it starts with a name, and so gets no capital if it comes first.
    """

    def __init__(self, text: str, *tools: str, keeps_case: bool = False) -> None:
        self.text, self.tools, self.keeps_case = text, tools, keeps_case


class Line:
    """A line's sentences, after any label such as `Use when: `.

    A sentence that can lose a part is a list of clauses, with the text that joins them in between.
    """

    def __init__(self, *sentences: str | Clause | list[str | Clause], label: str = "") -> None:
        self._label = label
        self._sentences = [_parts(each) for each in sentences]

    @property
    def text(self) -> str:
        return self._label + " ".join(map(_joined, self._sentences))

    def names_any(self, tools: set[str]) -> bool:
        return any(tools.intersection(part.tools) for each in self._sentences for part in each)

    def without(self, tools: set[str]) -> str | None:
        """The line without the clauses that name these tools. None if only its label is left."""
        kept = " ".join(filter(None, (_without(each, tools) for each in self._sentences)))
        return self._label + kept if kept else None


def _parts(sentence: str | Clause | list[str | Clause]) -> list[Clause]:
    parts = sentence if isinstance(sentence, list) else [sentence]
    return [Clause(part) if isinstance(part, str) else part for part in parts]


def _joined(parts: Sequence[Clause]) -> str:
    return "".join(part.text for part in parts)


def _without(sentence: Sequence[Clause], tools: set[str]) -> str:
    kept: list[Clause] = []
    for at in range(0, len(sentence), 2):
        if tools.isdisjoint(sentence[at].tools):
            kept += sentence[at - 1 : at + 1] if kept else [sentence[at]]
    text = _joined(kept)
    if not text or len(kept) == len(sentence):
        return text
    text = text if kept[0].keeps_case else text[0].upper() + text[1:]
    return text if text.endswith((".", "!", "?")) else f"{text}."
