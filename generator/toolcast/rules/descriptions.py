"""Rules of criterion B: descriptions say what a tool does, and when to use it."""

import re
from collections.abc import Iterator

from ..schema.values import dumps
from ..schema.violations import nearest
from ..spec import ToolSpec
from .rule import Check, Criterion, Subject
from .vocabulary import content_words, stated_purpose

# Phrases by which a description says when to use a tool.
_GUIDANCE = re.compile(
    r"\b(use (this|it|when|for|to|before|after|only|if|instead)|use[ds]? (for|when|to)|useful"
    r"|(best|ideal|perfect|great|good|helpful|handy|suitable|suited|intended|meant) (for|when)"
    r"|recommended|when (you|the user|a user|to use|asked)|whenever"
    r"|if (you|the user)|call (this|it)|instead|prefer\w*|should be (used|called)|use cases?"
    r"|(before|after) \w+ing)\b",
    re.IGNORECASE,
)
# A word that looks like a tool's name, with any "use" or "see" before it and "tool" after it.
_NAME = r"[`'\"]?([A-Za-z][A-Za-z0-9]*(?:[_-][A-Za-z0-9]+)+)\b(?![-*./=:<{]\S|[_*])[`'\"]?"
_MENTION = re.compile(rf"(\b(?:[Uu]se|[Cc]all|[Ss]ee) (?:the )?)?(?<![\w./-]){_NAME}( tool\b)?")
_WORDS_OF_A_LONG_TEXT = range(9, 200)  # past this, leaving out each word in turn is too slow


@Criterion.B.tool_rule(
    "descriptions add to the name",
    "descriptions add nothing to the name",
    covers=lambda tool: True,
    impact="misleads",
    hint="Say what it acts on, and what a reader could not guess from the name.",
    bad="does: Gets a note.",
    good="does: Reads one saved note in full, by its ID.",
)
def informative_description(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A description that is missing, or only restates the name, tells the model nothing."""
    text = stated_purpose(tool)
    new_words = content_words(text) - content_words(tool.name)
    message = "the description only restates the name" if text else "no description"
    yield Check(bool(new_words), message)


@Criterion.B.tool_rule(
    "tools say when to use them",
    "tools do not say when to use them",
    impact="style",
    hint="Give the tool all of does, use_when, avoid_when and returns, and no raw description.",
    list_hint='Add to the description when to use it ("Use this when ..."), and when another '
    "tool is better.",
    bad="use_when: null",
    good="use_when: You hold a note's ID and need its text.",
)
def says_when(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A model chooses among tools by their descriptions, so each must say when to use that tool. A
    raw description passes if it has an English phrase such as "use this" or "instead"."""
    text = tool.description or ""
    if tool.intent:
        missing = [part for part, given in vars(tool.intent).items() if not given]
        yield Check(not missing, f"{' and '.join(missing)} missing")
    elif sum(not char.isascii() for char in text) > len(text) / 4:
        yield Check(None, "a description is not in English")
    else:
        yield Check(bool(_GUIDANCE.search(text)), "the description does not say when to use it")


@Criterion.B.server_rule(
    "descriptions differ from the other tools'",
    "tools say the same as another",
    severity="warning",
    impact="misleads",
    hint="Say what differs between the two, or merge them.",
    bad="tools: {fetch_note: {does: Reads one saved note in full.}}",
    good="tools: {fetch_note: {does: Downloads a note's attachments from the archive.}}",
)
def distinct_siblings(subject: Subject) -> Iterator[Check]:
    """If two tools have the same description, the model picks one of them at random."""
    seen: dict[frozenset[str], ToolSpec] = {}
    for tool in subject.spec.tools:
        words = content_words(stated_purpose(tool))
        # One that only restates its name is left to informative-description.
        if words <= content_words(tool.name) or tool.deprecated:
            continue
        # Long texts that differ in one word count as the same, unless the name has that word too.
        forms = [words]
        if len(words) in _WORDS_OF_A_LONG_TEXT:
            forms += [words - {word} for word in sorted(words - content_words(tool.name))]
        alike = (seen[form] for form in forms if form in seen)
        twin = next((other.name for other in alike if not _verbs_differ(tool, other)), None)
        yield Check(twin is None, f"it says nearly the same as {twin}", tool=tool.name)
        for form in forms:
            seen.setdefault(form, tool)


def _verbs_differ(*pair: ToolSpec) -> bool:
    """Whether each description starts with its own name's verb, as `List` and `Get` do."""
    verbs = [content_words(stated_purpose(t).split()[0]) & content_words(t.name) for t in pair]
    return all(verbs) and verbs[0] != verbs[1]


@Criterion.B.server_rule(
    "references lead to a tool",
    "references lead to no tool",
    impact="misleads",
    hint="Name a tool that exists. In does, use_when, avoid_when and returns, write {key}.",
    list_hint="Name a tool that is in the list, or take the sentence out.",
    bad="avoid_when: You have no ID; use notes_find_note.",
    good="avoid_when: You already hold what {get_note} returned.",
)
def known_reference(subject: Subject) -> Iterator[Check]:
    """If a description names a tool that does not exist, the model will try to call it."""
    spec = subject.spec
    names = {tool.name for tool in (*spec.callables, *spec.all_tools)}
    names |= {tool.name for tool in spec.invalid}
    first_words = {re.split("[_-]", t.name)[0] for t in spec.tools if re.search("[_-]", t.name)}
    # Arguments, enum values and result fields look like tool names too.
    schemas = dumps(
        [side.schema for tool in spec.callables for side in tool.sides.values()]
    ).decode()
    terms = set(re.findall(r'"([\w-]+)"', schemas))
    for tool in spec.callables:
        for verb, name, noun in dict.fromkeys(_MENTION.findall(tool.description or "")):
            if name in names:
                yield Check(True, tool=tool.label)
                continue
            starts_alike = re.split("[_-]", name)[0] in first_words
            is_spelt_alike = ("_" in name) == ("_" in tool.name)
            means_a_tool = (
                (spec.namespace and name.startswith(subject.prefix))
                or (verb and starts_alike and is_spelt_alike)
                or (noun and "_" in name)
            )
            if means_a_tool and name not in terms:
                close = nearest(name, sorted(names))
                guess = f"; the nearest is {close}" if close else ""
                message = f"it names {name}, which is no tool here{guess}"
                yield Check(False, message, tool=tool.label)
