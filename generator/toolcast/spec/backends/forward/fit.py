"""Finds where a forwarded tool does not fit an entry of the other server's lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ....runtime.backends.forward.declared import Forward, Pin, added_inputs, forward_of
from ....runtime.backends.forward.listing import Listed, unknown_in
from ....runtime.contract.names import ADDED_FIELDS
from ....runtime.contract.tool import Kind, Tool
from ....schema.documents import dotted
from ....schema.faults import find_fault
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
    always = [
        n
        for n, each in fields.items()
        if n in inputs.get("required", ()) or "default" in mapping(each)
    ]
    sent = {forward.renamed.get(name, name): each for name, each in fields.items()}
    return without(inputs, "examples") | {
        "properties": sent | {name: {"const": value} for name, value in forward.fixed.items()},
        "required": [*(forward.renamed.get(name, name) for name in always), *forward.fixed],
    }


def plain_misfits(
    kind: Kind, forward: Forward, sent: JsonObject, entry: JsonObject
) -> Iterator[Misfit]:
    """Those that show in names and fixed values alone, and so are quick to find."""
    theirs = _input_of(kind, entry)
    if theirs is None:
        return
    ours = {new: old for old, new in forward.renamed.items()}

    def place(name: Any) -> KeyPath:
        return (
            ("forward", "fixed", name) if name in forward.fixed else ("input", ours.get(name, name))
        )

    for path in unknown_in([theirs], _outline(Shape(sent))):
        hint = did_you_mean(
            str(path[-1]),
            theirs.properties if len(path) == 1 else (),
            "Delete it, or name it with `to`.",
        )
        what = f"the server has no argument {dotted('*' if step == 0 else step for step in path)}"
        yield Misfit(Harm.INPUT, what, hint, place(path[0]))
    for name in sorted(theirs.required.difference(sent["required"])):
        if name in sent["properties"]:
            yield Misfit(
                Harm.INPUT,
                f"the server requires {name}",
                "Make it required, or give it a default.",
                place(name),
            )
        else:
            yield Misfit(
                Harm.INPUT,
                f"the server requires {name}",
                "Add it to `input`, or to `forward.fixed`.",
                ("forward",),
            )
    for name, value in forward.fixed.items() if kind == "tool" else ():
        if (shape := theirs.child(name)) and (found := find_violations(shape, value)):
            yield Misfit(
                Harm.INPUT,
                f"for the server, {name} {found[0].expected}",
                "Correct it.",
                place(name),
            )


def misfits(tool: Tool, entry: JsonObject | None, pinned: JsonObject | None) -> list[Misfit]:
    forward = forward_of(tool)
    if entry is None:
        edit = "Delete it, or forward it to what has replaced it."
        return [
            Misfit(Harm.FAILS, f"the server does not list {forward.target}", edit, ("forward",))
        ]
    claimed = {name: claim.schema for name, claim in tool.claims.items()}
    inputs = tool.input.schema
    inputs = inputs | {
        "properties": inputs.get("properties", {}) | claimed,
        "required": [*inputs.get("required", ()), *claimed],
    }
    sent = sent_schema(inputs, forward, added_inputs(tool))
    found = list(plain_misfits(tool.kind, forward, sent, entry))
    if tool.kind == "tool":
        now = Listed(entry)
        found += _changes_that_refuse(tool, now, Pin.of(pinned) if pinned else now.pin, sent)
        found += _lost_outputs(tool, entry, pinned or {})
    return found


def _changes_that_refuse(tool: Tool, now: Listed, pin: Pin, sent: JsonObject) -> Iterator[Misfit]:
    forward = forward_of(tool)
    if why := now.why_less_safe(tool, pin):
        yield Misfit(Harm.FAILS, why, _UPDATE, ("effect",))
    if now.shape is None:
        yield Misfit(
            Harm.FAILS, "the server's schema cannot be checked", "Delete the tool.", ("forward",)
        )
        return
    for name, default in now.pin.defaults.items():
        if name not in sent["required"] and not same(pin.defaults.get(name, default), default):
            what = f"{name} may be left out, and the server has another default for it"
            yield Misfit(Harm.INPUT, what, f"Give it a default of yours. {_UPDATE}", ("forward",))
    ours = {new: old for old, new in forward.renamed.items()}
    for path, what in _gaps(sent, mapping(now.shape.root)):
        if path and path[0] not in forward.fixed:
            edit = "Allow only what the server takes."
            yield Misfit(
                Harm.INPUT,
                f"the server refuses a call where {what}",
                edit,
                ("input", ours.get(str(path[0]), path[0])),
            )


def _lost_outputs(tool: Tool, entry: JsonObject, pinned: JsonObject) -> Iterator[Misfit]:
    """With `from`, only a call can show whether the result fits."""
    theirs = mapping(entry.get("outputSchema"))
    if not (tool.output and tool.output.closed) or forward_of(tool).sources:
        return
    if not theirs or find_fault(theirs):
        if pinned.get("outputSchema") and not same(theirs, pinned["outputSchema"]):
            yield Misfit(
                Harm.VALUES, "the server no longer says what the result holds", _UPDATE, ("output",)
            )
        return
    added = ADDED_FIELDS if tool.paginate else ADDED_FIELDS[:2]
    fields = without(tool.output.schema["properties"], *added)
    fields = {name: without(mapping(each), "maxItems") for name, each in fields.items()}
    if names := Shape(theirs).properties:
        for name in [each for each in fields if each not in names]:
            harm = Harm.FAILS if name in tool.output.shape.required else Harm.VALUES
            yield Misfit(
                harm,
                f"the server's result has no {name}",
                "Delete it, or give it `from`.",
                ("output", name),
            )
            del fields[name]
    for path, what in (
        _gaps(theirs, tool.output.schema | {"properties": fields, "required": []}) if names else ()
    ):
        yield Misfit(
            Harm.VALUES,
            f"the server may give a result where {what}",
            "Allow what the server gives.",
            ("output", *path[:1]),
        )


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
