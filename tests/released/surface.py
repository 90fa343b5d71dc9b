"""What is public, as one fact a line. A later release may add facts, and may lose none."""

import contextlib
import dataclasses
import enum
import importlib
import inspect
import io
import json
import re
import tempfile
import typing
from pathlib import Path

import typer

from toolcast.cli import app as toolcast_app
from toolcast.rules import RULES
from toolcast.runtime import Contract, serve
from toolcast.runtime.errors import BUILT_IN

MODULES = ("toolcast.runtime", "toolcast.runtime.store", "toolcast.testing", "marketnow.atc")
SERVERS = ("agentnet", "marketnow")
SPECS = Path(__file__).with_name("v0_1") / "specs"
_PROTOCOL_METHODS = ("__init__", "__enter__", "__exit__", "__bool__")


def facts():
    return sorted({*names(), *flags(), *variables(), *spec_keys(), *reports(), *identifiers()})


def names():
    for module in map(importlib.import_module, MODULES):
        own = (n for n, v in vars(module).items() if inspect.getmodule(v) is module)
        for name in getattr(module, "__all__", None) or filter(_is_public, own):
            yield from _described(f"{module.__name__}.{name}", getattr(module, name))


def _is_public(name):
    return not name.startswith("_") or name in _PROTOCOL_METHODS


def _described(name, value):
    yield f"name {name}"
    if inspect.isfunction(value):
        yield from signature_facts(name, value)
    elif inspect.isclass(value) and _is_ours(value):
        yield from (f"name {name} is a {base.__name__}" for base in _public_bases(value))
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        yield from (f"name {name}.{field.name}" for field in fields if _is_public(field.name))
        for owner in filter(_is_ours, value.__mro__):
            source = inspect.getsource(owner)
            for attribute in re.findall(r"self\.([a-z]\w*)(?:: [^=\n]+)? = ", source):
                yield f"name {name}.{attribute}"
            for member in filter(_is_public, vars(owner)):
                yield from _described(f"{name}.{member}", inspect.getattr_static(value, member))


def _is_ours(cls):
    return cls.__module__.startswith(("toolcast", "marketnow"))


def _public_bases(cls):
    exported = importlib.import_module("toolcast.runtime").__all__
    bases = cls.__mro__[1:-1]
    return [base for base in bases if base.__module__ == "builtins" or base.__name__ in exported]


def signature_facts(name, function):
    """Written so that a new optional parameter only adds facts, and any other change loses one."""
    parameters = list(inspect.signature(function).parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"call {name} needs {sum(p.default is p.empty for p in named)} arguments"
    for position, each in enumerate(parameters):
        if each not in named:
            yield f"call {name} takes any {each.kind.description} arguments"
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"call {name} takes {each.name} at {position}"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            yield f"call {name} takes {each.name}="
        if each.default is not each.empty:
            shown = "a function" if callable(each.default) else repr(each.default)
            yield f"call {name} defaults {each.name} to {shown}"


def flags():
    apps = {name: importlib.import_module(f"{name}.cli").app for name in SERVERS}
    for name, app in {"toolcast": toolcast_app, **apps}.items():
        yield from _command(name, typer.main.get_command(app))
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        serve(Contract(name="any", version="1", tools=[]), ["--help"])
    for word in re.findall(r"--[a-z][a-z-]+(?=[ \]])|\$[A-Z_]+", shown.getvalue()):
        yield f"flag server {word}"


def _command(name, command):
    yield f"flag {name} needs {sum(each.required for each in command.params)} values"
    for position, each in enumerate(p for p in command.params if p.param_type_name == "argument"):
        yield f"flag {name} takes {each.name} at {position}"
    for each in (p for p in command.params if p.param_type_name == "option"):
        yield from (f"flag {name} {flag}" for flag in each.opts)
        hint = typing.get_type_hints(command.callback).get(each.name)
        for kind in (hint, *typing.get_args(hint)):
            if isinstance(kind, enum.EnumType):
                yield from (f"flag {name} {each.opts[0]} {choice}" for choice in kind)
        yield from [f"flag {name} ${each.envvar}"] if each.envvar else []
    for word, below in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", below)


def variables():
    for package in ("toolcast", *SERVERS):
        for file in Path(importlib.import_module(package).__file__).parent.rglob("*.py"):
            found = re.findall(r'environ\.get\("([A-Z_]+)"', file.read_text("utf-8"))
            yield from (f"variable {name}" for name in found)


def _printed(*arguments, command=()):
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        toolcast_app(list(map(str, arguments)), obj=command)
    return json.loads(shown.getvalue())


def spec_keys():
    schema = _printed("schema")
    for part, node in {"spec": schema, **schema["$defs"]}.items():
        for key, member in node.get("properties", {}).items():
            yield f"spec {part}.{key}"
            about = member if isinstance(member, dict) else {}
            yield from (f"spec {part}.{key}: {choice}" for choice in about.get("enum", ()))
            if "default" in about:
                yield f"spec {part}.{key} defaults to {about['default']}"


def reports():
    as_json = ("--format", "json")
    with tempfile.TemporaryDirectory() as folder:
        lists = [Path(folder, f"{number}.json") for number in (1, 2)]
        for number, file in enumerate(lists):
            file.write_text(json.dumps([{"name": "bad", "description": number}]))
        printed = [
            ("lint", _printed("lint", SPECS / "before.yaml", "--strict", "openai", *as_json)),
            ("audit", _printed("audit", SPECS / "before.yaml", *as_json)),
            ("audit", _printed("audit", lists[0], *as_json)),
            ("diff", _printed("diff", SPECS / "before.yaml", SPECS / "after.yaml", *as_json)),
            ("diff", _printed("diff", *lists, *as_json)),
        ]
    for command, report in printed:
        yield from (f"report {command}{path}" for path in _keys(report))
        yield from (f"change {c['id']} is {c['severity']}" for c in report.get("changes", ()))


def _keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith("witness"):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _keys(item, f"{path}.{key}")


def identifiers():
    yield from (f"rule {rule.id} of {rule.criterion}" for rule in RULES.values())
    for code, info in BUILT_IN.items():
        yield f"error {code} has status {info.status} and retryable {info.retryable}"
    for server in SERVERS:
        for tool in importlib.import_module(f"{server}_contract.registry").CONTRACT.tools:
            yield f"tool {tool.name}"
            if tool.rest:
                yield f"tool {tool.name} at {tool.rest.method} {tool.rest.path}"
