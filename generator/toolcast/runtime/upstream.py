"""What generated code and handlers import, if their spec has an `upstream`."""

from typing import TYPE_CHECKING

from .backends.http.api import Api
from .backends.http.operation import Http, Paging, Poll
from .handlers.answer import Answer
from .handlers.upstream import AsyncUpstream, Upstream
from .support.lazy import on_first_use

if TYPE_CHECKING:
    from .backends.http.ways import CallerHeader, Login, OAuth
else:
    __getattr__ = on_first_use(__package__, {"backends.http.ways": "CallerHeader Login OAuth"})

__all__ = [
    "Answer",
    "Api",
    "AsyncUpstream",
    "CallerHeader",
    "Http",
    "Login",
    "OAuth",
    "Paging",
    "Poll",
    "Upstream",
]
