"""Rewriting an imported tool's raw forms as declared ones, where `diff` finds that safe."""

from itertools import chain

from ..compat.schemas import input_changes, output_changes
from ..schema.values import JsonObject, canonical, cut
from ..spec import InputError, Spec, ToolSpec, parse_spec
from ..spec.diagnostics import visible
from ..spec.recursion import recursive_types
from ..spec.words import snake_case
from .declared_fields import CannotDeclareError, Converter, Types
from .yaml_text import Commented, dump

_RAW = {"input": "input_schema", "output": "output_schema"}
_RECURSIVE_TYPES = 2  # with more, comparing the two forms is slow
_SPARE_CHARS = 1000


def with_declared_forms(document: JsonObject, listed: Spec) -> JsonObject:
    """`document` is the raw import of `listed`."""
    types = Types()
    tools = {t.name: _tool(t, document["tools"][t.name], listed, types) for t in listed.tools}
    _share([tool[side] for tool in tools.values() for side in _RAW if side in tool], types)
    head = {key: document[key] for key in ("format", "server")}
    return (
        head | ({"types": types.declared} if types.declared else {}) | document | {"tools": tools}
    )


def _tool(tool: ToolSpec, raw: JsonObject, listed: Spec, types: Types) -> JsonObject:
    forms, reasons = dict(raw), {}
    if effect := _effect(tool):
        del forms["annotations"]
        forms |= effect
    for side in tool.sides:
        schema = forms.pop(_RAW[side])
        try:
            fields = _checked_fields(tool, side, listed, types)
        except CannotDeclareError as error:
            forms[_RAW[side]] = schema
            reasons[_RAW[side]] = [f"Left raw: {visible(cut(str(error), 200))}."]
        else:
            forms |= {side: fields} if fields or side == "output" else {}
    return Commented(({"title": None} if "title" in forms else {}) | forms, reasons)


def _effect(tool: ToolSpec) -> JsonObject | None:
    """The keys that give the same annotations, with MCP's defaults for those left out."""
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
    return {key: value for key, value in keys.items() if value is not None}


def _checked_fields(tool: ToolSpec, side: str, listed: Spec, types: Types) -> JsonObject:
    """The fields are loaded and compared alone, so that a strange schema costs only itself."""
    converter = Converter(tool, side, listed.by_name, types)
    try:
        fields = converter.fields()
    except RecursionError:
        raise CannotDeclareError("its references nest too deeply") from None
    if len(recursive_types(converter.types)) > _RECURSIVE_TYPES:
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
    both_ways = chain(changes(tool, now), changes(now, tool))
    for change in (change for change in both_ways if change.blocks):
        raise CannotDeclareError(f"declared, it would differ: {change.message}")
    types.keep(converter)
    return fields


def _share(sides: list[JsonObject], types: Types) -> None:
    """Make a type of each field that several tools have, with the same name and all else."""

    def content(field: JsonObject) -> JsonObject:
        return {key: value for key, value in field.items() if key != "optional"}

    uses: dict[tuple[str, str], list[JsonObject]] = {}
    for side in sides:
        for name in (name for name in side if len(content(side[name])) > 1):
            uses.setdefault((name, canonical(content(side[name]))), []).append(side)
    for key in sorted(uses, key=lambda key: -len(uses[key])):  # the commonest gets the plain name
        name, (first, *others) = key[0], uses[key]
        if others:
            shared = types.free_name(snake_case(name, "field"))
            types.declared[shared] = content(first[name])
            for side in uses[key]:
                mark = {"optional": True} if "optional" in side[name] else {}
                side[name] = {"type": shared, **mark}
