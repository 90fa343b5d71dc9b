"""Compares how a tool walks a list with how the API pages it.

A tool that is wrong here seldom fails. It gives only some of the rows.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from ...runtime.backends.http.operation import http_of
from ...schema.documents import dotted
from ...schema.values import JsonObject, KeyPath
from ...spec import ToolSpec
from .answers import answer_of
from .fit import Misfit, OutputFit
from .loose import number
from .operation import Operation, Parameter
from .outputs import Outputs
from .paging import Pages, pages_of


def paging_misfits(
    tool: ToolSpec,
    operation: Operation,
    parameters: list[Parameter],
    sent: Collection[KeyPath],
    outputs: Outputs,
) -> Iterator[Misfit]:
    """`sent` has each place in the request that the tool can fill."""
    answer = answer_of(operation)
    if not (tool.read_only and (schema := outputs.json_of(operation.answer()))):
        return
    # The import looks for paging in the query, and a search may have it in its body.
    named = {each.name: each for each in parameters if each.place in ("query", "body")}

    def pages_with(*names: str) -> Pages | None:
        given = [replace(named[name], place="query") for name in names]
        return pages_of(operation, given, answer, schema, outputs)

    paging = pages.paging if (pages := pages_with(*named)) else {}
    if own := http_of(tool).paging:
        if own.link and "link" not in paging and "link" not in answer.headers:
            yield Misfit(("paging",), "link", "the answer has no Link header", is_hint=True)
        # An import may have learnt of the field from a description, and not from the schema.
        fit, written = OutputFit(outputs, {}), answer.json_schema or {}
        if own.next and own.next != paging.get("next") and fit.follow(own.next, written) is None:
            yield Misfit(("paging",), "next", f"the answer has no {own.next}")
        for role, target in (("page", own.page), ("offset", own.offset), ("size", own.size)):
            if target and (parameter := named.get(str(target[-1]))):
                keywords = outputs.read(parameter.schema).keywords
                yield from _role_misfits(tool, role, parameter.key, keywords, paging)
        return
    signs = [name for name in named if name in map(paging.get, ("page", "offset", "cursor"))]
    if paging and not signs:
        yield Misfit(("paging",), "pages", "the API pages this list, with a link to more")
    elif not paging:  # then a sign of paging is a parameter that makes the import unsure
        unpaged = pages_with()
        signs = [name for name in named if unpaged and pages_with(name) != unpaged]
    for path in (named[name].key for name in signs):
        if not any(each[:2] == path for each in sent):
            message = f"the API pages this list with {dotted(path)}, which is not sent"
            yield Misfit(path, "pages", message, is_hint=not paging)


def _role_misfits(
    tool: ToolSpec, role: str, path: KeyPath, keywords: JsonObject, paging: JsonObject
) -> Iterator[Misfit]:
    """Compare one parameter that a tool pages with. `paging` is what an import would write."""
    declared = http_of(tool).paging
    assert declared
    least, most, default = (number(keywords.get(key)) for key in ("minimum", "maximum", "default"))
    name = dotted(path)
    if role == "size":
        if most and most < tool.input.shape.properties["limit"].get("maximum"):
            yield Misfit(path, f"maximum {most}", f"{name} must keep to maximum {most}")
        return
    if keywords.get("deprecated") or "next" in paging:
        message = f"the API now pages this list in another way than with {name}"
        yield Misfit(path, "superseded", message, is_hint=True)
    stated = paging.get("first") if role == "page" else None
    first = next((each for each in (stated, default, least) if each in (0, 1)), None)
    own = 0 if role == "offset" else declared.first
    if first not in (None, 1 if own is None else own):
        message = f"the API counts {name} from {first}"
        yield Misfit(path, f"from {first}", message, is_hint=stated is None)
