"""Rules of criterion J: tools keep within the limits of hosts, which hosts.toml lists."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any

from ..schema.documents import dotted, subschemas
from ..schema.patterns import has_backreference, has_lookaround, has_word_boundary
from ..schema.profiles import PROFILES, forms_of
from ..schema.profiles.table import count_choices, count_fields, count_optional, count_unions
from ..schema.shape import Shape
from ..schema.values import JsonObject
from ..spec import SchemaSpec, Spec, ToolSpec
from .rule import Check, Criterion, Impact, Subject, rank, unreadable
from .walk import is_bare_array


@dataclass(frozen=True)
class Limit:
    """One row of hosts.toml."""

    host: str
    check: str
    """A key of `_TOOL_CHECKS` or `_SERVER_SIZES`."""
    level: str
    """`error`, `warning`, or the name of a strict mode."""
    effect: str
    source: str
    limit: Any = None
    impact: Impact | None = None


_DATA = tomllib.loads(resources.files(__package__).joinpath("hosts.toml").read_text("utf-8"))
LIMITS = [Limit(**entry) for entry in _DATA["limits"]]
STRICT_MODES = sorted({limit.level for limit in LIMITS} - {"error", "warning"})


_ToolCheck = Callable[[ToolSpec, Any, Spec], str | None]
"""Takes a tool, the value of the limit and the spec, and says what is wrong, if anything."""


def _over(what: str, size: int, limit: int) -> str | None:
    return f"{what} is {size}, over {limit}" if size > limit else None


def _size(what: str, measure: Callable[[ToolSpec], int]) -> _ToolCheck:
    return lambda tool, most, _: _over(what, measure(tool), most)


def _first(problem: str, found: Iterator[str]) -> str | None:
    """The problem, with the first thing found in place of its `{}`. None if nothing was found."""
    return next((problem.format(each) for each in found), None)


def _any_field(problem: str, test: Callable[[Shape, Any], object]) -> _ToolCheck:
    """A check that names the first input field for which `test(shape, limit)` is true."""

    def check(tool: ToolSpec, limit: Any, spec: Spec) -> str | None:
        for path, shape in tool.input.shape.walk():
            if test(shape, limit):
                return problem.format(dotted(path) or "the input")
        return None

    return check


def _any_pattern(problem: str, test: Callable[[str], bool]) -> _ToolCheck:
    return _any_field(f"the pattern of {{}} {problem}", lambda f, _: test(f.get("pattern", "")))


_TOOL_CHECKS: dict[str, _ToolCheck] = {
    "name_length": _size("the name's length", lambda tool: len(tool.name)),
    "prefixed_length": lambda tool, most, spec: _over(
        "the length of the server's name and the tool's", len(spec.name + tool.name), most
    ),
    "description_length": _size("the description's length", lambda t: len(t.description or "")),
    "depth": _size("the nesting", lambda t: max(len(path) for path, _ in t.input.shape.walk())),
    "field_count": _size("the number of fields", lambda t: count_fields(t.input.schema)),
    "choice_count": _size("the number of values in enums", lambda t: count_choices(t.input.schema)),
    "name_pattern": lambda tool, pattern, _: (
        None if re.fullmatch(pattern, tool.name) else f"the name is not {pattern}"
    ),
    "argument_pattern": lambda tool, pattern, _: _first(
        "the argument name {!r}",
        (name for name in tool.input.shape.properties if not re.fullmatch(pattern, name)),
    ),
    "root_keywords": lambda tool, keys, _: _first(
        "{} at the root of the input", (key for key in keys if key in tool.input.schema)
    ),
    "keywords": lambda tool, keys, _: _first(
        "the keyword {}",
        (key for _, node in subschemas(tool.input.schema) for key in keys if key in node),
    ),
    "no_properties": lambda tool, *_: (
        None if "properties" in tool.input.schema else "no `properties`"
    ),
    "untyped_argument": lambda tool, *_: _first(
        "{} has no type",
        (name for name, field in tool.input.shape.properties.items() if field.types is None),
    ),
    "bare_array": _any_field("{} has no `items`", lambda field, _: is_bare_array(field)),
    "tuple_items": _any_field(
        "{} has a list as `items`", lambda field, _: isinstance(field.get("items"), list)
    ),
    "lookaround": _any_pattern("looks around", has_lookaround),
    "word_boundary": _any_pattern("has \\b or \\B", has_word_boundary),
    "backreference": _any_pattern("refers back", has_backreference),
    "min_items": _any_field(
        "{} has minItems over 1", lambda field, most: field.get("minItems", 0) > most
    ),
    "recursion": _any_field(
        "{} holds itself", lambda field, _: field.target and field.is_recursive
    ),
    "mixed_any_of": _any_field(
        "{} has anyOf beside type or properties",
        lambda field, _: "anyOf" in field.node and field.node.keys() & {"type", "properties"},
    ),
    "complex_choice": _any_field(
        "the enum of {} holds an object or an array",
        lambda field, _: any(isinstance(each, dict | list) for each in field.get("enum", ())),
    ),
    "empty_choice": _any_field(
        "the enum of {} holds an empty string", lambda field, _: "" in field.get("enum", ())
    ),
    "untyped_choice": _any_field(
        "the enum of {} has no type", lambda field, _: field.has("enum") and not field.has("type")
    ),
    "open_object": _any_field(
        "{} is an open object",
        lambda field, _: field.get("type") == "object" and not field.is_closed,
    ),
    "optional_argument": _any_field(
        "{} has optional fields", lambda field, _: field.properties.keys() - field.required
    ),
    "formats": _any_field(
        "the format of {}",
        lambda field, known: field.has("format") and field.get("format") not in known,
    ),
    "mixed_types": _any_field(
        "{} has a list of types, or an enum that is not of strings",
        lambda field, _: (
            isinstance(field.get("type"), list) or (field.choices and not field.is_only("string"))
        ),
    ),
}


def _total(count: Callable[[JsonObject], int]) -> Callable[[Spec], int]:
    return lambda spec: sum(count(tool.input.schema) for tool in spec.listed_tools)


_SERVER_SIZES: dict[str, tuple[str, Callable[[Spec], int]]] = {
    "tool_count": ("the number of tools", lambda spec: len(spec.listed_tools)),
    "optional_count": ("the number of optional fields", _total(count_optional)),
    "union_count": ("the number of unions", _total(count_unions)),
}


def _check_limits(
    spec: Spec, levels: Collection[str], default_impact: Impact = "breaks"
) -> Iterator[Check]:
    """Check the limits of these levels. All that one tool exceeds make one finding."""
    limits = [limit for limit in LIMITS if limit.level in levels]

    def verdict(problems: dict[str, Limit], tool: str | None) -> Check:
        if not problems:
            return Check(True, tool=tool)
        gravest = min(problems.values(), key=lambda limit: rank(limit.impact or default_impact))
        hint = "" if gravest.level in STRICT_MODES else _DATA["hints"][gravest.check]
        impact = gravest.impact or default_impact
        return Check(False, "; ".join(problems), tool=tool, impact=impact, hint=hint)

    server_limits = [limit for limit in limits if limit.check in _SERVER_SIZES]
    tool_limits = [limit for limit in limits if limit.check not in _SERVER_SIZES]
    for limit in server_limits:
        what, measure = _SERVER_SIZES[limit.check]
        if problem := _over(what, measure(spec), limit.limit):
            yield verdict({f"{problem}: {limit.host} {limit.effect}": limit}, None)
    for tool in spec.tools:
        problems = {}
        for limit in tool_limits:
            if problem := _TOOL_CHECKS[limit.check](tool, limit.limit, spec):
                problems[f"{problem}: {limit.host} {limit.effect}"] = limit
        yield verdict(problems, tool.name)
    yield from unreadable(spec)


@Criterion.J.server_rule(
    f"tools are within the hosts' firm limits of {_DATA['collected']}",
    "tools are past a host's firm limit",
    impact="breaks",
    hint="Keep to short ASCII names and a plain object of typed arguments.",
    bad="input: {'is pinned': {type: boolean, description: Whether to pin it.}}",
    good="input: {is_pinned: {type: boolean, description: Whether to pin it.}}",
)
def host_limit(subject: Subject) -> Iterator[Check]:
    """If a tool exceeds one of a host's limits, the host drops the tool or refuses the whole
    request."""
    return _check_limits(subject.spec, ["error"])


@Criterion.J.server_rule(
    "tools are within the doubtful ones",
    "tools are past a host's doubtful limit",
    severity="warning",
    impact="style",
    hint="If you need that host, change what the finding names, or split the server.",
    bad="tools: {get_the_one_note_that_has_this_id_in_full: {}}",
    good="tools: {get_note_in_full: {}}",
)
def host_caution(subject: Subject) -> Iterator[Check]:
    """These limits are less serious or less certain. The host only truncates what exceeds them, or
    they are known only from users' reports."""
    return _check_limits(subject.spec, ["warning"], "style")


