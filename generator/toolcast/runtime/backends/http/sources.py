"""Where an output's fields come from, for a tool with `http` and for `ctx.project` alike."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ....schema.projection import FieldError, Source, TooManyValuesError
from ....schema.repair import from_text
from ....schema.shape import Shape
from ..expressions import constant
from .client import Client


def from_headers(
    shape: Shape, wanted: Mapping[str, str], headers: Mapping[str, str]
) -> dict[str, Source]:
    """`wanted` has the name of a header by the pointer of its field."""
    return {
        field.at: constant((text := headers.get(wanted[field.at])) and from_text(field, text))
        for field in shape.properties.values()
        if field.at in wanted
    }


@contextmanager
def projecting(upstream: Client) -> Iterator[None]:
    """Turns the ways in which a projection fails into the call's errors."""
    try:
        yield
    except FieldError as error:
        raise upstream.unusable(f"does not fit this tool's output: {error}") from None
    except TooManyValuesError:
        raise upstream.too_large() from None
    except TimeoutError:
        raise upstream.too_slow() from None
