"""Finds the resource at a URI, and reads the URI's variables."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...schema.repair import from_text
from ...schema.shape import Shape
from ...schema.values import cut
from ..contract.resources import Resource
from ..support import limits
from ..support.errors import Refusal

_ABSOLUTE = re.compile(r"([A-Za-z]:)?[/\\]")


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
                for name, text in values.items():
                    _check_stays_inside(resource, name, text)
                return resource, values
        except ValueError as error:
            raise Refusal("INVALID_ARGUMENT", str(error)) from None
    hint = "List the resources and their templates, and use one of those URIs."
    raise Refusal("NOT_FOUND", f"No resource has the URI {cut(uri, 200)}.", hint=hint)


def _check_stays_inside(resource: Resource, name: str, text: str) -> None:
    """Raises ValueError for a value that would lead out of a folder that it is joined to.

    Nothing says which variables name files, so each is taken for one unless the spec rules it out.
    """
    is_in_path = name in resource.template.path_names
    if resource.action and not is_in_path:  # it goes to another system, like a tool's argument
        return
    declared = resource.input.shape.properties[name]
    for shape, value in _strings(declared, from_text(declared, text)):
        if shape and value in (shape.choices or ()):
            continue
        parts = re.split(r"[/\\]", value)
        if ".." in parts or (is_in_path and "." in parts):
            dots = '"." or ".."' if is_in_path else '".."'
            raise ValueError(f"{name} cannot be {dots}, nor have such a part.")
        if "\0" in value:
            raise ValueError(f"{name} cannot hold a NUL character.")
        if resource.action or (shape and str(shape.get("pattern")).startswith("^/")):
            continue
        if name in resource.template.with_own_slash:
            value = value.removeprefix("/")
        # On Windows, `D:name` also leaves the folder. Elsewhere it is an ordinary value.
        if _ABSOLUTE.match(value) or os.path.splitdrive(value)[0]:
            raise ValueError(f"{name} cannot start with a slash, a backslash or a drive letter.")


def _strings(shape: Shape | None, value: Any) -> Iterator[tuple[Shape | None, str]]:
    """Each string within a value, with its shape if that is known."""
    if isinstance(value, str):
        yield shape, value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(shape and shape.items, item)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _strings(shape and shape.properties.get(name), item)
