"""What model APIs take and count. `rules/hosts.toml` has the sources, and checks the outcome."""

from dataclasses import dataclass
from typing import NamedTuple

from ..documents import subschemas
from ..shape import Shape
from ..values import JsonObject


class Totals(NamedTuple):
    """The most optional fields and unions that the tools of one request may have between them."""

    optional: int
    unions: int


@dataclass(frozen=True, kw_only=True)
class Profile:
    keywords: frozenset[str]
    """The constraints that stay in the schema. The others are said in words."""
    formats: frozenset[str]
    most_min_items: int | None = None
    most_choices: int | None = None
    """How many values all the enums of one tool may have."""
    requires_all: bool = False
    """Whether every field is required, so that null must stand for "not given"."""
    requires_defaults: bool = False
    """Whether a field is required if sending its default is the same as leaving it out."""
    spells_long_integers: bool = True
    """Whether an integer that may be past 2^53 can also be sent as a string of its digits."""
    is_openapi: bool = False
    """Whether it takes OpenAPI's dialect: `nullable`, enums of text only, nothing beside `anyOf`,
    and no `additionalProperties`."""
    totals: Totals | None = None


_FORMATS = frozenset(
    {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
)
_COMMON = frozenset({"enum", "format", "pattern", "minItems"})
_BOUNDS = frozenset({"minimum", "maximum", "maxItems"})

PROFILES = {
    "openai": Profile(
        keywords=_COMMON | _BOUNDS | {"exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
        formats=_FORMATS,
        most_choices=1000,
        requires_all=True,
    ),
    "anthropic": Profile(
        keywords=_COMMON | {"default"},
        formats=_FORMATS | {"uri"},
        most_min_items=1,
        requires_defaults=True,
        totals=Totals(optional=24, unions=16),
    ),
    "gemini": Profile(
        keywords=_COMMON | _BOUNDS | {"default", "minLength", "maxLength"},
        formats=frozenset({"date-time"}),
        is_openapi=True,
    ),
}


def count_optional(schema: JsonObject) -> int:
    return sum(len(shape.properties.keys() - shape.required) for _, shape in Shape(schema).walk())


def count_unions(schema: JsonObject) -> int:
    shapes = (shape for _, shape in Shape(schema).walk())
    return sum(len(shape.types or ()) > 1 or bool(shape.variants) for shape in shapes)


def count_fields(schema: JsonObject) -> int:
    return sum(len(node.get("properties", ())) for _, node in subschemas(schema))


def count_choices(schema: JsonObject) -> int:
    return sum(len(node.get("enum", ())) for _, node in subschemas(schema))
