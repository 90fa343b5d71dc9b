"""Whether the values of a database's type fit a field of the spec."""

import re
from collections.abc import Iterator

from ....schema.shape import Shape
from ....schema.values import dumps
from ...findings import Field, Finding, Harm, some
from .columns import Family, Type

# The JSON types of which a field needs one. All other families need a string.
_NEEDED: dict[Family, set[str]] = {
    "integer": {"integer", "number"},
    "long": {"integer", "number", "string"},
    "decimal": {"number", "string"},
    "float": {"number"},
    "boolean": {"boolean"},
    "list": {"array"},
}
_FORMATS = ("date", "date-time", "uuid")
_TIMES = ("date", "time", "date-time", "duration")
_PLAIN_TIME = re.compile(r"(?i)time(\(\d\))?( without time zone)?")


def misfits(name: str, kind: Type, field: Shape, is_required: bool) -> Iterator[Finding]:
    """An optional field or an item that does not fit is left out, and so only loses values."""
    harm = Harm.FAILS if is_required else Harm.VALUES

    def finding(what: str, keyword: str, edit: str = "") -> Finding:
        exact = ", ".join(f"{key}: {dumps(value).decode()}" for key, value in kind.field.items())
        edit = edit or f"Write `{exact.replace(chr(34), '')}`, or cast the column."
        return Finding(
            harm, f"{name} is {kind.name}, {what}.", edit, Field("output", field.at, keyword)
        )

    if not _has_a_fitting_type(kind, field):
        yield finding(f"and its field is {' or '.join(sorted(field.types or ()))}", "type")
    elif kind.item and field.items:  # any array of PostgreSQL's may have more dimensions
        item = kind if "array" in (field.items.types or ()) and not kind.item.item else kind.item
        if not field.is_recursive:
            yield from misfits(f"An item of {name}", item, field.items, False)
    elif _has_another_format(kind, field):
        yield finding(f"which is not in the format {field.get('format')}", "format")
    elif missing := [each for each in kind.labels if not field.accepts(each)]:
        yield finding(f"which also has {some(missing)}", "enum", "Add those to the field's `enum`.")
    elif kind.length and kind.length > field.get("maxLength", kind.length):
        yield finding("and its field is shorter", "maxLength", f"Write `maxLength: {kind.length}`.")


def _has_a_fitting_type(kind: Type, field: Shape) -> bool:
    family, needed = kind.family, _NEEDED.get(kind.family, {"string"})
    if field.types is None or family in ("json", "unknown"):
        return True
    if family == "decimal" and kind.is_whole:  # such as a sum of integers
        needed = needed | {"integer"}
    if kind.is_loose:  # SQLite keeps a truth value as an integer, and JSON as text
        needed = needed | {"integer": {"boolean"}, "text": {"object", "array"}}.get(family, set())
    return not needed.isdisjoint(field.types)


def _has_another_format(kind: Type, field: Shape) -> bool:
    wanted = field.get("format")
    if wanted == "time":  # which needs an offset
        return bool(_PLAIN_TIME.fullmatch(kind.name))
    if wanted == "duration":  # which has no fractions or signs, and skips no unit
        return kind.name.startswith("interval")
    return wanted in _FORMATS and kind.family not in ("text", "json", "unknown", wanted)


def input_misfit(name: str, kind: Type, field: Shape) -> Finding | None:
    """Text fits wherever a literal would, so the database cannot refuse this by itself."""
    taken, text = (kind.item, field.items) if kind.item and field.items else (kind, field)
    is_number = taken.family in ("integer", "long", "decimal", "float", "boolean")
    edit = "Give it that type, or a `pattern`."
    if not text.is_only("string"):
        return None
    if is_number and not text.has("pattern", "enum", "const", "format"):
        its = "any string"
    elif is_number and text.get("format") in _TIMES:
        its, edit = "a time as text", "Convert the column, as with datetime(column, 'unixepoch')."
    elif text.get("format") == "time" and _PLAIN_TIME.fullmatch(taken.name):
        its, edit = "a time with an offset", "Give it a `pattern` in place of the `format`."
    else:
        return None
    what = f"The database takes {name} for {kind.name}, and its field is {its}."
    return Finding(Harm.INPUT, what, edit, ("input", name))
