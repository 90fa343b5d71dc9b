"""What a handler is given besides its arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, overload

from typing_extensions import TypeVar

from ...schema.values import JsonObject
from ..store.database import Database
from ..support.errors import SetupError
from ..support.secrets import mask
from .invocation import Invocation, Transport
from .notes import note_incomplete

if TYPE_CHECKING:
    from .upstream import ApiOrDatabase, AsyncUpstream, Upstream, Upstreams

Config_co = TypeVar("Config_co", default=Any, covariant=True)
Upstream_co = TypeVar("Upstream_co", default="Upstream", covariant=True)
Named_co = TypeVar("Named_co", default="ApiOrDatabase", covariant=True)
A = TypeVar("A")
K = TypeVar("K", bound=Hashable)


class Context(Generic[Config_co, Upstream_co, Named_co]):
    """A handler's `ctx`: who is calling, and what the handler may use for this one call."""

    __slots__ = ("_call",)

    def __init__(self, call: Invocation) -> None:
        self._call = call

    @property
    def caller(self) -> str:
        """The token's subject; without one, `local` over stdio and `anonymous` over HTTP.

        One who only brings a token for an upstream is `anonymous:` and a hash of that token.
        """
        return self._call.caller.id

    @property
    def scopes(self) -> Collection[str]:
        return self._call.caller.scopes

    @property
    def authenticated(self) -> bool:
        return self._call.caller.authenticated

    @property
    def claims(self) -> Mapping[str, Any]:
        """The claims of the caller's verified token, such as `email`. Empty without one."""
        return MappingProxyType(self._call.caller.claims)

    @property
    def transport(self) -> Transport:
        return self._call.transport

    @property
    def tool(self) -> str:
        """The published name of the tool or prompt, or the key of the resource."""
        return self._call.tool.name

    @property
    def position(self) -> Any:
        """For a paged tool, the `next_position` of the page before; None on the first page."""
        return self._call.position

    @property
    def request_id(self) -> str | int | None:
        """The ID of the JSON-RPC request; None over REST and in tests."""
        return self._call.request_info.request_id

    @property
    def meta(self) -> JsonObject:
        """The request's `_meta`."""
        return self._call.request_info.meta

    @property
    def headers(self) -> Mapping[str, str]:
        """The HTTP headers, without credentials. Names match in any case. Empty on stdio."""
        return self._call.request_info.headers()

    @overload
    def ask(self, question: type[A], /) -> A: ...
    @overload
    def ask(self, question: str, /) -> Any: ...
    def ask(self, question: Any, /) -> Any:
        """The user's answer to a question in the tool's `ask`, named by its class or its key.

        Without an answer yet, the handler stops here and is rolled back. It runs again from its
        start once there is one, so ask before doing anything that a rollback does not undo.
        """
        if self._call.ask is None:
            raise SetupError("ctx.ask is for a handler whose tool declares `ask`")
        return self._call.ask(question if isinstance(question, str) else question.KEY)

    def wake_when(self, check: Callable[[Database, list[K]], Iterable[K]], key: K) -> None:
        """Hold back the result of this run, and run the handler again once `key` is ready.

        This is for a tool that declares `wait`. The handler goes on, and returns as usual. When the
        time is up it runs once more, and that result is sent. `check(db, keys)` returns those of
        the keys that are ready. Calls that pass the same function are checked together, so do not
        make a new one for each call.
        """
        if self._call.wake_when is None:
            raise SetupError("ctx.wake_when is for a handler whose tool declares `wait`")
        self._call.wake_when(check, key)

    def incomplete(self, why: str) -> None:
        """Make the result say, in this one sentence, that there is more which it could not get."""
        note_incomplete(self._call.notes, mask(why))

    def project(self, answer: Any, /, **fields: Any) -> Any:
        """The tool's result, read from an answer of `ctx.upstream`, or from any JSON value.

        This is for a tool that has `project: true`. `from` and the like apply as in a tool with
        `http`. `fields` gives the top-level fields that the handler has worked out itself.
        """
        return self._clients.project(answer, fields)

    @property
    def config(self) -> Config_co:
        """The server's settings, as the generated `models.Config`."""
        return self._call.config  # type: ignore[no-any-return]

    @property
    def upstream(self) -> Upstream_co:
        """The API that the spec's `upstream` names. In an async handler, await each request."""
        return self._clients.usual  # type: ignore[no-any-return]

    @property
    def upstreams(self) -> Upstreams[Named_co]:
        """Each of the spec's `upstreams`, as the attribute of its name.

        A database is used as `ctx.db` is, and commits or rolls back with the call.
        """
        return self._clients.named  # type: ignore[no-any-return]

    @property
    def _clients(self) -> Any:
        if self._call.upstream is None:
            raise SetupError("ctx.upstream is for the handlers of a spec that has an `upstream`")
        return self._call.upstream

    @property
    def db(self) -> Database:
        """This call's transaction. Plain handlers only; a `read` tool's refuses writes."""
        return self._call.work.database()

    @property
    def cancelled(self) -> bool:
        """Whether the call has timed out or been cancelled, so that a long loop can stop."""
        if is_stopped := self._call.work.abandoned:  # a retry with its key still gets its result
            note_incomplete(self._call.notes, "The call was stopped, so it may have ended early.")
        return is_stopped

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Report progress, if the caller asked for it. The same in plain and async handlers."""
        if not (math.isfinite(done) and math.isfinite(total or 0)):
            raise ValueError("progress must be finite; leave total out if it is not known")
        if (report := self._call.request_info.progress) and not self._call.work.abandoned:
            report(float(done), total and float(total), message and mask(str(message)))


AsyncContext: TypeAlias = Context[Config_co, "AsyncUpstream", "AsyncUpstream"]
"""The `ctx` of an async handler on a server with an `upstream`, whose requests must be awaited."""
