"""Resources: text or data that a client reads by its URI."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from ...schema.values import JsonObject
from ..support.uris import UriTemplate
from .tool import DeclaredTool, Kind, Tool


@dataclass(frozen=True, kw_only=True)
class DeclaredResource(DeclaredTool):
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
    def is_fixed(self) -> bool:
        return self.data is not None


@dataclass(frozen=True, kw_only=True)
class Resource(DeclaredResource, Tool):
    """A resource in a generated registry. It is called in the same way as a read-only tool."""
