"""What the package's templates print. Every decision is made here."""

import base64
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any

from .. import runtime
from ..rules.vocabulary import stated_purpose
from ..runtime.contract.claims import Claim
from ..runtime.contract.media import any_content
from ..runtime.contract.names import INVALID_FIELD, UNTRUSTED_FIELD
from ..runtime.contract.prompts import DeclaredPrompt
from ..runtime.contract.resources import DeclaredResource
from ..runtime.contract.server import ServerInfo
from ..runtime.contract.tool import DeclaredTool
from ..schema.defaults import defaults_may_clash, with_integers
from ..schema.shape import Shape
from ..schema.values import without, without_empty, without_nulls
from ..spec import ResourceSpec, SchemaSpec, Spec, ToolSpec
from ..spec.backends import BACKENDS
from ..spec.model import ConfigSpec
from ..spec.words import claim
from .annotations import SHADOWING, Annotations, Site, description_of
from .mentions import Mentions
from .names import identifiers, method_names, pascal
from .python import CallCode, Code, changed_fields, class_names, literal, statement

_EXPORTED = {name: getattr(runtime, name) for name in runtime.__all__}
_RUNTIME_ERRORS = {value.code: name for name, value in _EXPORTED.items() if hasattr(value, "code")}
_PENDING = "Claim.PENDING"
_DECLARED = {"tool": DeclaredTool, "resource": DeclaredResource, "prompt": DeclaredPrompt}


@dataclass(frozen=True)
class Argument:
    field: str
    name: str
    declaration: str
    doc: str
    source: str
    """The expression that takes it from the validated `values`."""


@dataclass(frozen=True)
class Parsed:
    """A frozen dataclass, and the function that makes it from raw values."""

    name: str
    doc: str
    arguments: list[Argument]
    function: str
    check: str
    """The name of the `Input` that validates the values."""
    key: str | None = None
    """The question's key, where this is an answer."""

    @property
    def reads_values(self) -> bool:
        return any(each.source != _PENDING for each in self.arguments)


