"""Finding a server's handlers, and pairing them with its tools."""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...contract.server import Contract
from ...contract.tool import Tool
from ...handlers.context import Context
from ...support.errors import SetupError, UnimplementedError
from ...support.log import log_traceback
from ...support.secrets import mask

# The optional members of a handlers object. The generator keeps tools from taking the first two
# names. A tool may be called `around_call`, and then there is no hook.
VERIFIER = "verify_bearer_token"
MIGRATIONS = "store_migrations"
AROUND_CALL = "around_call"


@dataclass(frozen=True)
class Handler:
    function: Callable[[Any, Context], Any]
    is_async: bool

    @classmethod
    def of(cls, function: Callable[[Any, Context], Any]) -> "Handler":
        return cls(function, inspect.iscoroutinefunction(function))


def load_handlers(contract: Contract, config: Any = None) -> object:
    """Import and call the class or function that the spec names in `server.handlers`.

    The result may still have to be awaited or entered; see `lifespan.py`.
    """
    if not contract.handlers:
        needs_methods = any(tool.needs_method for tool in contract.offers)
        if (contract.upstream or contract.offers) and not needs_methods:
            return object()  # the spec itself says how to answer every call
        raise SetupError("the spec has no server.handlers: name them there, or run with --mock")
    module, _, attribute = contract.handlers.partition(":")
    try:
        factory = getattr(importlib.import_module(module), attribute)
        if inspect.isabstract(factory):
            bind(contract, factory)  # raises a clearer error than Python's own TypeError
        if inspect.isgeneratorfunction(factory) or inspect.isasyncgenfunction(factory):
            decorator = "@contextlib.contextmanager or @contextlib.asynccontextmanager"
            raise SetupError(f"{contract.handlers} yields, so it needs {decorator}")
        return _call_factory(factory, config) if contract.config else factory()
    except Exception as error:
        raise cannot_load(contract, error) from None


def _call_factory(factory: Callable[..., object], config: Any) -> object:
    """Pass the settings as the factory's first named parameter, if it has one."""
    # A class that inherits its `__init__` from a Protocol shows `*args`, and takes nothing.
    for each in inspect.signature(factory).parameters.values():
        if each.kind is each.KEYWORD_ONLY:
            return factory(**{each.name: config})
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            return factory(config)
    return factory()


def cannot_load(contract: Contract, error: BaseException) -> SetupError:
    """The error that tells the operator why the handlers did not start."""
    if isinstance(error, SetupError):
        return error
    if not isinstance(error, ModuleNotFoundError | AttributeError):
        log_traceback(error)
    named = f" {contract.handlers}" if contract.handlers else ""
    return SetupError(mask(f"cannot load the handlers{named}: {error}"))


def bind(contract: Contract, handlers: object) -> dict[str, Handler]:
    """Each tool's handler, by the name of its method. Raises a SetupError if any is missing."""
    bound, problems = {}, []
    for tool in contract.offers:
        if tool.http:
            from ..http.proxy import Proxy

            bound[tool.method] = Handler(Proxy(tool, contract.budget(tool)), is_async=True)
            continue
        if not tool.needs_method:
            bound[tool.method] = mock(tool)
            continue
        function = getattr(handlers, tool.method, None)
        if not callable(function) or getattr(function, "__isabstractmethod__", False):
            problems.append(
                f"{tool.label} has no handler: add `def {tool.method}(self, args, ctx)`"
            )
            continue
        bound[tool.method] = handler = Handler.of(function)
        if handler.is_async and tool.is_transactional:
            problems.append(f"{tool.name} is transactional, so {tool.method} cannot be async")
    if problems:
        raise SetupError("\n".join(problems))
    return bound


def find_hook(contract: Contract, handlers: object) -> Callable[..., Any] | None:
    """The handlers' `around_call`, unless a tool's own method has that name."""
    hook: Callable[..., Any] | None = getattr(handlers, AROUND_CALL, None)
    if hook is None or any(tool.method == AROUND_CALL for tool in contract.tools):
        return None
    if not inspect.iscoroutinefunction(inspect.unwrap(hook)):
        raise SetupError(f"write `async def {AROUND_CALL}(self, call, proceed)`")
    return hook


def mock(tool: Tool) -> Handler:
    """A handler that answers from the spec: with a file, messages or the first example result."""
    fixed = tool.fixed_handler
    example = next((e for e in tool.examples if e.result is not None or e.content), None)

    async def answer(args: Any, ctx: Context) -> Any:
        if fixed:
            return fixed(args)
        if example is None:
            message = f"This is a mock server, and the {tool.kind} has no example result."
            raise UnimplementedError(message)
        if not example.content:
            return example.result
        from ...handlers.content import Result
        from ..mock import from_example

        pieces = from_example(tool.content, example.content)
        if tool.output:
            return Result(example.result, *pieces)
        return pieces[0] if tool.kind == "resource" else pieces

    return Handler.of(answer)
