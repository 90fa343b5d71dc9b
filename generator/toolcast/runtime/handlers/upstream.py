"""The two types of `ctx.upstream`: one for plain handlers, and one for async ones."""

from collections.abc import Coroutine, Mapping
from typing import Any, Protocol, TypeVar

from ..store.database import Database
from .answer import Answer

A_co = TypeVar("A_co", covariant=True)


class RequestMethod(Protocol[A_co]):
    def __call__(
        self,
        path: str,
        /,
        *,
        query: Mapping[str, Any] = ...,
        headers: Mapping[str, Any] = ...,
        json: Any = ...,
        form: Mapping[str, Any] | None = ...,
        content: bytes | None = ...,
        errors: Mapping[int, str] = ...,
        **path_values: Any,
    ) -> A_co: ...


class Upstream(Protocol):
    """What `ctx.upstream` is: a client for the spec's API, which adds its URL and credentials.

        user = ctx.upstream.get("/users/{name}", name=args.name).json()

    `get`, `post`, `put`, `patch` and `delete` take the arguments of `request`, after `method`. In
    an async handler, await them. Each returns an Answer with a 2xx status, or raises an
    UpstreamError. If the handler does not catch that, it becomes the call's error.
    """

    get: RequestMethod[Answer]
    post: RequestMethod[Answer]
    put: RequestMethod[Answer]
    patch: RequestMethod[Answer]
    delete: RequestMethod[Answer]

    def request(self, method: str, path: str, /, **options: Any) -> Answer:
        """Send one request. It is never retried, and only a read follows redirects.

        - `path`: a path below the API's URL. Each `{name}` in it is filled from the keyword
          argument of that name, and encoded; `{+name}` keeps slashes. A GET or HEAD may instead
          take a whole URL that the API gave, if it has the same origin.
        - `query`, `headers`: added to those of the spec's `upstream`.
        - `json`, `form`, `content`: the body, as a JSON value, form fields or bytes. Give one.
        - `errors`: the error code to raise for an HTTP status, in place of the usual one.

        An entry of `query`, `headers` or `form` whose value is None or ABSENT is not sent.
        """


class AsyncUpstream(Protocol):
    """`Upstream` as an async handler sees it, so that mypy finds a request that is not awaited."""

    get: RequestMethod[Coroutine[Any, Any, Answer]]
    post: RequestMethod[Coroutine[Any, Any, Answer]]
    put: RequestMethod[Coroutine[Any, Any, Answer]]
    patch: RequestMethod[Coroutine[Any, Any, Answer]]
    delete: RequestMethod[Coroutine[Any, Any, Answer]]

    async def request(self, method: str, path: str, /, **options: Any) -> Answer: ...


class ApiOrDatabase(Upstream, Database, Protocol):
    """One of a plain handler's `ctx.upstreams`. It is whichever of the two the spec says."""


class Upstreams(Protocol[A_co]):
    """What `ctx.upstreams` is: a client for each upstream, as the attribute of its name."""

    def __getattr__(self, name: str) -> A_co: ...
