"""What the package's templates print. Every decision is made here."""

from dataclasses import dataclass, is_dataclass, replace
from typing import Any

from .. import runtime
from ..rules.vocabulary import summary
from ..runtime.contract import UNTRUSTED_FIELD, Settings, Traits
from ..runtime.handlers import MIGRATIONS, VERIFIER
from ..schema.defaults import defaults_may_clash, with_integers
from ..schema.shape import Shape
from ..spec import Spec, ToolSpec
from .annotations import SHADOWING, Annotations, Site, describe
from .names import claim, identifiers, pascal
from .python import CallCode, Code, changed_fields, literal, statement

_RESERVED_METHODS = {VERIFIER, MIGRATIONS, "models", "abstractmethod", "self"}
_EXPORTED = {name: getattr(runtime, name) for name in runtime.__all__}
_RUNTIME_ERRORS = {value.code: name for name, value in _EXPORTED.items() if hasattr(value, "code")}


@dataclass(frozen=True)
class Argument:
    name: str
    declaration: str
    doc: str
    source: str
    """The expression that takes it from the validated `values`."""


@dataclass(frozen=True)
class ToolView:
    spec: ToolSpec
    method: str
    constant: str
    summary: str
    args_class: str
    arguments: list[Argument]
    parameters: list[str]
    returns: list[str]
    input_check: CallCode
    output_check: CallCode | None
    entry: CallCode


@dataclass(frozen=True)
class ErrorView:
    name: str
    code: str
    doc: str
    runtime_class: str | None
    """The runtime's own class for this code. The package reuses it, so `except` works with both."""


