"""All that generated code and handlers import. Nothing here loads the generator."""

from ..schema.validation import Checker, Input, Output, construct
from ..schema.values import ABSENT, Absent, JsonObject, fingerprint
from .auth import Jwt
from .content import Content
from .context import Caller, Context
from .contract import (
    Configuration,
    Contract,
    Example,
    Idempotency,
    Pagination,
    RateLimit,
    Route,
    Tool,
)
from .database import Database
from .errors import (
    ErrorInfo,
    ForbiddenError,
    InvalidArgumentError,
    NotFoundError,
    OutcomeUnknownError,
    ToolError,
    UnimplementedError,
    UpstreamError,
)
from .paging import Page, split_page
from .server import asgi_app, serve
from .version import VERSION, require_runtime

__all__ = [
    "ABSENT",
    "VERSION",
    "Absent",
    "Caller",
    "Checker",
    "Configuration",
    "Content",
    "Context",
    "Contract",
    "Database",
    "ErrorInfo",
    "Example",
    "ForbiddenError",
    "Idempotency",
    "Input",
    "InvalidArgumentError",
    "JsonObject",
    "Jwt",
    "NotFoundError",
    "OutcomeUnknownError",
    "Output",
    "Page",
    "Pagination",
    "RateLimit",
    "Route",
    "Tool",
    "ToolError",
    "UnimplementedError",
    "UpstreamError",
    "asgi_app",
    "construct",
    "fingerprint",
    "require_runtime",
    "serve",
    "split_page",
]
