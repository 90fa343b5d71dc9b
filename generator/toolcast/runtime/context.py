"""What a handler is given besides its arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias

from typing_extensions import TypeVar

from .database import Database
from .errors import SetupError
from .secrets import mask
from .unit_of_work import UnitOfWork

if TYPE_CHECKING:
    from .upstream import Upstream

Config_co = TypeVar("Config_co", default=Any, covariant=True)
Progress: TypeAlias = Callable[[float, float | None, str | None], None]
Transport: TypeAlias = Literal["stdio", "http", "in-process"]


@dataclass(frozen=True)
class Caller:
    id: str
    scopes: Collection[str] = ()
    authenticated: bool = True


ANONYMOUS = Caller("anonymous", authenticated=False)


@dataclass(slots=True)
class Context(Generic[Config_co]):
    caller: str
    """The token's subject; without authentication, `local` over stdio and `anonymous` over HTTP."""
    scopes: Collection[str]
    authenticated: bool
    transport: Transport
    _work: UnitOfWork
    _progress: Progress | None = None
    position: Any = None
    """For a paged tool, the `next_position` of the page before; None on the first page."""
    _config: Any = None
    _upstream: Upstream | None = None

    @property
    def config(self) -> Config_co:
        """The server's settings, as the generated `models.Config`."""
        return self._config  # type: ignore[no-any-return]

    @property
    def upstream(self) -> Upstream:
        """The API that the spec's `upstream` names. In an async handler, await each request."""
        if self._upstream is None:
            raise SetupError("ctx.upstream is for the tools of a spec that has an `upstream`")
        return self._upstream

    @property
    def db(self) -> Database:
        """This call's transaction. Plain handlers only; a `read` tool's refuses writes."""
        return self._work.database()

    @property
    def cancelled(self) -> bool:
        """Whether the call has timed out or been cancelled, so that a long loop can stop."""
        return self._work.abandoned

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Report progress, if the caller asked for it. The same in plain and async handlers."""
        if not (math.isfinite(done) and math.isfinite(total or 0)):
            raise ValueError("progress must be finite; leave total out if it is not known")
        if self._progress and not self.cancelled:
            self._progress(float(done), total and float(total), message and mask(str(message)))