class PackageView:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.types = Annotations()
        self._model_imports: set[str] = set()
        self._constants: set[str] = set()
        listed = [c for tool in spec.tools for c in tool.errors if c != "INVALID_CURSOR"]
        errors = [self._error(code) for code in dict.fromkeys([*spec.errors, *listed])]
        self.own_errors = [error for error in errors if not error.runtime_class]
        self.reused_errors = [error for error in errors if error.runtime_class]
        self._methods = identifiers((tool.key for tool in spec.tools), _RESERVED_METHODS, "tool")
        self.tools: list[ToolView] = []

    def add(self, tool: ToolSpec) -> None:
        method = self._methods[tool.key]
        constant, base = claim(method.rstrip("_").upper(), self._constants, "_"), pascal(method)
        output_check = None
        wiring = {
            "method": method,
            "input": Code(f"validators.{constant}_INPUT"),
            "parse": Code(f"validators.parse_{method}"),
        }
        if tool.output:
            places = [f"#{pointer}" for pointer in tool.output.closed]
            closed = {"closed": places} if places else {}
            output_check = CallCode("Output", [Code(f"schemas.{constant}_OUTPUT")], closed)
            wiring["output"] = Code(f"validators.{constant}_OUTPUT")
        args_class = self.types.claim(f"{base}Args")
        arguments, result = self._arguments(tool, base, constant), self._returns(tool, base)
        # A transaction stays on one thread, so its handler cannot be async.
        is_plain = tool.idempotency and tool.idempotency.transactional
        view = ToolView(
            spec=tool,
            method=method,
            constant=constant,
            summary=summary(tool),
            args_class=args_class,
            arguments=arguments,
            parameters=["self", f"args: models.{args_class}", "ctx: Context", "/"],
            returns=[result] if is_plain else [result, f"Awaitable[{result}]"],
            input_check=CallCode("Input", [Code(f"schemas.{constant}_INPUT")]),
            output_check=output_check,
            entry=CallCode("Tool", (), changed_fields(tool, Traits) | wiring),
        )
        self.tools.append(view)

    @property
    def may_be_async(self) -> bool:
        return any(len(tool.returns) > 1 for tool in self.tools)

    @property
    def has_closed_outputs(self) -> bool:
        return any(tool.output and tool.output.closed for tool in self.spec.tools)

    @property
    def contract(self) -> CallCode:
        tools = [Code(f"{tool.constant}_TOOL") for tool in self.tools]
        return CallCode("Contract", (), changed_fields(self.spec, Settings) | {"tools": tools})

    @property
    def imports(self) -> dict[str, list[str]]:
        """The names that each module takes from the runtime."""
        specs = self.spec.tools
        values = [value for tool in specs for value in changed_fields(tool, Traits).values()]
        values += [example for tool in specs for example in tool.examples]
        traits = {type(value).__name__ for value in values if is_dataclass(value)}
        wanted = {
            "models": self._model_imports | _if(self.own_errors, "ToolError"),
            "schemas": _if(specs, "JsonObject"),
            "validators": _if(specs, "Input", "JsonObject")
            | _if(any(tool.output for tool in specs), "Output")
            | _if(any(tool.arguments for tool in self.tools), "construct")
            | self._model_imports & {"ABSENT"},
            "registry": {"Contract", *traits}
            | _if(specs, "Tool")
            | _if(self.spec.errors, "ErrorInfo"),
            "interface": _if(specs, "Context")
            | _if(any(tool.paginate for tool in specs), "Page")
            | _if(any(not tool.output for tool in specs), "Content"),
        }
        return {
            module: sorted(
                names, key=lambda name: (not name.isupper(), name.islower(), name.lower())
            )
            for module, names in wanted.items()
        }

    def _error(self, code: str) -> ErrorView:
        name = self.types.claim(pascal(code).removesuffix("Error") + "Error")
        return ErrorView(name, code, self.spec.error(code).when, _RUNTIME_ERRORS.get(code))

    def _arguments(self, tool: ToolSpec, base: str, constant: str) -> list[Argument]:
        shape = tool.input.shape
        site = Site(tool.input, base, has_defaults=not defaults_may_clash(shape))
        declared = [name for name in shape.properties if not (tool.paginate and name == "cursor")]
        reserved = {*SHADOWING, "self"} | _if(not shape.is_closed, "extra")
        arguments = [
            self._argument(shape, name, attribute, replace(site, name=base + pascal(name)))
            for name, attribute in identifiers(declared, reserved, "field").items()
        ]
        if not shape.is_closed:
            self._model_imports.add("JsonObject")
            declaration = "extra: JsonObject = dataclasses.field(default_factory=dict)"
            doc = "The arguments that the schema allows without declaring them."
            arguments.append(Argument("extra", declaration, doc, f"{constant}_INPUT.extra(values)"))
        return arguments

    def _argument(self, parent: Shape, name: str, attribute: str, site: Site) -> Argument:
        shape, key = parent.properties[name], literal(name)
        default: Any = ...
        more: list[str] = []
        if name in parent.required or (site.has_defaults and name in parent.defaults):
            source = f"values[{key}]"
            if name in parent.defaults and not isinstance(parent.defaults[name], dict | list):
                default = with_integers([shape], parent.defaults[name])
        elif shape.types is None or "null" in shape.types:
            source, default, more = f"values.get({key}, ABSENT)", Code("ABSENT"), ["Absent"]
        else:
            source, default, more = f"values.get({key})", None, ["None"]
        annotation = self.types.of(shape, site, *more)
        if more == ["Absent"]:
            self._model_imports |= {"ABSENT"} | _if(annotation != "Any", "Absent")
        declaration = f"{attribute}: {annotation}"
        if default is not ...:
            declaration = statement(f"{declaration} = ", default, 4)
        return Argument(attribute, declaration, describe(shape), source)

    def _returns(self, tool: ToolSpec, base: str) -> str:
        if not tool.output:
            return "Content"
        added = _if(tool.paginate, "next_cursor") | _if(tool.untrusted, UNTRUSTED_FIELD)
        site = Site(tool.output, f"{base}Result", has_defaults=False)
        name = self.types.typed_object(tool.output.shape, site, without=added)
        if name.startswith("dict["):
            name = self.types.alias(site.name, Code(name))
        return f"Page[models.{name}]" if tool.paginate else f"models.{name}"


def _if(condition: object, *names: str) -> set[str]:
    return set(names) if condition else set()
