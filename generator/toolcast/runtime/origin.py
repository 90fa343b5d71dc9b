"""What comes with a call beside its name, its arguments and its caller."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ..schema.values import JsonObject

Progress: TypeAlias = Callable[[float, float | None, str | None], None]
Headers: TypeAlias = Callable[[], Mapping[str, str]]
"""Gives a request's HTTP headers. Few calls look at them, so they are prepared only then."""


@dataclass(slots=True)
class Origin:
    request_id: str | int | None = None
    meta: JsonObject = field(default_factory=dict)
    headers: Headers = dict
    version: str | None = None
    progress: Progress | None = None
    uri: str | None = None
    """The URI that was asked for, where the call reads a resource."""
    can_ask: bool = False
    """Whether a question can reach the person."""
    responses: Any = None
    """The client's answers by key, and in `state` what it got with the question. Both unchecked."""
    state: Any = None
    size: int = 0
    """The bytes that the request took up as it arrived."""
    on_missing_scopes: Callable[[Sequence[str]], None] = lambda _: None
    """Is told all the scopes that the call needs, if it is refused for the lack of one."""
