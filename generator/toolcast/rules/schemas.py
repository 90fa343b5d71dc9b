"""Rules of criterion C: schemas are strict, and leave the model nothing to guess."""

import re
from collections.abc import Iterator, Sequence

from ..schema.documents import known_formats
from ..schema.patterns import dialect_problem, is_anchored
from ..schema.shape import Shape
from ..schema.violations import show
from ..spec import ToolSpec
from .prose import gives_example, listed_choices, says_required, says_what_absence_means
from .rule import Check, Criterion, Impact, Subject, has_schemas
from .walk import fields, is_bare_array, label, patterns, written_at

_MAX_DESCRIPTION_CHARS = 4000
_MATCHES_ANYTHING = re.compile(r"\^?(\.|\[\\s\\S\])[*+]\$?")

# The bounds that each type needs. Any one keyword of a tuple gives that bound.
_NUMBER_BOUNDS = [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")]
_BOUNDS: dict[str, Sequence[tuple[str, ...]]] = {
    "string": [("maxLength", "pattern", "format")],
    "array": [("maxItems",)],
    "integer": _NUMBER_BOUNDS,
    "number": _NUMBER_BOUNDS,
}


def _description(shape: Shape) -> str:
    """With every kind of space made a plain one, so that phrases are found."""
    return re.sub(r"[^\S\n]", " ", str(shape.get("description", ""))[:_MAX_DESCRIPTION_CHARS])


def _filters_or_patches(tool: ToolSpec) -> bool:
    return bool(tool.action and (tool.read_only or tool.action.patched is not None))


def _impact_on(side: str) -> Impact:
    """A vague input misleads, since the model must make up its value. It can see a result."""
    return "misleads" if side == "input" else "style"


@Criterion.C.schema_rule(
    "fields have a type",
    "fields have no type",
    impact="misleads",
    hint="Give it a type; give an array `items`, and an object `fields`.",
    list_hint="Give it a `type`; give an array `items`, and an object `properties`.",
    bad="input: {tags: {type: array, maxItems: 5, description: Labels.}}",
    good="input: {pin: {type: boolean, description: Whether to pin it.}}",
)
def typed_field(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """If a field allows any value, the model has to guess one, and some hosts send it as a
    string. An API's answer is not checked, since it is passed on whatever its type."""
    for name, side in tool.sides.items():
        if name == "output" and tool.action:
            continue
        for path, shape in fields(side):
            bare = any(map(is_bare_array, shape.alternatives))
            problem = "is an array of anything" if bare else "has no type"
            if not shape.at.endswith("/additionalProperties"):  # left to closed-input
                passed = shape.types is not None and not bare
                message, impact = f"{label(name, path)} {problem}", _impact_on(name)
                yield Check(passed, message, written_at(side, shape), impact=impact)


@Criterion.C.tool_rule(
    "inputs have a description",
    "inputs have no description",
    covers=lambda tool: has_schemas(tool) or tool.kind == "prompt",
    impact="misleads",
    hint="Add a description.",
    bad="input: {pin: {type: boolean}}",
    good="input: {pin: {type: boolean, description: Whether to pin it.}}",
)
def described_field(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A name and a type do not say what value to send, or in which unit. A result's field needs no
    description, since the model sees its value."""
    mentioned = set(re.findall(r"[\w-]+", tool.description or ""))
    for path, shape in fields(tool.input):
        if path[-1] != "*" and isinstance(path[-1], str) and not shape.has("const"):
            passed = any(str(form.get("description", "")).strip() for form in shape.alternatives)
            message = f"{label('input', path)} has no description"
            # The tool's description or an enum may tell the model enough.
            is_minor = shape.choices or path[-1] in mentioned or len(path) > 1
            at = written_at(tool.input, shape)
            yield Check(passed, message, at, impact="style" if is_minor else None)


@Criterion.C.schema_rule(
    "input objects are closed",
    "input objects are open",
    impact="style",
    hint="Declare its `fields`; in a raw schema, set additionalProperties: false.",
    list_hint="List its keys under `properties`, and set `additionalProperties: false`.",
    bad="input: {filter: {type: object, description: What to match.}}",
    good="input: {filter: {description: What to match., fields: {}}}",
)
def closed_input(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """An object that allows unknown keys accepts a misspelt argument without an error, and the call
    then does something other than what was meant."""
    for path, shape in [((), tool.input.shape), *fields(tool.input)]:
        if "object" in (shape.types or ()):
            forms = [f for f in shape.alternatives if not f.variants and not f.is_only("null")]
            passed = _declares_its_keys(shape) or all(map(_declares_its_keys, forms))
            message = f"{label('input', path)} takes keys that it does not declare"
            yield Check(passed, message, written_at(tool.input, shape))


def _declares_its_keys(shape: Shape) -> bool:
    """Whether it is closed. A map with typed values counts, as it can declare no more."""
    if shape.types and "object" not in shape.types:
        return True
    refuses_others = shape.get("additionalProperties") is False or shape.is_closed
    return refuses_others or bool(shape.extra and shape.extra.types)


@Criterion.C.tool_rule(
    "inputs are bounded",
    "inputs declare no bound",
    covers=lambda tool: has_schemas(tool) and not tool.action,
    impact="style",
    hint="Give a string maxLength, a number minimum and maximum, and an array maxItems.",
    bad="input: {depth: {type: integer, description: Levels of replies.}}",
    good="input: {depth: {type: integer, minimum: 0, maximum: 5, description: Levels of replies.}}",
)
def bounded_input(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Every server has limits. If one is not published, a caller finds it only when a call
    fails. A tool with `http` is not checked: its API sets the limits, and a guess at one would
    refuse valid calls."""
    for path, shape in fields(tool.input):
        needed = list(_needed_bounds(shape))
        if needed and not shape.choices:
            missing = [
                keywords[0]
                for form, keywords in needed
                if not (_has_bound(form, keywords) or _has_bound(shape, keywords))
            ]
            message = f"{label('input', path)} has no {' or '.join(dict.fromkeys(missing))}"
            yield Check(not missing, message, written_at(tool.input, shape))


def _needed_bounds(shape: Shape) -> Iterator[tuple[Shape, tuple[str, ...]]]:
    """For each bound that a form of the field needs, that form and the keywords that would do."""
    for form in shape.alternatives:
        if not form.variants and not form.choices:
            for kind in sorted(form.types or ()):
                yield from ((form, keywords) for keywords in _BOUNDS.get(kind, ()))


def _has_bound(shape: Shape, keywords: tuple[str, ...]) -> bool:
    allows_anything = {
        "pattern": _MATCHES_ANYTHING.fullmatch(shape.get("pattern", "")),
        "format": shape.get("format") not in known_formats(),
    }
    return any(shape.has(keyword) and not allows_anything.get(keyword) for keyword in keywords)


@Criterion.C.schema_rule(
    "inputs have one form",
    "inputs have several forms",
    impact="style",
    hint="Split it into two fields or two tools. One type and null is allowed.",
    bad="input: {pin: {type: [boolean, object], fields: {}, description: Whether to pin it.}}",
    good="input: {pin: {type: [boolean, 'null'], description: Whether to pin it.}}",
)
def no_unions(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Models mix up the branches of a union, and several hosts rewrite or refuse one."""
    for path, shape in [((), tool.input.shape), *fields(tool.input)]:
        kinds = {"number" if t == "integer" else t for t in shape.types or () if t != "null"}
        branches = [v for v in shape.variants if not (v.is_only("null") or v.choices)]
        branches = [branch for branch in branches if not branch.forbidden]
        passed = len(kinds) <= 1 and len(branches) <= 1
        yield Check(passed, f"{label('input', path)} is a union", written_at(tool.input, shape))


@Criterion.C.schema_rule(
    "lists of choices are enums",
    "lists of choices are only prose",
    impact="misleads",
    hint="Put the choices in `enum`.",
    bad="input: {as: {type: string, maxLength: 9, description: 'One of: text, html.'}}",
    good="input: {as: {type: string, enum: [text, html], description: The format.}}",
)
def declared_enum(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """If the choices are only in the description, the server does not enforce them, and the model
    is not held to them. Only a plain list after words such as "one of" is an error. Any other may
    just give examples, so it is a warning."""
    names = {path[-1] for path, _ in fields(tool.input)}
    for path, shape in fields(tool.input):
        listed = listed_choices(_description(shape), names)
        if any(form.choices for form in shape.alternatives):
            yield Check(True)
        elif listed and "string" in (shape.types or ()) and not shape.has("pattern"):
            message = f"{label('input', path)} says {show(listed.text)} but has no enum"
            at = written_at(tool.input, shape)
            yield Check(False, message, at, severity="error" if listed.is_certain else "warning")


@Criterion.C.schema_rule(
    "patterns are anchored",
    "patterns are not anchored",
    impact="style",
    hint="Write ^...$, with any alternatives in a group: ^(a|b)$.",
    bad="input: {id: {pattern: 'note_[0-9a-f]{12}'}}",
    good="input: {id: {pattern: '^note_[0-9a-f]{12}$'}}",
)
def anchored_pattern(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A JSON Schema pattern matches anywhere in the string, so `../../x/note_1` passes `note_1`."""
    for path, shape, pattern in patterns(tool.input):
        message = f"the pattern of {label('input', path)} is not anchored at both ends"
        yield Check(is_anchored(pattern), message, written_at(tool.input, shape))


@Criterion.C.schema_rule(
    "patterns mean the same everywhere",
    "patterns depend on the engine",
    impact="misleads",
    hint="Spell it out with character classes, such as [A-Za-z].",
    bad="input: {id: {pattern: '^(?i:note)_[0-9a-f]{12}$'}}",
    good="input: {id: {pattern: '^[Nn]ote_[0-9a-f]{12}$'}}",
)
def portable_pattern(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Clients check a pattern with their own regular expression engines. If it means something else
    there, they and the server disagree about which values are valid."""
    for name, side in tool.sides.items():
        for path, shape, pattern in patterns(side):
            problem = dialect_problem(pattern)
            yield Check(not problem, f"in {label(name, path)}, {problem}", written_at(side, shape))


@Criterion.C.schema_rule(
    "patterned inputs have an example",
    "patterned inputs have no example",
    impact="style",
    hint="Add `examples` to the field.",
    bad="input: {id: {examples: null}}",
    good="input: {id: {examples: [note_0123456789ab]}}",
)
def pattern_example(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A model copies an example far more reliably than it reads a regular expression."""
    with_example = {
        path
        for path, shape in tool.input.shape.walk()
        if shape.get("examples") or shape.get("default") or gives_example(_description(shape))
    }
    calls = tool.input.shape.get("examples")
    with_example |= {(name,) for call in calls or () if isinstance(call, dict) for name in call}
    for path, shape in tool.input.shape.walk():
        if shape.has("pattern"):
            passed = any(path[:length] in with_example for length in range(1, len(path) + 1))
            message = f"{label('input', path)} has a pattern but no example"
            yield Check(passed, message, written_at(tool.input, shape))


@Criterion.C.tool_rule(
    "optional inputs say what leaving them out means",
    "optional inputs do not say what leaving them out means",
    covers=lambda tool: has_schemas(tool) and not _filters_or_patches(tool),
    impact="style",
    hint='Give it a default, or say in its description what happens "if omitted".',
    bad="input: {pin: {type: boolean, optional: true, description: Whether to pin it.}}",
    good="input: {pin: {type: boolean, default: false, description: Whether to pin it.}}",
)
def optional_explained(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """If a model does not know what happens when a field is left out, it fills the field in to be
    safe. The field passes if it has a default, or if its description has an English phrase such as
    "if omitted", "left out" or "by default". An API's reads and PATCH requests are not checked, as
    there it means "no filter" and "no change"."""
    for path, parent in tool.input.shape.walk():
        for name, shape in parent.properties.items():
            if name in parent.required or shape.forbidden:
                continue
            field, at = label("input", (*path, name)), written_at(tool.input, shape)
            # Frameworks write `default: null` on any optional field, so alone it says nothing.
            has_default = shape.get("default") is not None or (
                name in parent.defaults and shape.has("description")
            )
            if has_default or says_what_absence_means(_description(shape)):
                yield Check(True)
            elif says_required(_description(shape)):
                message = f"{field} is optional, but says it is required"
                yield Check(False, message, at, impact="misleads")
            else:
                yield Check(False, f"{field} does not say what leaving it out means", at)
