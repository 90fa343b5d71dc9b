"""What a transport knows about a call, apart from its name, its arguments and its caller."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ...schema.values import JsonObject

Progress: TypeAlias = Callable[[float, float | None, str | None], None]
"""Reports how much is done, the total and a message."""
Ask: TypeAlias = Callable[[str, JsonObject], Awaitable[JsonObject | None]]
"""Puts a question, by its key and params, to the user. None means that no answer will come."""
Headers: TypeAlias = Callable[[], Mapping[str, str]]
"""Returns a request's HTTP headers. It is a function because few calls need them."""


@dataclass(slots=True, repr=False, eq=False)
class RequestInfo:
    """The request that a call came from. The defaults suit a call made within the process."""

    request_id: str | int | None = None
    meta: JsonObject = field(default_factory=dict)
    headers: Headers = dict
    version: str | None = None
    """The version of MCP that the request uses."""
    progress: Progress | None = None
    uri: str | None = None
    """The URI that was asked for, if the call reads a resource."""
    can_ask: bool = False
    """Whether the client can put a question to the user."""
    ask: Ask | None = None
    """Asks the user while the call goes on, for a back end that relays questions."""
    responses: Any = None
    """The client's `inputResponses`: its answers, by the question's key. Not yet validated."""
    state: Any = None
    """The `requestState` that the client got with the question. Not yet validated."""
    size: int = 0
    """The size of the request in bytes."""
    on_missing_scopes: Callable[[Sequence[str]], None] = lambda _: None
    """Called with all the scopes that the tool needs, if the caller lacks any of them."""
    is_rest: bool = False
    """Whether the caller is a program that uses a REST route, with no host in between."""
    takes_jobs: bool = False
    """Whether a tool with `job` answers as one. If not, the caller waits for its bare result."""
    wants_task: bool = False
    """Whether the job is given to the client as a task, which is announced at once."""
    rpc_code: Callable[[str], int | None] = lambda _: None
    """For an error's code, the JSON-RPC error that it is sent as. None if it goes in a result."""
    given_as_text: Collection[str] = ()
    """The arguments that were read from a URL, and so have not been rounded on their way."""
