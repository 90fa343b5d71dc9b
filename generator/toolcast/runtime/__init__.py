"""All that generated code and handlers import. Nothing here loads the generator."""

from typing import TYPE_CHECKING

from .support.lazy import no_collection, on_first_use

with no_collection():
    from ..schema.validation import Checker, Input, Output, construct
    from ..schema.values import ABSENT, Absent, JsonObject, fingerprint
    from .contract.server import Configuration, Contract, Toolset
    from .contract.tool import Example, Idempotency, Pagination, RateLimit, Route, Sources, Tool
    from .handlers.context import AsyncContext, Context
    from .handlers.invocation import Caller
    from .handlers.page import Page, split_page
    from .handlers.reply import Reply
    from .server import asgi_app, serve
    from .sign_in.verifiers import Jwt
    from .store.database import Database
    from .support.errors import (
        ErrorInfo,
        ForbiddenError,
        InvalidArgumentError,
        NotFoundError,
        OutcomeUnknownError,
        ToolError,
        UnimplementedError,
        UpstreamError,
    )
    from .support.version import VERSION, require_runtime

if TYPE_CHECKING:
    from .contract.claims import Claim
    from .contract.jobs import Job
    from .contract.media import Part
    from .contract.mentions import Clause, Line
    from .contract.prompts import Prompt
    from .contract.questions import Confirm, Question
    from .contract.resources import Resource
    from .handlers.content import (
        Audio,
        Content,
        Contents,
        File,
        Image,
        Link,
        Message,
        Messages,
        Result,
    )
    from .handlers.hook import Proceed, ToolCall
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "contract.claims": "Claim",
            "contract.jobs": "Job",
            "contract.media": "Part",
            "contract.mentions": "Clause Line",
            "contract.prompts": "Prompt",
            "contract.questions": "Confirm Question",
            "contract.resources": "Resource",
            "handlers.content": "Audio Content Contents File Image Link Message Messages Result",
            "handlers.hook": "Proceed ToolCall",
        },
    )

__all__ = [
    "ABSENT",
    "VERSION",
    "Absent",
    "AsyncContext",
    "Audio",
    "Caller",
    "Checker",
    "Claim",
    "Clause",
    "Configuration",
    "Confirm",
    "Content",
    "Contents",
    "Context",
    "Contract",
    "Database",
    "ErrorInfo",
    "Example",
    "File",
    "ForbiddenError",
    "Idempotency",
    "Image",
    "Input",
    "InvalidArgumentError",
    "Job",
    "JsonObject",
    "Jwt",
    "Line",
    "Link",
    "Message",
    "Messages",
    "NotFoundError",
    "OutcomeUnknownError",
    "Output",
    "Page",
    "Pagination",
    "Part",
    "Proceed",
    "Prompt",
    "Question",
    "RateLimit",
    "Reply",
    "Resource",
    "Result",
    "Route",
    "Sources",
    "Tool",
    "ToolCall",
    "ToolError",
    "Toolset",
    "UnimplementedError",
    "UpstreamError",
    "asgi_app",
    "construct",
    "fingerprint",
    "require_runtime",
    "serve",
    "split_page",
]
