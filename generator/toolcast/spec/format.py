"""Checking a spec's keys and the types of their values, against the JSON Schema of tools.yaml."""

import json
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any

from ..schema.documents import dotted, follow_pointer, pointer
from ..schema.shape import Shape
from ..schema.values import JsonObject, KeyPath, cut
from ..schema.violations import Violation, explain_errors, find_violations, shapes_at
from .model import SECTIONS
from .readers import READERS, traits_of
from .source.diagnostics import InputError
from .source.document import Document
from .source.includes import INCLUDABLE

_MOST_PROBLEMS = 200
# The keys of a tool that resources and prompts have too, before and after their own.
_FIRST_SHARED_KEYS = ("title", "does", "use_when")
_LAST_SHARED_KEYS = ("examples", "waive", "description", "meta", "icons")
# Other parts of a spec refer to the entries of these sections by name.
_NAMED_SECTIONS = ("types", "errors", "config", "upstreams", "toolsets", *SECTIONS.values())
_YAML_1_1_BOOLEANS = {"yes", "no", "on", "off", "y", "n"}


@cache
def format_shape() -> Shape:
    """The JSON Schema of tools.yaml: the file beside this one, with each trait's keys added."""
    schema = json.loads(resources.files(__package__).joinpath("tools.schema.json").read_bytes())
    of_tool = schema["$defs"]["tool"]["properties"]
    for kind in SECTIONS:
        own = schema["$defs"][kind]["properties"]
        if kind != "tool":
            first = {key: of_tool[key] for key in _FIRST_SHARED_KEYS}
            last = {key: of_tool[key] for key in _LAST_SHARED_KEYS}
            own = first | own | last
        # The docs list the keys in this order, and the traits' keys read best before `input`.
        keys, index = list(own.items()), list(own).index("input")
        of_traits = [pair for trait in traits_of(kind) for pair in trait.keys.items()]
        schema["$defs"][kind]["properties"] = dict(keys[:index] + of_traits + keys[index:])
    for trait in READERS:
        schema["$defs"] |= trait.definitions
    return Shape(schema)


def editor_schema() -> JsonObject:
    """The format's schema, made to fit an included file too.

    A file counts as a whole spec once it has a key that an included file may not have.
    """
    schema = dict(format_shape().node)
    of_a_spec = {keyword: schema.pop(keyword) for keyword in ("required", "if", "else")}
    own_keys = [key for key in schema["properties"] if key not in (*INCLUDABLE, "include")]
    return schema | {"if": {"anyOf": [{"required": [key]} for key in own_keys]}, "then": of_a_spec}


@cache
def part_of_format(name: str) -> Shape:
    """One of the format's definitions, such as `tool`, as a schema of its own."""
    return Shape({"$ref": f"#/$defs/{name}", "$defs": format_shape().node["$defs"]})


def check_entry(kind: str, declared: JsonObject) -> None:
    """Raise ValueError if a tool, resource or prompt does not fit the format."""
    if violations := find_violations(part_of_format(kind), declared):
        raise ValueError(violations[0].message().removesuffix("."))


def well_formed(document: Document) -> JsonObject:
    """The document's value without its malformed parts, which are reported.

    Later stages can then trust the format, and still find the other problems in the same run.
    """
    # Unlike deepcopy, this gives each use of an alias its own copy, which can be pruned alone.
    value = json.loads(json.dumps(document.root.value))
    if isinstance(value, dict) and type(value.get("format")) is int and value["format"] > 1:
        message = f"format {value['format']} is newer than this toolcast, which reads format 1"
        document.stop(("format",), "bad-value", message, "Upgrade toolcast.")
    violations = _violations(value)
    for violation in violations[:_MOST_PROBLEMS]:
        _report(document, violation)
    if not isinstance(value, dict) or len(violations) > _MOST_PROBLEMS:
        raise InputError(document.problems)
    for violation in violations:
        _prune(value, violation)
    if violations:  # pruning may have taken a required key from a part, which must then go too
        for violation in _violations(value):
            _prune(value, violation)
    return value


