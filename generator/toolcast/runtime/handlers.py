"""Finding a server's handlers, and pairing them with its tools."""

import importlib
import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .context import Context
from .contract import Contract, Tool
from .errors import SetupError, UnimplementedError

# Optional members of a handlers object. No tool's method is given either name.
VERIFIER = "verify_bearer_token"
MIGRATIONS = "store_migrations"


@dataclass(frozen=True)
class Handler:
    function: Callable[[Any, Context], Any]
    is_async: bool

    @classmethod
    def of(cls, function: Callable[[Any, Context], Any]) -> "Handler":
        return cls(function, inspect.iscoroutinefunction(function))


def load_handlers(contract: Contract) -> object:
    if not contract.handlers:
        raise SetupError("the spec has no server.handlers: name them there, or run with --mock")
    module, _, attribute = contract.handlers.partition(":")
    try:
        factory = getattr(importlib.import_module(module), attribute)
        if inspect.isabstract(factory):
            bind(contract, factory)  # names what is missing, better than TypeError does
        return factory()
    except SetupError:
        raise
    except Exception as error:
        if not isinstance(error, ModuleNotFoundError | AttributeError):
            traceback.print_exc()
        raise SetupError(f"cannot load the handlers {contract.handlers}: {error}") from error


def bind(contract: Contract, handlers: object) -> dict[str, Handler]:
    """Each tool's handler, by the tool's published name."""
    bound, problems = {}, []
    for tool in contract.tools:
        function = getattr(handlers, tool.method, None)
        if not callable(function) or getattr(function, "__isabstractmethod__", False):
            problems.append(f"{tool.name} has no handler: add `def {tool.method}(self, args, ctx)`")
            continue
        bound[tool.name] = handler = Handler.of(function)
        if handler.is_async and tool.idempotency and tool.idempotency.transactional:
            problems.append(f"{tool.name} is transactional, so {tool.method} cannot be async")
    if problems:
        raise SetupError("\n".join(problems))
    return bound


def mock(tool: Tool) -> Handler:
    """A handler that answers with the tool's first example result."""
    result = next((example.result for example in tool.examples if example.result is not None), None)

    async def answer(args: Any, ctx: Context) -> Any:
        if result is None:
            raise UnimplementedError("This is a mock server, and the tool has no example result.")
        return result

    return Handler.of(answer)
