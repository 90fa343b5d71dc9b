"""`import --declared`: rewrites raw schemas and annotations as `input`, `output` and `effect`.

A schema is rewritten only if `diff` finds that both forms allow the same values. Otherwise it stays
raw, with a comment that says why.
"""

from itertools import chain

from ..compat.schemas import input_changes, output_changes
from ..schema.collecting import grouped
from ..schema.values import JsonObject, canonical, cut, without, without_nulls
from ..spec import InputError, Spec, ToolSpec, parse_spec
from ..spec.fields.recursion import recursive_types
from ..spec.source.diagnostics import visible
from ..spec.words import snake_case
from .declared_fields import CannotDeclareError, Converter, SpecTypes
from .yaml_text import Commented, dump

_RAW_KEYS = {"input": "input_schema", "output": "output_schema"}
_MAX_RECURSIVE_TYPES = 2  # with more, comparing the two forms is slow
_SPARE_CHARS = 1000  # a declared schema may be twice as long as the raw one, and this much more


def with_declared_forms(document: JsonObject, listed: Spec) -> JsonObject:
    """Rewrite the tools of `document`, which is the raw import of `listed`."""
    types = SpecTypes()
    tools = {t.name: _tool(t, document["tools"][t.name], listed, types) for t in listed.tools}
    _share_common_fields(
        [tool[side] for tool in tools.values() for side in _RAW_KEYS if side in tool], types
    )
    head = {key: document[key] for key in ("format", "server")}
    if types.declared:
        head["types"] = types.declared
    return head | document | {"tools": tools}


def _tool(tool: ToolSpec, raw: JsonObject, listed: Spec, types: SpecTypes) -> JsonObject:
    forms, reasons = dict(raw), {}
    if effect := _effect(tool):
        del forms["annotations"]
        forms |= effect
    for side in tool.sides:
        schema = forms.pop(_RAW_KEYS[side])
        try:
            fields = checked_fields(tool, side, listed, types)
        except CannotDeclareError as error:
            forms[_RAW_KEYS[side]] = schema
            reasons[_RAW_KEYS[side]] = left_raw(error)
        else:
            if fields or side == "output":
                forms[side] = fields
    if "title" in forms:  # it is written first
        forms = {"title": forms["title"]} | forms
    return Commented(forms, reasons)


def left_raw(error: CannotDeclareError) -> list[str]:
    """The comment above a schema that could not be declared."""
    return [f"Left raw: {visible(cut(str(error), 200))}."]


def _effect(tool: ToolSpec) -> JsonObject | None:
    """`effect` and the other keys that give the same annotations, or None if no keys do.

    An annotation that is left out counts as MCP's default for it.
    """
    hints = tool.annotations or {}
    title = hints.get("title", tool.title)
    is_contradictory = tool.read_only and hints.get("destructiveHint")
    if "readOnlyHint" not in hints or is_contradictory or tool.title not in (None, title):
        return None
    writing = "destructive" if hints.get("destructiveHint", True) else "write"
    keys = {
        "title": title or None,
        "effect": "read" if tool.read_only else writing,
        "idempotency": "natural" if hints.get("idempotentHint") and not tool.read_only else None,
        "open_world": hints.get("openWorldHint"),
    }
    return without_nulls(keys)


def checked_fields(
    tool: ToolSpec, side: str, listed: Spec, types: SpecTypes, *, closes: bool = False
) -> JsonObject:
    """Convert one schema to fields, or raise CannotDeclareError.

    They are loaded and compared in a spec of their own, so that a failure affects no other schema.
    """
    converter = Converter(tool, side, listed.by_name, types, closes)
    try:
        fields = converter.fields()
    except RecursionError:
        raise CannotDeclareError("its references nest too deeply") from None
    if len(recursive_types(converter.types)) > _MAX_RECURSIVE_TYPES:
        raise CannotDeclareError("too many of its definitions hold one another")
    trial = {"format": 1, "server": {"name": "trial", "version": "1"}, "types": converter.types}
    try:
        spec = parse_spec(dump(trial | {"tools": {tool.name: {side: fields}}}))
    except InputError as error:
        raise CannotDeclareError(error.diagnostics[0].message) from None
    changes = input_changes if side == "input" else output_changes
    now = spec.by_name[tool.name]
    size_before, size = (len(canonical(each.sides[side].schema)) for each in (tool, now))
    if size > 2 * size_before + _SPARE_CHARS:
        raise CannotDeclareError("with its definitions inlined, it would be far longer")
    for change in chain(changes(tool, now), changes(now, tool)):
        if change.blocks:
            raise CannotDeclareError(f"declared, it would differ: {change.message}")
    types.keep(converter)
    return fields


def _share_common_fields(sides: list[JsonObject], types: SpecTypes) -> None:
    """Make a named type of each field that several tools have under the same name."""
    contents = ((name, without(side[name], "optional"), side) for side in sides for name in side)
    # A type would not make a single keyword shorter.
    uses = grouped(
        ((name, canonical(each)), side) for name, each, side in contents if len(each) > 1
    )
    # The commonest come first, and so get the names without a number.
    for (name, _), users in sorted(uses.items(), key=lambda use: -len(use[1])):
        if len(users) > 1:
            shared = types.free_name(snake_case(name, "field"))
            types.declared[shared] = without(users[0][name], "optional")
            for side in users:
                mark = {"optional": True} if "optional" in side[name] else {}
                side[name] = {"type": shared, **mark}
