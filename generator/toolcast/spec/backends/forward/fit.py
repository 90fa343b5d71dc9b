"""Finds where a forwarded tool does not fit an entry of the other server's lists."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ....runtime.backends.forward.declared import Forward, Pin, added_inputs, forward_of
from ....runtime.backends.forward.listing import Listed, for_any_item, unknown_in
from ....runtime.backends.settings import settings_in
from ....runtime.contract.claims import with_claims
from ....runtime.contract.names import ADDED_FIELDS, KEY_FIELD
from ....runtime.contract.tool import Kind, Tool
from ....schema.documents import dotted
from ....schema.shape import Shape
from ....schema.solver.containment import Comparison
from ....schema.solver.declared import keep_to_declared
from ....schema.solver.side import Side
from ....schema.values import JsonObject, KeyPath, listed, mapping, same, short_json, without
from ....schema.violations import find_violations
from ...findings import Finding, Harm
from ...source.diagnostics import did_you_mean

_UPDATE = "Read what has changed. To accept it, run `toolcast import --update`."


@dataclass(frozen=True)
class Misfit(Finding):
    at: KeyPath = ()
    """Always keys below the tool."""


def sent_schema(inputs: JsonObject, forward: Forward, own: tuple[str, ...]) -> JsonObject:
    """The schema of the arguments that the other server is sent. `own` inputs are not."""
    fields = without(inputs.get("properties", {}), *own)
    defaults = [] if forward.is_raw else [n for n in fields if "default" in mapping(fields[n])]
    always = [name for name in (*inputs.get("required", ()), *defaults) if name not in own]
    sent = {forward.renamed.get(name, name): each for name, each in fields.items()}
    # A value that names a setting is known only once the server runs.
    sent |= {
        name: {} if set(settings_in(value)) & set(forward.settings) else {"const": value}
        for name, value in forward.fixed.items()
    }
    required = [*(forward.renamed.get(name, name) for name in always), *forward.fixed]
    return without(inputs, "examples") | {
        "properties": sent,
        "required": list(dict.fromkeys(required)),
    }


def plain_misfits(
    kind: Kind, forward: Forward, sent: JsonObject, entry: JsonObject, own: tuple[str, ...]
) -> Iterator[Misfit]:
    """Those that show in names, types and fixed values alone, and so are quick to find."""
    theirs, ours = _input_of(kind, entry), Shape(sent)
    if theirs is None:
        return

    def misfit(name: Any, what: str, edit: str) -> Misfit:
        return Misfit(Harm.INPUT, what, edit, _place(forward, name))

    for path in unknown_in([theirs], _outline(ours)):
        usual = "Delete it." if path[1:] else "Delete it, or name it with `to`."
        edit = did_you_mean(str(path[-1]), () if path[1:] else theirs.properties, usual)
        yield misfit(path[0], f"the server has no argument {for_any_item(path)}", edit)
    for name in sorted(theirs.required - ours.required - {KEY_FIELD}.intersection(own)):
        what = f"the server requires {name}"
        if name in ours.properties:
            yield misfit(name, what, "Make it required, or give it a default.")
        else:
            yield Misfit(
                Harm.INPUT, what, "Add it to `input`, or to `forward.fixed`.", ("forward",)
            )
    for name, field in ours.properties.items():
        if kind != "tool" or not (taken := theirs.child(name)):
            continue
        if name in forward.fixed and field.has("const"):
            for found in find_violations(taken, field.get("const"))[:1]:
                yield misfit(name, f"for the server, {name} {found.expected}", "Correct it.")
        elif field.types and taken.types and not _kinds(field.types) & _kinds(taken.types):
            types = " or ".join(sorted(taken.types))
            yield misfit(name, f"for the server, {name} must be of type {types}", "Correct it.")


def _kinds(types: Iterable[str]) -> set[str]:
    return {"number" if each == "integer" else each for each in types}


def _place(forward: Forward, name: Any) -> KeyPath:
    """Where the spec has the argument that the server knows by this name."""
    if name in forward.fixed:
        return "forward", "fixed", name
    return "input", forward.input_for(name)


def misfits(tool: Tool, entry: JsonObject | None, pinned: JsonObject | None) -> list[Misfit]:
    forward = forward_of(tool)
    if entry is None:
        edit = "Delete it, or forward it to what has replaced it."
        return [
            Misfit(Harm.FAILS, f"the server does not list {forward.target}", edit, ("forward",))
        ]
    inputs = with_claims(tool.input.schema, tool.claims)
    sent = sent_schema(inputs, forward, added_inputs(tool))
    found = list(plain_misfits(tool.kind, forward, sent, entry, added_inputs(tool)))
    if tool.kind == "tool":
        now, known = Listed(entry), {each.at for each in found}
        changes = _changes_that_refuse(tool, now, Listed(pinned or entry).pin, sent)
        found += [each for each in changes if each.at not in known]
        found += _lost_outputs(tool, now, pinned or {})
    return found


def _changes_that_refuse(tool: Tool, now: Listed, pin: Pin, sent: JsonObject) -> Iterator[Misfit]:
    forward = forward_of(tool)
    if why := now.why_less_safe(tool, pin):
        yield Misfit(Harm.FAILS, why, _UPDATE, ("effect",))
    if now.shape is None:
        if now.pin.schema_hash != pin.schema_hash:
            yield Misfit(
                Harm.FAILS, "the server's new schema cannot be checked", _UPDATE, ("forward",)
            )
        return
    for path in now.dropped_from(_outline(Shape(sent)), pin):
        what = f"the server no longer knows the argument {for_any_item(path)}"
        yield Misfit(Harm.INPUT, what, "Delete it.", _place(forward, path[0]))
    for name in now.new_defaults(sent["required"], pin):
        what = f"{name} may be left out, and the server has another default for it"
        yield Misfit(Harm.INPUT, what, f"Give it a default of yours. {_UPDATE}", ("forward",))
    for path, what in _gaps(sent, mapping(now.shape.root)):
        if path[0] not in forward.fixed:
            what = f"the server refuses a call where {what}"
            yield Misfit(
                Harm.INPUT, what, "Allow only what the server takes.", _place(forward, path[0])
            )


def _lost_outputs(tool: Tool, now: Listed, pinned: JsonObject) -> Iterator[Misfit]:
    """With `from`, only a call can show whether the result fits."""
    theirs = mapping(now.entry.get("outputSchema"))
    if not (tool.output and tool.output.closed) or forward_of(tool).sources:
        return
    if now.output is None:
        if pinned.get("outputSchema") and not same(theirs, pinned["outputSchema"]):
            yield Misfit(
                Harm.VALUES, "the server no longer says what the result holds", _UPDATE, ("output",)
            )
        return
    added = ADDED_FIELDS if tool.paginate else ADDED_FIELDS[:2]
    fields = without(tool.output.schema["properties"], *added)
    fields = {name: without(mapping(each), "maxItems") for name, each in fields.items()}
    if not (names := Shape(theirs).properties):
        return
    for name in [each for each in fields if each not in names]:
        harm = Harm.FAILS if name in tool.output.shape.required else Harm.VALUES
        what = f"the server's result has no {name}"
        yield Misfit(harm, what, "Delete it, or give it `from`.", ("output", name))
        del fields[name]
    taken = tool.output.schema | {"properties": fields, "required": []}
    for path, what in _gaps(theirs, taken):
        what = f"the server may give a result where {what}"
        yield Misfit(Harm.VALUES, what, "Allow what the server gives.", ("output", *path[:1]))


def _gaps(given: JsonObject, taken: JsonObject) -> Iterator[tuple[KeyPath, str]]:
    """Where `given` allows a value that `taken` does not, each with a clause that shows one."""
    inner, outer = Side(given), Side(taken)
    keep_to_declared(inner, set())
    comparison = Comparison(inner, outer)
    for gap in comparison.gaps():
        if gap.missing and gap.path:
            yield gap.path, f"{dotted((*gap.path, gap.missing))} is missing"
        elif gap.path and not gap.unwanted:
            for value in comparison.values_in(gap):
                expected = find_violations(gap.outer, value)[0].expected
                yield gap.path, f"{dotted(gap.path)} is {short_json(value, 40)}: it {expected}"
                break


def _input_of(kind: Kind, entry: JsonObject) -> Shape | None:
    if kind != "prompt":
        return Listed(entry).shape if kind == "tool" else None
    arguments = {
        str(each.get("name")): each for each in map(mapping, listed(entry.get("arguments")))
    }
    required = [name for name, each in arguments.items() if each.get("required")]
    return Shape({"properties": {name: {} for name in arguments}, "required": required})


def _outline(shape: Shape, above: frozenset[Shape] = frozenset()) -> Any:
    """A value with every key that a schema names. A recursive type is followed once."""
    forms = [form for form in shape.alternatives if form.parts[-1] not in above]
    above |= {form.parts[-1] for form in forms}
    if fields := {name: child for form in forms for name, child in form.properties.items()}:
        return {name: _outline(child, above) for name, child in fields.items()}
    return [_outline(form.items, above) for form in forms if form.items][:1] or shape.get("const")
