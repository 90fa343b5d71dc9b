"""What generated code and handlers import, if their spec has an `upstream`."""

from .backends.http.api import Api
from .backends.http.operation import Http, Paging
from .handlers.answer import Answer
from .handlers.upstream import AsyncUpstream, Upstream

__all__ = ["Answer", "Api", "AsyncUpstream", "Http", "Paging", "Upstream"]