@dataclass(frozen=True)
class ToolView:
    spec: ToolSpec
    method: str
    constant: str
    entry_name: str
    summary: str
    parameters: list[str]
    returns: list[str]
    method_type: str | None
    """The method's type, if a plain and an async one get different kinds of `ctx`."""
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
        given = [side for tool in spec.callables for side in (tool.input, *tool.forms.values())]
        given += [spec.config.fields] if spec.config else []
        self.types = Annotations([name for side in given for name in side.type_names.values()])
        self._model_imports: set[str] = set()
        self._constants: set[str] = set()
        self._entries: set[str] = set()
        self.classes: list[Parsed] = []
        self.config = self._config(spec.config) if spec.config else None
        handled = [tool for tool in spec.callables if tool.needs_method]
        listed = [code for tool in handled for code in tool.errors if code != "INVALID_CURSOR"]
        errors = [self._error(code) for code in dict.fromkeys([*spec.errors, *listed])]
        self.own_errors = [error for error in errors if not error.runtime_class]
        self.reused_errors = [error for error in errors if error.runtime_class]
        self._methods = method_names(spec)
        self._mentions = Mentions(spec)
        self.tools: list[ToolView] = []
        self.forms: dict[str, SchemaSpec] = {}
        """The schema of each question's answer, by the name of its constant."""
        self.files: dict[str, str | CallCode] = {}
        self._interface_imports: set[str] = set()

    def add(self, tool: ToolSpec) -> None:
        method = self._methods[tool.at]
        constant, base = claim(method.rstrip("_").upper(), self._constants, "_"), pascal(method)
        output_check = None
        wiring: dict[str, Any] = {
            "method": method,
            "input": Code(f"validators.{constant}_INPUT"),
            "parse": Code(f"validators.parse_{method}"),
        }
        if tool.output:
            closed = without_empty({"closed": [f"#{pointer}" for pointer in tool.output.closed]})
            output_check = CallCode("Output", [Code(f"schemas.{constant}_OUTPUT")], closed)
            wiring["output"] = Code(f"validators.{constant}_OUTPUT")
        if isinstance(tool, ResourceSpec) and tool.data is not None:
            self.files[constant] = _file(tool.data)
            wiring["data"] = Code(f"files.{constant}")
        parameters, returns = (
            self._handler(tool, wiring, base, constant) if tool.needs_method else ([], [])
        )
        method_type = None
        if self.spec.has_api and tool.needs_method and not tool.is_transactional:
            self._interface_imports.add("AsyncContext")
            arguments = parameters[1].removeprefix("args: ")
            method_type = f"Method[{arguments}, {' | '.join(returns[:-1])}]"
        wiring |= self._questions(tool, base, constant) | self._mentions.add(tool)
        entry_name = f"{constant}_TOOL" if tool.kind == "tool" else constant
        traits = changed_fields(tool, _DECLARED[tool.kind])
        if tool.action and tool.content == any_content():
            traits["content"] = CallCode("any_content")
        view = ToolView(
            spec=tool,
            method=method,
            constant=constant,
            entry_name=claim(entry_name, self._entries, "_"),
            summary=stated_purpose(tool),
            parameters=parameters,
            returns=returns,
            method_type=method_type,
            output_check=output_check,
            entry=CallCode(tool.kind.title(), (), traits | wiring),
        )
        self.tools.append(view)

    @property
    def handled(self) -> list[ToolView]:
        """The tools that have a method. The others need no types either."""
        return [tool for tool in self.tools if tool.spec.needs_method]

    @property
    def abstract_types(self) -> list[str]:
        """What the interface takes from `collections.abc`."""
        used = {each.partition("[")[0] for tool in self.tools for each in tool.returns}
        either = _if(self.has_either_form, "Callable")
        return sorted(used & {"Awaitable", "Sequence"} | either)

    @property
    def has_either_form(self) -> bool:
        """Whether the interface declares a method as plain or async, each with its own `ctx`."""
        return any(tool.method_type for tool in self.tools)

    @property
    def has_closed_outputs(self) -> bool:
        return any(tool.output and tool.output.closed for tool in self.spec.callables)

    @property
    def has_binary_files(self) -> bool:
        return any(isinstance(data, CallCode) for data in self.files.values())

    def check_of(self, schema: str) -> CallCode:
        return CallCode("Input", [Code(f"schemas.{schema}")])

    @property
    def contract(self) -> CallCode:
        lists: dict[str, list[Code]] = {"tools": []}
        for tool in self.tools:
            lists.setdefault(str(tool.spec.at[0]), []).append(Code(tool.entry_name))
        members = without(changed_fields(self.spec, ServerInfo), "mentions")
        members |= without_nulls({"config": self.config})
        return CallCode("Contract", (), members | lists | self._mentions.lines)

    @property
    def imports(self) -> dict[str, list[str]]:
        """The names that each module takes from `toolcast.runtime`."""
        specs = self.spec.callables
        wanted = {
            "models": self._model_imports | _if(self.own_errors, "ToolError"),
            "schemas": _if(specs or self.config, "JsonObject"),
            "validators": _if(specs or self.config, "Input", "JsonObject")
            | _if(any(tool.output for tool in specs), "Output")
            | _if(any(each.arguments for each in self.classes), "construct")
            | _if(any(tool.claims and tool.needs_method for tool in specs), "Claim")
            | self._model_imports & {"ABSENT"},
            "registry": self._in_registry & _EXPORTED.keys(),
            "interface": self._interface_imports,
        }
        return {
            module: sorted(
                names, key=lambda name: (not name.isupper(), name.islower(), name.lower())
            )
            for module, names in wanted.items()
        }

    @property
    def backend_imports(self) -> dict[str, list[str]]:
        """The names that the registry takes from the modules of its back ends."""
        wanted = sorted(self._in_registry - _EXPORTED.keys())
        modules = sorted(each.runtime_module for each in BACKENDS if each.runtime_module)
        found = {each: [n for n in wanted if hasattr(import_module(each), n)] for each in modules}
        return {module: names for module, names in found.items() if names}

    @cached_property
    def _in_registry(self) -> set[str]:
        return set(class_names([self.contract, *(tool.entry for tool in self.tools)]))

    def _error(self, code: str) -> ErrorView:
        name = self.types.claim(pascal(code).removesuffix("Error") + "Error")
        return ErrorView(name, code, self.spec.error(code).when, _RUNTIME_ERRORS.get(code))

    def _config(self, config: ConfigSpec) -> CallCode:
        name = self.types.claim("Config")
        arguments = self._arguments(config.fields, name, "CONFIG", secrets=config.secrets)
        doc = "The server's settings."
        self.classes.append(Parsed(name, doc, arguments, "load_config", "CONFIG"))
        members = {"input": Code("validators.CONFIG"), "parse": Code("validators.load_config")}
        listed = {"secrets": config.secrets, "unmarked_secrets": config.unmarked_secrets}
        secrets = {member: names for member, names in listed.items() if names}
        return CallCode("Configuration", (), members | {"variables": config.variables} | secrets)

    def _questions(self, tool: ToolSpec, base: str, constant: str) -> dict[str, Any]:
        """The members of a tool's entry that lead to the schemas and types of its answers."""
        ask, answers = {}, {}
        for key, form in tool.forms.items():
            check = claim(f"{constant}_{key.upper()}_ANSWER", self._constants, "_")
            name = self.types.claim(f"{base}{pascal(key)}Answer")
            arguments = self._arguments(form, name.removesuffix("Answer"), check)
            doc = f"The user's answer to {key}. Pass this class to `ctx.ask`."
            self.classes.append(Parsed(name, doc, arguments, f"parse_{check.lower()}", check, key))
            self.forms[check] = form
            self.types.imports.add("ClassVar")
            message, schema = tool.ask[key].message, Code(f"validators.{check}.schema")
            ask[key] = CallCode("Question", (), {"message": message, "schema": schema})
            answers[key] = Code(f"validators.parse_{check.lower()}")
        return {"ask": ask, "answers": answers} if ask else {}

    def _handler(
        self, tool: ToolSpec, wiring: dict[str, Any], base: str, constant: str
    ) -> tuple[list[str], list[str]]:
        """The parameters of a tool's method, and the union that it returns."""
        name, check = self.types.claim(f"{base}Args"), f"{constant}_INPUT"
        arguments = [
            replace(each, source=_PENDING) if each.field in tool.claims else each
            for each in self._arguments(
                tool.whole_input, base, check, without=_if(tool.paginate, "cursor")
            )
        ]
        wiring |= without_empty({"claims": _with_attributes(tool, arguments)})
        doc = f"The arguments of {tool.name}."
        self.classes.append(Parsed(name, doc, arguments, f"parse_{wiring['method']}", check))
        context = "Context[models.Config]" if self.config else "Context"
        results = self._returns(tool, base)
        names = re.findall(r"(?<![.\w])\w+", " ".join(results))
        self._interface_imports |= {"Context"} | _EXPORTED.keys() & names
        # A transaction stays on one thread, so its handler cannot be async.
        if not tool.is_transactional:
            results.append(f"Awaitable[{' | '.join(results)}]")
        return ["self", f"args: models.{name}", f"ctx: {context}", "/"], results

    def _arguments(
        self,
        side: SchemaSpec,
        base: str,
        check: str,
        *,
        without: Collection[str] = (),
        secrets: Collection[str] = (),
    ) -> list[Argument]:
        shape = side.shape
        site = Site(side, base, has_defaults=not defaults_may_clash(shape))
        wanted = {n: side.attributes.get(n, n) for n in shape.properties if n not in without}
        reserved = {*SHADOWING, "self"} | _if(not shape.is_closed, "extra")
        attributes = identifiers(wanted.values(), reserved, "field")
        arguments = [
            self._argument(shape, n, attributes[a], site._replace(name=base + pascal(a)), secrets)
            for n, a in wanted.items()
        ]
        if not shape.is_closed:
            self._model_imports.add("JsonObject")
            declaration = "extra: JsonObject = dataclasses.field(default_factory=dict)"
            doc = "The arguments that the schema allows without declaring them."
            arguments.append(Argument("", "extra", declaration, doc, f"{check}.extra(values)"))
        return arguments

    def _argument(
        self, parent: Shape, name: str, attribute: str, site: Site, secrets: Collection[str]
    ) -> Argument:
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
        if name in secrets:
            given = {} if default is ... else {"default": default}
            default = CallCode("dataclasses.field", (), given | {"repr": False})
        if default is not ...:
            declaration = statement(f"{declaration} = ", default, 4)
        return Argument(name, attribute, declaration, description_of(shape), source)

    def _returns(self, tool: ToolSpec, base: str) -> list[str]:
        if tool.kind != "tool" and not tool.output:
            return ["Contents" if tool.kind == "resource" else "Messages"]
        if not (tool.output or tool.content):
            return ["Content"]
        if not tool.output:
            pieces = ["str" if kind == "text" else kind.title() for kind in tool.content]
            return [*pieces, f"Sequence[{' | '.join(pieces)}]"]
        drops = self.spec.drop_undeclared_output
        added = _if(tool.paginate, "next_cursor") | _if(tool.untrusted, UNTRUSTED_FIELD)
        added |= _if((drops or tool.project) and not tool.output.is_raw, INVALID_FIELD)
        site = Site(tool.output, f"{base}Result", has_defaults=False, takes_decimals=True)
        if tool.has_bare_result:
            union = self.types.of(tool.output.shape, site._replace(name=f"{site.name}Value"))
            return [f"models.{self.types.alias(site.name, Code(union))}"]
        classes = [
            self.types.alias(site.name, Code(name)) if "[" in name else name
            for name in self.types.typed_objects(tool.output.shape, site, without=added)
        ]
        names = [*(f"models.{name}" for name in classes), *_if(drops, "JsonObject")]
        if tool.content and tool.kind == "tool":
            return [*names, *(f"Result[{each}]" for each in names)]
        return [f"Page[{each}]" for each in names] if tool.paginate else names


def _with_attributes(tool: ToolSpec, arguments: list[Argument]) -> dict[str, Claim]:
    names = {each.field: each.name for each in arguments}
    return {field: replace(claim, attribute=names[field]) for field, claim in tool.claims.items()}


def _file(data: str | bytes) -> str | CallCode:
    if isinstance(data, str):
        return data
    return CallCode("base64.b64decode", [base64.b64encode(data).decode()])


def _if(condition: object, *names: str) -> set[str]:
    return set(names) if condition else set()
