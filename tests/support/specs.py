"""Small specs, and servers built from them in memory."""

import asyncio
import json
import time

import yaml

from toolcast.emit.package import render_package
from toolcast.emit.tree import Tree, write_trees
from toolcast.pipeline import build, import_package
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.spec import parse_spec

SERVER = {"name": "demo", "version": "1", "contract": "report"}


def spec_of(tools, **more):
    document = {"format": 1, **more, "server": SERVER | more.get("server", {}), "tools": tools}
    return parse_spec(json.dumps(document, ensure_ascii=False))


def from_yaml(text):
    """Plain data from YAML, with dates left as text."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def generate(spec, out):
    write_trees([Tree(out / spec.package, build(spec).files)])
    return out / spec.package


def contract_of(spec):
    with import_package(render_package(spec)) as contract:
        return contract


def dispatch(contract, handlers, name, arguments):
    dispatcher = Dispatcher(contract, handlers)
    return asyncio.run(dispatcher.call(name, arguments, dispatcher.local))


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return found
