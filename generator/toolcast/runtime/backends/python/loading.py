"""Finding a server's handlers, and pairing them with its tools."""

import importlib
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from ...contract.server import Contract
from ...handlers.context import Context
from ...support.errors import SetupError
from ...support.log import log_traceback
from ...support.secrets import mask

# The optional members of a handlers object. The generator keeps tools from taking these names.
VERIFIER = "verify_bearer_token"
MIGRATIONS = "store_migrations"
AROUND_CALL = "around_call"


class Handler(NamedTuple):
    function: Callable[[Any, Context], Any]
    is_async: bool


def load_handlers(contract: Contract, config: Any = None) -> object:
    """Import and call the class or function that the spec names in `server.handlers`.

    The result may still have to be awaited or entered.
    """
    if not contract.handlers:
        needs_methods = any(tool.needs_method for tool in contract.callables)
        if (contract.all_upstreams or contract.callables) and not needs_methods:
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
    for tool in (each for each in contract.callables if each.needs_method):
        function = getattr(handlers, tool.method, None)
        if not callable(function) or getattr(function, "__isabstractmethod__", False):
            signature = f"def {tool.method}(self, args, ctx)"
            problems.append(f"{tool.label} has no handler: add `{signature}`")
            continue
        bound[tool.method] = handler = Handler(function, inspect.iscoroutinefunction(function))
        if handler.is_async and tool.is_transactional:
            problems.append(f"{tool.name} is transactional, so {tool.method} cannot be async")
    if problems:
        raise SetupError("\n".join(problems))
    return bound


def find_hook(handlers: object) -> Callable[..., Any] | None:
    hook: Callable[..., Any] | None = getattr(handlers, AROUND_CALL, None)
    if hook is not None and not inspect.iscoroutinefunction(inspect.unwrap(hook)):
        raise SetupError(f"write `async def {AROUND_CALL}(self, call, proceed)`")
    return hook
