"""J: portability, from the dated limits in hosts.toml."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from importlib import resources
from typing import Any

from ..schema.documents import dotted, subschemas
from ..schema.patterns import has_backreference, has_lookaround, has_word_boundary
from ..schema.shape import Shape
from ..spec import Spec, ToolSpec
from .rule import Check, Impact, Subject, rank, server_rule, unreadable
from .vocabulary import is_bare_array


@dataclass(frozen=True)
class Limit:
    host: str
    check: str
    level: str
    effect: str
    source: str
    limit: Any = None
    impact: Impact | None = None


_DATA = tomllib.loads(resources.files(__package__).joinpath("hosts.toml").read_text("utf-8"))
LIMITS = [Limit(**entry) for entry in _DATA["limits"]]
STRICT_MODES = sorted({limit.level for limit in LIMITS} - {"error", "warning"})


def _over(what: str, size: int, limit: int) -> str | None:
    return f"{what} is {size}, over {limit}" if size > limit else None


def _first(problem: str, found: Iterator[str]) -> str | None:
    return next((problem.format(each) for each in found), None)


def _any_field(problem: str, test: Callable[[Shape, Any], object]) -> Callable[..., str | None]:
    def check(tool: ToolSpec, limit: Any, spec: Spec) -> str | None:
        places = tool.input.shape.walk()
        return _first(problem, (dotted(p) or "the input" for p, s in places if test(s, limit)))

    return check


# Each takes a tool, the limit and the spec, and says what is wrong, if anything.
_TOOL_CHECKS: dict[str, Callable[[ToolSpec, Any, Spec], str | None]] = {
    "name_length": lambda t, n, _: _over("the name's length", len(t.name), n),
    "prefixed_length": lambda t, n, spec: _over(
        "the length of the server's name and the tool's", len(spec.name + t.name), n
    ),
    "description_length": lambda t, n, _: _over(
        "the description's length", len(t.description or ""), n
    ),
    "depth": lambda t, n, _: _over("the nesting", max(len(p) for p, _ in t.input.shape.walk()), n),
    "name_pattern": lambda t, p, _: None if re.fullmatch(p, t.name) else f"the name is not {p}",
    "argument_pattern": lambda t, p, _: _first(
        "the argument name {!r}", (n for n in t.input.shape.properties if not re.fullmatch(p, n))
    ),
    "root_keywords": lambda t, keys, _: _first(
        "{} at the root of the input", (key for key in keys if key in t.input.schema)
    ),
    "keywords": lambda t, keys, _: _first(
        "the keyword {}", (k for _, node in subschemas(t.input.schema) for k in keys if k in node)
    ),
    "no_properties": lambda t, *_: None if "properties" in t.input.schema else "no `properties`",
    "untyped_argument": lambda t, *_: _first(
        "{} has no type", (n for n, s in t.input.shape.properties.items() if s.types is None)
    ),
    "bare_array": _any_field("{} has no `items`", lambda s, _: is_bare_array(s)),
    "tuple_items": _any_field(
        "{} has a list as `items`", lambda s, _: isinstance(s.get("items"), list)
    ),
    "lookaround": _any_field(
        "the pattern of {} looks around", lambda s, _: has_lookaround(s.get("pattern", ""))
    ),
    "word_boundary": _any_field(
        "the pattern of {} has \\b or \\B", lambda s, _: has_word_boundary(s.get("pattern", ""))
    ),
    "backreference": _any_field(
        "the pattern of {} refers back", lambda s, _: has_backreference(s.get("pattern", ""))
    ),
    "min_items": _any_field("{} has minItems over 1", lambda s, most: s.get("minItems", 0) > most),
    "recursion": _any_field("{} holds itself", lambda s, _: s.target and s.is_recursive),
    "mixed_any_of": _any_field(
        "{} has anyOf beside type or properties",
        lambda s, _: "anyOf" in s.node and s.node.keys() & {"type", "properties"},
    ),
    "complex_choice": _any_field(
        "the enum of {} holds an object or an array",
        lambda s, _: any(isinstance(each, dict | list) for each in s.get("enum", ())),
    ),
    "empty_choice": _any_field(
        "the enum of {} holds an empty string", lambda s, _: "" in s.get("enum", ())
    ),
    "untyped_choice": _any_field(
        "the enum of {} has no type", lambda s, _: s.has("enum") and not s.has("type")
    ),
    "open_object": _any_field(
        "{} is an open object", lambda s, _: s.get("type") == "object" and not s.is_closed
    ),
    "optional_argument": _any_field(
        "{} has optional fields", lambda s, _: s.properties.keys() - s.required
    ),
    "formats": _any_field(
        "the format of {}", lambda s, known: s.has("format") and s.get("format") not in known
    ),
    "mixed_types": _any_field(
        "{} has a list of types, or an enum that is not of strings",
        lambda s, _: isinstance(s.get("type"), list) or (s.choices and not s.is_only("string")),
    ),
}
_SERVER_CHECKS: dict[str, Callable[[Spec, Any], str | None]] = {
    "tool_count": lambda spec, n: _over("the number of tools", len(spec.tools), n),
    "optional_count": lambda spec, n: _over(
        "the number of optional arguments",
        sum(len(t.input.shape.properties.keys() - t.input.shape.required) for t in spec.tools),
        n,
    ),
    "union_count": lambda spec, n: _over(
        "the number of arguments that are unions",
        sum(
            len(s.types or ()) > 1 or bool(s.variants)
            for t in spec.tools
            for s in t.input.shape.properties.values()
        ),
        n,
    ),
}


def _against(spec: Spec, levels: Collection[str], usual: Impact = "breaks") -> Iterator[Check]:
    limits = [limit for limit in LIMITS if limit.level in levels]

    def verdict(problems: dict[str, Limit], tool: str | None) -> Check:
        if not problems:
            return Check(True, tool=tool)
        gravest = min(problems.values(), key=lambda limit: rank(limit.impact or usual))
        hint = "" if gravest.level in STRICT_MODES else _DATA["hints"][gravest.check]
        impact = gravest.impact or usual
        return Check(False, "; ".join(problems), tool=tool, impact=impact, hint=hint)

    for limit in (limit for limit in limits if limit.check in _SERVER_CHECKS):
        if problem := _SERVER_CHECKS[limit.check](spec, limit.limit):
            yield verdict({f"{problem}: {limit.host} {limit.effect}": limit}, None)
    for tool in spec.tools:
        problems = {
            f"{problem}: {limit.host} {limit.effect}": limit
            for limit in limits
            if limit.check not in _SERVER_CHECKS
            and (problem := _TOOL_CHECKS[limit.check](tool, limit.limit, spec))
        }
        yield verdict(problems, tool.name)
    yield from unreadable(spec)


@server_rule(
    "host-limit",
    "J",
    f"tools are within the hosts' firm limits of {_DATA['collected']}",
    "tools are past a host's firm limit",
    impact="breaks",
    hint="Keep to short ASCII names and a plain object of typed arguments.",
    bad="input: {'is pinned': {type: boolean, description: Whether to pin it.}}",
    good="input: {is_pinned: {type: boolean, description: Whether to pin it.}}",
)
def host_limit(subject: Subject) -> Iterator[Check]:
    """A host drops a tool that is past one of its limits, or refuses the whole request."""
    return _against(subject.spec, ["error"])


@server_rule(
    "host-caution",
    "J",
    "tools are within the doubtful ones",
    "tools are past a host's doubtful limit",
    severity="warning",
    impact="style",
    hint="If you need that host, change what the finding names, or split the server.",
    bad="tools: {get_the_one_note_that_has_this_id_in_full: {}}",
    good="tools: {get_note_in_full: {}}",
)
def host_caution(subject: Subject) -> Iterator[Check]:
    """These limits truncate rather than refuse, or are known only from reports."""
    return _against(subject.spec, ["warning"], "style")


@server_rule(
    "strict-mode",
    "J",
    "tools fit the chosen strict modes",
    "tools do not fit the chosen strict modes",
    impact="breaks",
    hint="No schema suits every strict mode. Let the client reduce it; the server enforces it all.",
    bad="input: {pin: {type: boolean, default: false, description: Whether to pin it.}}",
    good="input: {pin: {type: boolean, description: Whether to pin it.}}",
    applies=lambda subject: bool(subject.strict),
)
def strict_mode(subject: Subject) -> Iterator[Check]:
    """A model API's strict mode takes only part of JSON Schema. This runs only with `--strict`;
    the examples are for `--strict openai`."""
    return _against(subject.spec, subject.strict)
