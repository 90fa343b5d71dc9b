"""Commands, flags, variables, spec keys, report keys and IDs, as one fact a line.

A later release may add facts, and may lose none. names.py does the same for Python.
"""

import contextlib
import enum
import importlib
import io
import json
import re
import tempfile
import typing
from pathlib import Path

import typer

from tests.released.manual import shows
from tests.support.specs import contract_of, spec_of
from toolcast.cli import app as toolcast_app
from toolcast.rules import RULES
from toolcast.runtime import serve
from toolcast.runtime.support.errors import BUILT_IN

SERVERS = ("agentnet", "marketnow")
SPECS = Path(__file__).with_name("v0_1") / "specs"


def facts():
    return sorted({*flags(), *variables(), *spec_keys(), *reports(), *identifiers()})


def is_shown(fact):
    """False for a flag that only `--help` has. A release does not promise those."""
    return not fact.startswith("flag") or shows(re.findall(r"--[a-z0-9-]+", fact))


def flags():
    apps = {name: importlib.import_module(f"{name}.cli").app for name in SERVERS}
    for name, app in {"toolcast": toolcast_app, **apps}.items():
        yield from _command(name, typer.main.get_command(app))
    # A server lists some flags only if its spec has a use for them.
    tool = {"effect": "write", "confirm": "Sure?", "toolset": "some"}
    contract = contract_of(spec_of({"act": tool}, toolsets={"some": {"description": "Some."}}))
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        serve(contract, ["--help"])
    for word in re.findall(r"--[a-z][a-z-]+(?=[ \]])|\$[A-Z_]+", shown.getvalue()):
        yield f"flag server {word}"


def _command(name, command):
    yield f"command {name} needs {sum(each.required for each in command.params)} values"
    for position, _ in enumerate(p for p in command.params if p.param_type_name == "argument"):
        yield f"command {name} takes a value at {position}"
    for each in (p for p in command.params if p.param_type_name == "option"):
        yield from (f"flag {name} {flag}" for flag in each.opts)
        hint = typing.get_type_hints(command.callback).get(each.name)
        for kind in (hint, *typing.get_args(hint)):
            is_literal = typing.get_origin(kind) is typing.Literal
            if is_literal or isinstance(kind, enum.EnumType):
                choices = typing.get_args(kind) if is_literal else kind
                yield from (f"flag {name} {each.opts[0]} {choice}" for choice in choices)
        yield from [f"flag {name} ${each.envvar}"] if each.envvar else []
    for word, below in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", below)


def variables():
    """Those that have no flag, and so are in no `--help`."""
    for file in Path(importlib.import_module("marketnow").__file__).parent.rglob("*.py"):
        found = re.findall(r'environ\.get\("(MARKETNOW_[A-Z_]+)"', file.read_text("utf-8"))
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
        # These are the IDs that a spec may name under `accept`.
        failing = (c for c in report.get("changes", ()) if c["severity"] != "notice")
        yield from (f"change {c['id']} is {c['severity']}" for c in failing)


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
