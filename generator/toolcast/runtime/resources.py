"""Resources: text or data that a client reads by its URI."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

from ..schema.values import JsonObject, cut
from . import limits
from .contract import Kind, Tool, Traits
from .errors import Refusal
from .parts import File
from .uris import UriTemplate

Contents: TypeAlias = str | bytes | File
"""What the handler of a resource without `output` returns.

A File sets the media type, unless the spec gives one.
"""


@dataclass(frozen=True, kw_only=True)
class ResourceTraits(Traits):
    """What a spec declares about a resource. The generator's model extends this too."""

    kind: ClassVar[Kind] = "resource"
    uri: str
    mime: str | None = None
    listed_name: str | None = None
    """The name that clients see, if it differs from the resource's key in the spec."""
    data: str | bytes | None = None
    """The contents of the resource's `file`, as they were when the package was generated."""

    @property
    def is_template(self) -> bool:
        return "{" in self.uri

    @cached_property
    def template(self) -> UriTemplate:
        return UriTemplate(self.uri)

    def listed(self, input_schema: JsonObject, output_schema: JsonObject | None) -> JsonObject:
        address = {"uriTemplate" if self.is_template else "uri": self.uri}
        return self._entry(name=self.listed_name or self.name, **address, mimeType=self.mime)

    @property
    def fixed_handler(self) -> Callable[[JsonObject], Any] | None:
        return None if self.data is None else lambda _: self.data


@dataclass(frozen=True, kw_only=True)
class Resource(ResourceTraits, Tool):
    """A resource in a generated registry. It is called in the same way as a read-only tool."""


def find_resource(resources: Sequence[Resource], uri: str) -> tuple[Resource, dict[str, str]]:
    """The resource at a URI, and its variables. An exact URI wins, and then the first template."""
    if len(uri) > limits.URI_CHARS:
        raise Refusal("INVALID_ARGUMENT", f"The URI is over {limits.URI_CHARS} characters.")
    for resource in resources:
        if resource.uri == uri and not resource.is_template:
            return resource, {}
    for resource in (each for each in resources if each.is_template):
        try:
            if (values := resource.template.match(uri)) is not None:
                return resource, values
        except ValueError as error:
            raise Refusal("INVALID_ARGUMENT", str(error)) from None
    hint = "List the resources and their templates, and use one of those URIs."
    raise Refusal("NOT_FOUND", f"No resource has the URI {cut(uri, 200)}.", hint=hint)