def _violations(value: Any) -> list[Violation]:
    shape = format_shape()
    found: dict[tuple[KeyPath, str], Violation] = {}
    for violation in explain_errors(shape, shape.validator.iter_errors(value)):
        for exact in _for_each_bad_name(violation, value):
            found.setdefault((exact.path, exact.rule), exact)
    return list(found.values())


def _for_each_bad_name(violation: Violation, value: Any) -> list[Violation]:
    """The validator blames a bad name on its mapping. This blames each such name itself."""
    if violation.rule != "propertyNames":
        return [violation]
    names = Shape(shapes_at(format_shape(), violation.path)[0].get("propertyNames"))
    return [
        Violation((*violation.path, name), "propertyNames", "is not a valid name")
        for name in follow_pointer(value, pointer(violation.path))
        if not names.accepts(name)
    ]


def _report(document: Document, violation: Violation) -> None:
    path = violation.path
    parent = cut(dotted(path[:-1]), 200) or "the spec"
    if violation.rule == "additionalProperties":
        message = f"{cut(str(path[-1]))} is not a key of {parent}"
        document.report(path, "unknown-key", message, _unknown_key_hint(violation), key=True)
    elif violation.rule == "required":
        message = f"{parent} needs {path[-1]}"
        document.report(path, "missing-key", message, _usual_hint(violation), key=True)
    elif violation.rule == "propertyNames":
        message = violation.message().removesuffix(".")
        document.report(path, "bad-name", message, _description(path[:-1]), key=True)
    else:
        hint = _bad_value_hint(violation, document.node(path).value)
        if violation.rule == "pattern":  # the hint says more than the pattern would
            violation = replace(violation, expected="is not in the right form")
        document.report(path, "bad-value", violation.message().removesuffix("."), hint)


def _usual_hint(violation: Violation) -> str:
    if violation.did_you_mean:
        return f"Did you mean {violation.did_you_mean}?"
    return _description(violation.path)


def _unknown_key_hint(violation: Violation) -> str:
    path, hint = violation.path, _usual_hint(violation)
    if " " in str(path[-1]):
        return "Unquoted text cannot hold `: `, nor a comma inside { }. Quote it."
    if violation.did_you_mean:
        return hint
    if path[-1] == "upstream" and len(path) == 3:
        return "Put it under `http` or `forward`."
    known = [key for shape in shapes_at(format_shape(), path[:-1]) for key in shape.properties]
    is_field = "minLength" in known  # a field has all of JSON Schema's keys, too many to list
    if known and not is_field:
        hint = f"The keys here are {', '.join(dict.fromkeys(known))}."
    if path[:-1] == ("upstream",):
        hint += " For several by name, write `upstreams`."
    if "meta" in known:
        hint = f"To publish data of your own, put it under `meta`. {hint}"
    return hint


def _bad_value_hint(violation: Violation, value: Any) -> str:
    expected = violation.expected
    if "boolean" in expected and str(value).lower() in _YAML_1_1_BOOLEANS:
        return f"Write true or false: in YAML 1.2, {value} is text."
    if violation.rule == "type" and "string" in expected and value is not None:
        return f"If it is text, put it in single quotes. {_usual_hint(violation)}".strip()
    if "number" in expected or "integer" in expected:
        return "Write it in plain digits, with no quotes, separators or leading zero."
    return _usual_hint(violation)


def _description(path: KeyPath) -> str:
    """How the format describes the key at a path, or else the nearest one above it."""
    for length in range(len(path), -1, -1):
        for shape in shapes_at(format_shape(), path[:length]):
            if shape.has("description"):
                return str(shape.get("description"))
    return ""


def _prune(value: Any, violation: Violation) -> None:
    """Remove the part of a spec that has a violation. For an item of a list, the list goes."""
    path = violation.path
    if violation.rule == "required":
        # A mapping inside an entry goes. An entry or a section stays, as others may refer to it.
        path = path[:-1] if len(path) > 3 else ()
    while path and isinstance(path[-1], int):
        path = path[:-1]
    try:
        for step in path[:-1]:
            value = value[step]
        # An entry keeps its name, so that what refers to it is not reported as well.
        if len(path) == 2 and path[0] in _NAMED_SECTIONS:
            value[path[-1]] = {}
        elif path:
            del value[path[-1]]
    except LookupError:  # pruned already
        pass
