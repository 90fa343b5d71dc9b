"""Checking a document against the format's own JSON Schema."""

import json
from functools import cache
from importlib import resources
from typing import Any

from ..schema.documents import dotted, pointer, resolve
from ..schema.shape import Shape
from ..schema.values import JsonObject, KeyPath, cut
from ..schema.violations import Violation, explain_errors, shapes_at
from .diagnostics import InputError
from .document import Document
from .model import SECTIONS
from .traits import TRAITS, traits_of

_PROBLEMS = 200
# The keys of a tool that resources and prompts have too, before and after their own.
_SHARED_KEYS = (
    ("title", "does", "use_when"),
    ("examples", "waive", "description", "meta", "icons"),
)
_ENTRIES = ("types", "errors", "config", "toolsets", *SECTIONS.values())
_YAML_1_1_BOOLEANS = {"yes", "no", "on", "off", "y", "n"}


@cache
def format_shape() -> Shape:
    """The JSON Schema of tools.yaml: the file beside this one, with each trait's keys added."""
    schema = json.loads(resources.files(__package__).joinpath("tools.schema.json").read_bytes())
    of_tool = schema["$defs"]["tool"]["properties"]
    for kind in SECTIONS:
        own = schema["$defs"][kind]["properties"]
        if kind != "tool":
            first, last = ({key: of_tool[key] for key in keys} for keys in _SHARED_KEYS)
            own = first | own | last
        keys = list(own.items())
        place = list(own).index("input")  # the order in which it is best written
        keys[place:place] = [pair for trait in traits_of(kind) for pair in trait.keys.items()]
        schema["$defs"][kind]["properties"] = dict(keys)
    for trait in TRAITS:
        schema["$defs"] |= trait.definitions
    return Shape(schema)


def well_formed(document: Document) -> JsonObject:
    """Report what is misshapen and return the rest, so that one run can find every problem."""
    value = json.loads(
        json.dumps(document.root.value)
    )  # aliases become copies, which can be pruned
    if isinstance(value, dict) and type(value.get("format")) is int and value["format"] > 1:
        message = f"format {value['format']} is newer than this toolcast, which reads format 1"
        document.report(("format",), "bad-value", message, "Upgrade toolcast.")
        raise InputError(document.problems)
    violations = _violations(value)
    for violation in violations[:_PROBLEMS]:
        _report(document, violation)
    if not isinstance(value, dict) or len(violations) > _PROBLEMS:
        raise InputError(document.problems)
    for violation in violations:
        _prune(value, violation)
    for violation in _violations(value) if violations else ():  # a part that lost a required key
        _prune(value, violation)
    return value


def _violations(value: Any) -> list[Violation]:
    shape = format_shape()
    found: dict[tuple[KeyPath, str], Violation] = {}
    for violation in explain_errors(shape, shape.validator.iter_errors(value)):
        for exact in _at_its_key(violation, value):
            found.setdefault((exact.path, exact.rule), exact)
    return list(found.values())


def _at_its_key(violation: Violation, value: Any) -> list[Violation]:
    if violation.rule != "propertyNames":
        return [violation]
    names = Shape(shapes_at(format_shape(), violation.path)[0].get("propertyNames"))
    return [
        Violation((*violation.path, name), "propertyNames", "is not a valid name")
        for name in resolve(value, pointer(violation.path))
        if not names.accepts(name)
    ]


def _report(document: Document, violation: Violation) -> None:
    path, close = violation.path, violation.did_you_mean
    parent = cut(dotted(path[:-1]), 200) or "the spec"
    hint = f"Did you mean {close}?" if close else _description(path)
    if violation.rule == "additionalProperties":
        if " " in str(path[-1]):
            hint = "Unquoted text cannot hold `: `, nor a comma inside { }. Quote it."
        elif not close:
            known = [n for s in shapes_at(format_shape(), path[:-1]) for n in s.properties]
            if known and "minLength" not in known:  # a field's keys are JSON Schema's
                hint = f"The keys here are {', '.join(dict.fromkeys(known))}."
            if "meta" in known:
                hint = f"To publish data of your own, put it under `meta`. {hint}"
        message = f"{cut(str(path[-1]))} is not a key of {parent}"
        document.report(path, "unknown-key", message, hint, key=True)
    elif violation.rule == "required":
        document.report(path, "missing-key", f"{parent} needs {path[-1]}", hint, key=True)
    elif violation.rule == "propertyNames":
        document.report(
            path, "bad-name", violation.message()[:-1], _description(path[:-1]), key=True
        )
    else:
        node = document.node(path)
        if "boolean" in violation.expected and str(node.value).lower() in _YAML_1_1_BOOLEANS:
            hint = f"Write true or false: in YAML 1.2, {node.value} is text."
        elif violation.rule == "type" and "string" in violation.expected and node.value is not None:
            hint = f"If it is text, put it in single quotes. {hint}".strip()
        elif "number" in violation.expected or "integer" in violation.expected:
            hint = "Write it in plain digits, with no quotes, separators or leading zero."
        expected = "is not in the right form" if violation.rule == "pattern" else violation.expected
        message = Violation(path, violation.rule, expected, violation.got).message()
        document.report(path, "bad-value", message[:-1], hint)


def _description(path: KeyPath) -> str:
    for length in range(len(path), -1, -1):
        for shape in shapes_at(format_shape(), path[:length]):
            if shape.has("description"):
                return str(shape.get("description"))
    return ""


def _prune(value: Any, violation: Violation) -> None:
    path = violation.path
    if violation.rule == "required":
        path = path[:-1] if len(path) > 3 else ()
    while path and isinstance(path[-1], int):
        path = path[:-1]
    try:
        for step in path[:-1]:
            value = value[step]
        # An entry keeps its name, so that what refers to it is not reported as well.
        is_entry = len(path) == 2 and path[0] in _ENTRIES
        if is_entry:
            value[path[-1]] = {}
        elif path:
            del value[path[-1]]
    except LookupError:  # pruned already
        pass
