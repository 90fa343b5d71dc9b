"""Reads an output's fields from headers, for a tool with `http` and for `ctx.project` alike."""

from collections.abc import Mapping

from ....schema.projection import Source
from ....schema.repair import from_text
from ....schema.shape import Shape
from ..expressions import constant


def from_headers(
    shape: Shape, wanted: Mapping[str, str], headers: Mapping[str, str]
) -> dict[str, Source]:
    """`wanted` has the name of a header by the pointer of its field."""
    return {
        field.at: constant((text := headers.get(wanted[field.at])) and from_text(field, text))
        for field in shape.properties.values()
        if field.at in wanted
    }
