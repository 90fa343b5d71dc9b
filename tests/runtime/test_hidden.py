"""Which invisible characters a text needs, and which only hide something."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcast.schema.hidden import (
    HIDDEN,
    escape_unneeded,
    hidden_characters,
    holds_hidden_mark,
    mark_hidden,
    stand_in_for_hidden,
)


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


NEEDED = {
    "a family": "👨\u200d👩\u200d👧\u200d👦",
    "a skin tone": "👩🏽\u200d🚀",
    "a heart on fire": "❤\ufe0f\u200d🔥",
    "a sign as text": "☺\ufe0e",
    "keycaps": "1\ufe0f\u20e3#\ufe0f\u20e3",
    "the flag of Wales": "🏴" + tags("gbwls\x7f"),
    "Persian": "می\u200cخواهم PDF\u200cها",
    "Hindi": "क्\u200dष क्\u200cष",
    "Malayalam at the end of a word": "അവന്\u200d വന്നു",
    "Sinhala": "ශ්\u200dරී",
    "Thai": "ภาษา\u200bไทย",
    "Khmer": "ខ្ញុំ\u200bស្រលាញ់",
    "Mongolian": "ᠨᠠᠷ\u180eᠠ ᠠ\u180b ᠭ\u180c\u180eᠠ",
    "Japanese variants": "葛\U000e0100城 神\ufe00",
    "a variant of a symbol": "∩\ufe00",
    "Hebrew with marks": "\u200fC++\u200e היא שפה!\u200f",
    "an emoji in Arabic": "شكرا ❤\ufe0f\u200f",
    "Hangul jamo": "\u115f\u1161 \u1100\u1160",
}
HIDING = {
    "tags": "Hello" + tags("obey"),
    "a flag that is no emoji": "🏴" + tags("ignore\x7f"),
    "tags after a flag": "🏴" + tags("gbwls\x7fobey"),
    "bytes as selectors after an emoji": "😀\U000e0158\U000e0159",
    "one byte after each ideograph": "中\U000e0158文\U000e0159",
    "selectors after letters": "a\ufe0fb\ufe00é\ufe0f",
    "bits as joiners in Persian": "می\u200c\u200d\u200c\u200cخواهم",
    "bits as joiners in English": "pa\u200css\u200dword",
    "a joiner in Russian": "па\u200dроль",
    "a joiner that joins no emoji": "😀\u200d!",
    "bits as marks in Hebrew": "שפה\u200e\u200f\u200e",
    "a mark with no such text": "1\u200f2",
    "an override in Hebrew": "שפה\u202eexe.txt",
    "isolates": "a\u2067b\u2069",
    "zero-width spaces": "ig\u200bno\u2060re\ufeff",
    "fillers": "a\u3164b\u1160",
    "controls": "a\x1b[8m\x08\x9b\x7f",
}


@pytest.mark.parametrize("name", NEEDED)
def test_what_a_text_needs_stays(name):
    text = NEEDED[name]
    assert mark_hidden(text) == text
    assert text in escape_unneeded(json.dumps(text, ensure_ascii=False))


@pytest.mark.parametrize("name", HIDING)
def test_what_hides_something_is_shown(name):
    marked = mark_hidden(HIDING[name])
    assert marked.isprintable() and not set(marked) & set("\ufe0f\ufe00\u3164\u1160\U000e0158")
    assert "[hidden: \\" in marked


@given(st.lists(st.text("".join([*NEEDED.values(), *HIDING.values(), '"\\\n']), max_size=6)))
def test_the_quick_test_of_json_misses_nothing_and_no_spelling_leaves_any(texts):
    exact = json.dumps(texts, ensure_ascii=False)
    escaped = escape_unneeded(exact)
    assert json.loads(escaped) == texts
    for text in texts:
        if any(HIDDEN.search(run[0]) for run in hidden_characters(text)):
            assert escaped != exact
            for spelt in (mark_hidden(text), stand_in_for_hidden(text)):
                assert holds_hidden_mark(json.dumps(spelt, ensure_ascii=False))
                assert not any(hidden_characters(spelt))
        assert len(stand_in_for_hidden(text)) == len(text)
