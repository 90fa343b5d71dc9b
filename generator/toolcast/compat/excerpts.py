"""Shortens two versions of a long text to the parts that differ, with a little around each."""

import re
from difflib import SequenceMatcher

from .fields import shared_start

_WHOLE_CHARS = 160  # a text of this length is shown as it is
_CONTEXT_CHARS = 40
_JOINED_CHARS = 20  # changes that are this close are marked as one
_MOST_WORDS = 4000  # matching takes time with the square of the words


def excerpts(old: str, new: str) -> tuple[str, str]:
    """Every changed part is kept whole, and marked as `git diff --word-diff` does."""
    if max(len(old), len(new)) <= _WHOLE_CHARS:
        return old, new
    before, after, at = "", "", 0
    for start, end, added in _edits(old, new):
        kept = _shortened(old[at:start], is_first=at == 0 and not after, is_last=False)
        before += kept + (f"[-{old[start:end]}-]" if end > start else "")
        after += kept + (f"{{+{added}+}}" if added else "")
        at = end
    rest = _shortened(old[at:], is_first=False, is_last=True)
    return before + rest, after + rest


def _edits(old: str, new: str) -> list[tuple[int, int, str]]:
    """Each range of the old text that changed, with what stands there now."""
    was, now = (re.findall(r"\w+|\W", text) for text in (old, new))
    head = shared_start(was, now)
    tail = shared_start(was[head:][::-1], now[head:][::-1])
    at = len("".join(was[:head]))
    was, now = was[head : len(was) - tail], now[head : len(now) - tail]
    if max(len(was), len(now)) > _MOST_WORDS:
        return [(at, at + len("".join(was)), "".join(now))]
    edits: list[tuple[int, int, str]] = []
    for action, i, j, k, m in SequenceMatcher(None, was, now).get_opcodes():
        start, added = at, "".join(now[k:m])
        at += len("".join(was[i:j]))
        if action == "equal":
            continue
        if edits and start - edits[-1][1] < _JOINED_CHARS:
            first, gap, earlier = edits.pop()
            start, added = first, earlier + old[gap:start] + added
        edits.append((start, at, added))
    return edits


def _shortened(text: str, *, is_first: bool, is_last: bool) -> str:
    head = "" if is_first else text[:_CONTEXT_CHARS]
    tail = "" if is_last else text[-_CONTEXT_CHARS:]
    return text if len(text) <= len(head + tail) + _CONTEXT_CHARS else f"{head}…{tail}"
