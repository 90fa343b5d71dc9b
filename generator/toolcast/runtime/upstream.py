"""The HTTP API behind a server. Only a package whose spec has an `upstream` imports this."""

from .backends.http.api import Api
from .backends.http.client import AsyncUpstream, Upstream
from .backends.http.operation import Http, Paging
from .handlers.answer import Answer

__all__ = ["Answer", "Api", "AsyncUpstream", "Http", "Paging", "Upstream"]
