"""Makes the Action of a tool with `sql`, and checks its statements against its inputs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....runtime.backends.sql.declared import Sql, Statement
from ....schema.values import listed, mapping
from ...source.diagnostics import did_you_mean
from ...traits.trait import Draft
from ..reading import own_inputs, read_errors
from .result import Result
from .statements import Mistake, Parsed
from .writing import written


def read_sql(draft: Draft) -> None:
    declared, context = draft.declared["sql"], draft.context
    databases = [name for name, each in context.upstreams.items() if each.kind == "database"]
    upstream = draft.upstream_among(databases, "a `database`")
    errors = read_errors(draft, "sql")
    result, statements = Result(draft), list[Statement]()
    if parsed := _parsed(draft, listed(declared["query"])):
        statements = [_checked(draft, number, each) for number, each in enumerate(parsed)]
        for number in (n for n, each in enumerate(parsed[:-1]) if each.has_returning):
            statements[number] = replace(statements[number], needs_a_row=True)
            draft.add_errors(["NOT_FOUND"])
        _check_inputs_are_used(draft, parsed)
        result.take_from(parsed[-1])
    draft.members["sql"] = Sql(
        upstream=upstream,
        statements=tuple(statements),
        rows=result.rows,
        items=result.items,
        order=result.order,
        errors=errors,
        **result.sources,
    )


def _report(draft: Draft, number: int, mistake: Mistake) -> None:
    at, (id, message, hint, near) = (*draft.at, "sql", "query", number), mistake.args
    draft.context.document.report(at, id, message, hint, near=near)


def _parsed(draft: Draft, texts: Sequence[str]) -> list[Parsed]:
    """Empty if any of them cannot be read."""
    parsed = []
    for number, text in enumerate(texts):
        try:
            parsed.append(Parsed(text))
        except Mistake as mistake:
            _report(draft, number, mistake)
    return parsed if len(parsed) == len(texts) else []


def _checked(draft: Draft, number: int, parsed: Parsed) -> Statement:
    inputs = own_inputs(draft)
    lists = [name for name, each in inputs.items() if "array" in listed(each.get("type"))]
    statement = written(parsed, lists)
    for mistake in _mistakes(draft, parsed, lists, statement):
        _report(draft, number, mistake)
    return statement


def _mistakes(
    draft: Draft, parsed: Parsed, lists: Sequence[str], statement: Statement
) -> Iterator[Mistake]:
    inputs = own_inputs(draft)
    if draft.read_only and (word := parsed.first_write):
        hint = "Set `effect` to `write` or `destructive`."
        yield Mistake("conflict", f"a read tool cannot {word.upper()}", hint, word)
    for name in (each for each in parsed.names if each not in inputs):
        hint = did_you_mean(name, inputs, "Declare it under `input`.")
        if name in draft.input_schema["properties"]:
            hint = "Delete it, since toolcast applies it by itself."
        yield Mistake("unknown-input", f":{name} is not an input", hint, f":{name}")
    for name in inputs.keys() & parsed.scalars_after_in(lists):
        hint = "Give it `type: array`, or write `=`."
        yield Mistake("conflict", f"IN needs a list, and {name} is none", hint, f":{name}")
    for name in parsed.sorted_by():
        hint = f"Write `CASE :{name} WHEN 'a' THEN a END`, or give each order a tool."
        yield Mistake("conflict", f":{name} is a value, so it sorts nothing", hint, f":{name}")
    for name in parsed.lists_among_others(lists):
        hint = f"Give it an IN of its own, as in `IN :{name}`."
        yield Mistake("conflict", f"{name} is a list, so it cannot be an item", hint, f":{name}")
    for name in {each.name for each in statement.parameters if each.use == "in"}:
        items = mapping(inputs[name].get("items"))
        is_nested = {"object", "array"}.intersection(listed(items.get("type", "object")))
        if is_nested or "contentEncoding" in items:
            hint = "Give its `items` the `type` of a string, a number or a boolean."
            yield Mistake("conflict", f"IN needs plain values in {name}", hint, f":{name}")


def _check_inputs_are_used(draft: Draft, statements: Sequence[Parsed]) -> None:
    """One that is ignored would look like a filter, or like the caller's own rows."""
    used = {name for each in statements for name in each.names}
    for name in (each for each in own_inputs(draft) if each not in used):
        hint = f"Write :{name} in it, or delete the input."
        if not re.fullmatch(r"\w+", name):
            hint = "Rename it, with only letters, digits and underscores."
        message = f"the query does not use {name}"
        draft.report(("input", name), "unused-input", message, hint, key=True)
