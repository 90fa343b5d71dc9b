"""Characters that a model reads and a person does not see, and the ways to make them visible.

Emoji and many scripts need some of these characters, one or two at a time and in certain places.
There they are left alone. Anywhere else, or in a longer run, they can only hide or reorder text.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache

# Controls, bidirectional marks, fillers, variation selectors and tags.
_INVISIBLE = (
    "\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_CONTROLS = "\x00-\x08\x0b\x0c\x0e-\x1f"
HIDDEN = re.compile(f"[{_INVISIBLE}]")

STAND_IN = "\u2bd1"
"""Takes the place of one hidden character where there is no room to spell it out."""

_EMOJI = (
    "[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    "\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_HAN = "[\u3005-\u3007\u303b\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
# The scripts in which a joiner changes the shape of letters: Arabic, the Indic ones, and the like.
_JOINING = (
    "[\u0590-\u109f\u1700-\u1cff\u2d30-\u2d7f\ua800-\uabff\ufb1d-\ufdff\ufe70-\ufefc"
    "\U00010a00-\U00011fff\U0001e900-\U0001e95f]"
)
_WITHOUT_SPACES = "[\u0e00-\u109f\u1780-\u17ff\u1950-\u1aaf\u1b00-\u1b7f\ua980-\uaadf]"
_MONGOLIAN = "[\u1807\u180a\u1820-\u18aa]"
_HAS_VARIANTS = (
    "[\u1000-\u109f\u2100-\u2aff\u3001\u3002\ua840-\ua877\ua9e0-\uaa7f\uff01-\uff1f"
    "\U00010ac0-\U00010aff\U00013000-\U0001345f\U0001d400-\U0001d7ff]"
)
_JAMO = "[\u1100-\u115e\u1161-\u11ff]"
_NOTATION = "[\U0001bc00-\U0001bc9f\U0001d100-\U0001d1ff]"
# Only these are emoji. If any region's code counted, a row of flags could spell a sentence.
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_NEEDED = (
    f"(?<={_EMOJI})(?:\ufe0f?\u200d(?={_EMOJI})|[\ufe0e\ufe0f])",
    "(?<=[0-9#*])\ufe0f(?=\u20e3)",  # a keycap
    f"(?<=\U0001f3f4)(?:{_FLAGS})",
    f"(?<={_MONGOLIAN})\u200d?[\u180b-\u180d\u180f]?[\u180e\u200c\u200d]?",
    f"\u180e(?={_MONGOLIAN})",
    f"(?<={_JOINING})(?:\u200d\u200c\u200d|[\u200c\u200d\u034f])",
    f"[\u200c\u200d](?={_JOINING})",
    f"(?<={_WITHOUT_SPACES})[\u200b\u2060]",  # where a line may break, or may not
    f"(?<={_HAN})[\ufe00-\ufe02\U000e0100-\U000e011f]",  # no ideograph has more variants
    f"(?<={_HAS_VARIANTS})[\ufe00-\ufe06]",
    "\u034f(?=[\u0300-\u036f])",
    f"\u115f(?={_JAMO})|(?<={_JAMO})\u1160",
    f"(?<={_NOTATION})[\U0001bca0-\U0001bca3\U0001d173-\U0001d17a]",
)
_DIRECTION_MARKS = "\u200e\u200f\u061c"
_RIGHT_TO_LEFT = (
    "[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff"
    "\U0001e800-\U0001eeff]"
)
_NEAR = 80  # how far from right-to-left letters a direction mark may be

_RUN = f"[{_INVISIBLE}{_CONTROLS}]+"
# JSON escapes controls itself. For speed, this passes over the lone joiners that fill Persian text.
_RUN_IN_JSON = f"[{_INVISIBLE}](?<!{_JOINING}[\u200c\u200d](?![{_INVISIBLE}]))[{_INVISIBLE}]*"
_WHOLE_NEED = f"(?:{'|'.join(_NEEDED)})(?![{_INVISIBLE}](?<![{_DIRECTION_MARKS}]))"
_MARK = rf"\[hidden: [\\{_INVISIBLE}]|{STAND_IN}"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use, since most servers never meet such a character."""
    return re.compile(pattern)


def _is_needed(run: re.Match[str]) -> bool:
    """Whether an emoji or a script needs this whole run of invisible characters."""
    text, (start, end) = run.string, run.span()
    if text[end - 1] in _DIRECTION_MARKS:
        # It stops at a quote so that, in JSON, one string does not vouch for another.
        before = text[max(start - _NEAR, 0) : start].rpartition('"')[2]
        after = text[end : end + _NEAR].partition('"')[0]
        if not _compiled(_RIGHT_TO_LEFT).search(before + after):
            return False
        if (end := end - 1) == start:
            return True
    needed = _compiled(_WHOLE_NEED).match(text, start)
    return needed is not None and needed.end() == end


def hidden_characters(text: str) -> Iterator[re.Match[str]]:
    """The runs of characters that a reader cannot see, and that no visible one needs."""
    return (run for run in _compiled(_RUN).finditer(text) if not _is_needed(run))


def _replaced(text: str, replace: Callable[[str], str], runs: str = _RUN) -> str:
    return _compiled(runs).sub(lambda run: run[0] if _is_needed(run) else replace(run[0]), text)


def _escapes(run: str) -> str:
    return ascii(run)[1:-1]


def spell_out_hidden(text: str) -> str:
    """Text for people, in which each hidden character is written as an escape, such as \\u200b."""
    return _replaced(text, _escapes)


def mark_hidden(text: str) -> str:
    """Text for a model, in which each hidden run is spelt out as in `[hidden: \\u200b]`.

    The brackets tell it from source code that holds such an escape, should it be sent back.
    """
    return _replaced(text, lambda run: f"[hidden: {_escapes(run)}]")


def stand_in_for_hidden(text: str) -> str:
    """Text of the same length, with STAND_IN for each hidden character."""
    return _replaced(text, lambda run: STAND_IN * len(run))


def without_hidden(text: str) -> str:
    return _replaced(text, lambda run: "")


def holds_hidden_mark(json_text: str) -> bool:
    """Whether JSON holds what `mark_hidden` or `stand_in_for_hidden` puts into a text."""
    may_hold = "[hidden: " in json_text or STAND_IN in json_text
    return may_hold and _compiled(_MARK).search(json_text) is not None


def escape_hidden(json_text: str) -> str:
    """JSON with every invisible character written as an escape. Its value stays the same."""
    if json_text.isascii():
        return json_text.replace("\x7f", "\\u007f")
    return HIDDEN.sub(lambda found: json.dumps(found[0])[1:-1], json_text)


def escape_unneeded(json_text: str) -> str:
    """Like `escape_hidden`, but emoji and scripts keep what they need."""
    if json_text.isascii():
        return json_text.replace("\x7f", "\\u007f")
    return _replaced(json_text, lambda run: json.dumps(run)[1:-1], _RUN_IN_JSON)