@Criterion.J.server_rule(
    "tools fit the chosen strict modes (a spec's, under `--schema-profile`)",
    "tools do not fit the chosen strict modes",
    impact="breaks",
    hint="No profile can mend this. Change what the finding names, or serve fewer tools at once.",
    list_hint="Publish a schema within that API's rules, and say the rest in the descriptions.",
    bad="input: {is-pinned: {type: boolean, description: Whether to pin it.}}",
    good="input: {is_pinned: {type: boolean, description: Whether to pin it.}}",
    applies=lambda subject: bool(subject.strict),
)
def strict_mode(subject: Subject) -> Iterator[Check]:
    """A model API's strict mode accepts only part of JSON Schema. This rule runs only with
    `--strict`, and its examples are for `--strict gemini`. It judges a spec as the matching
    `--schema-profile` publishes it, and any other server by what it lists."""
    if not subject.spec.document:
        yield from _check_limits(subject.spec, subject.strict)
        return
    for mode in dict.fromkeys(subject.strict):
        for check in _check_limits(under_profile(subject.spec, mode), [mode]):
            lead = f"even with --schema-profile {mode}, " if check.passed is False else ""
            yield check._replace(message=lead + check.message)


def under_profile(spec: Spec, name: str) -> Spec:
    """A spec whose tools are those that a profile publishes, with their input schemas."""
    spec = replace(spec, tools=[replace(t, job=None) for t in spec.listed_tools], search=False)
    forms = forms_of([tool.input.schema for tool in spec.tools], PROFILES[name])
    tools = [
        replace(tool, input=SchemaSpec(schema=form.schema))
        for tool, form in zip(spec.tools, forms, strict=True)
    ]
    return replace(spec, tools=tools)
