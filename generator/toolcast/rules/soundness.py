"""Rules of criterion C that find mistakes in schemas, such as a misspelt keyword."""

from collections.abc import Iterator

import jsonschema_rs

from ..schema.documents import as_compiled, pointer, subschemas
from ..schema.violations import nearest, show
from ..spec import ToolSpec
from ..spec.fields.building import OWN_KEYWORDS
from ..spec.format import format_shape
from .rule import Check, Criterion, Subject
from .walk import label, written_at

_RAW_EXAMPLE = "{{input: null, input_schema: {{type: object, properties: {{pin: {}}}}}}}"
_OLDER_KEYWORDS = {"definitions", "dependencies", "additionalItems", "id", "$vocabulary"}


@Criterion.C.server_rule(
    "tools have schemas that compile",
    "tools cannot be read",
    impact="breaks",
    hint="Mend the schema where the server builds it.",
    bad=_RAW_EXAMPLE.format("{$ref: '#/components/Pin'}"),
    good=_RAW_EXAMPLE.format("{type: boolean}"),
    applies=lambda subject: subject.spec.document is None,  # in a spec, this does not even load
)
def valid_schema(subject: Subject) -> Iterator[Check]:
    """A host drops a tool whose schema it cannot read, or fails the whole request."""
    yield from (Check(True, tool=tool.name) for tool in subject.spec.tools)
    yield from (Check(False, tool.problem, tool=tool.name) for tool in subject.spec.invalid)


@Criterion.C.schema_rule(
    "schemas can be satisfied",
    "schemas fit no value",
    impact="breaks",
    hint="Look for bounds that cross, or a required key that is not allowed.",
    bad="input: {n: {type: integer, minimum: 5, maximum: 1, description: How many.}}",
    good="input: {n: {type: integer, minimum: 1, maximum: 5, description: How many.}}",
)
def satisfiable(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """If no value can fit a schema, every call that uses that part of it fails."""
    reasons = jsonschema_rs.canonical.UnsatisfiableReason
    for name, side in tool.sides.items():
        try:
            found = jsonschema_rs.canonical.find_unsatisfiable(
                as_compiled(side.schema), validate_formats=True, offline=True
            )
        except ValueError:
            yield Check(None, "a schema is beyond the solver")
            continue
        # `false`, and its older spelling `{not: {}}`, are empty on purpose.
        on_purpose = {
            pointer(path) for path, node in subschemas(side.schema) if node.get("not") in ({}, True)
        }
        empty = [
            at
            for at, why in found.items()
            if not isinstance(why, reasons.Literal) and at not in on_purpose
        ]
        innermost = sorted(at for at in empty if not any(o.startswith(f"{at}/") for o in empty))
        for at in innermost:
            message = f"nothing fits the {name} at {at or 'its root'}"
            yield Check(False, message, side.written_at.get(at, ()))
        if not innermost:
            yield Check(True)


@Criterion.C.tool_rule(
    "raw schemas use known keywords",
    "raw schemas have an unknown keyword",
    impact="style",
    hint="Correct or remove it. A keyword that starts with x- is allowed.",
    bad=_RAW_EXAMPLE.format("{type: string, maxlength: 5}"),
    good=_RAW_EXAMPLE.format("{type: string, maxLength: 5}"),
)
def known_keywords(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Validators ignore a keyword that they do not know, so the schema promises something that is
    never enforced."""
    declared = format_shape().node["$defs"]["subschema"]["properties"].keys()
    known = sorted(declared - {*OWN_KEYWORDS} | _OLDER_KEYWORDS)
    for name, side in tool.sides.items():
        if not side.is_raw:
            continue
        unknown = {  # in reverse, so that each keyword is left with the first place that has it
            keyword: path
            for path, node in reversed(list(subschemas(side.schema)))
            for keyword in node
            if keyword not in known and not keyword.startswith("x-")
        }
        for keyword, path in unknown.items():
            close, place = nearest(keyword, known), pointer(path)
            message = f"{show(keyword)} in the {name} at {place or 'its root'} is no keyword"
            at = side.written_at.get(place, ())
            is_constraint = close and close not in ("examples", "description", "title")
            message += f"; did you mean {close}?" if close else ""
            yield Check(False, message, at, impact="misleads" if is_constraint else None)
        if not unknown:
            yield Check(True)


@Criterion.C.schema_rule(
    "defaults fit their schemas",
    "defaults break their schemas",
    impact="misleads",
    hint="Correct or remove the default. toolcast never applies it.",
    list_hint="Correct or remove `default`, or widen `type` to allow it.",
    bad=_RAW_EXAMPLE.format("{type: boolean, default: 'no'}"),
    good=_RAW_EXAMPLE.format("{type: boolean, default: false}"),
)
def valid_default(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Models and hosts often send a field's default as its value. If the default breaks the schema,
    that call is refused."""
    for path, shape in tool.input.shape.walk():
        if "default" in shape.node:
            default = shape.node["default"]
            message = f"the default of {label('input', path)}, {show(default)}, breaks its schema"
            yield Check(shape.accepts(default), message, written_at(tool.input, shape))
