"""`make fuzz`: python -m tests.fuzz loader|importer|framing SECONDS.

Any exception but a diagnostic, a hang of 20 s, or 2 GiB of memory ends the run and saves the input.
"""

import asyncio
import contextlib
import json
import logging
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["toolcast", "yaml"]):
    from agentnet_contract.registry import CONTRACT
    from toolcast.emit.package import render_package
    from toolcast.importers.tool_list import import_spec
    from toolcast.pipeline import loaded
    from toolcast.runtime.dispatch import Dispatcher
    from toolcast.runtime.protocol.connection import Connection
    from toolcast.runtime.protocol.exchange import Client
    from toolcast.runtime.protocol.jsonrpc import Request, read_message
    from toolcast.runtime.protocol.methods import Server
    from toolcast.runtime.protocol.versions import BATCH_VERSION
    from toolcast.runtime.transports.pipes import Lines
    from toolcast.schema.values import dumps, loads
    from toolcast.spec import InputError, parse_spec, read_listing, spec_of_listing
    from toolcast.spec.files import decode
    from toolcast.spec.format import format_shape

from tests.support.processes import MODERN, ROOT, call, request

DISPATCHER = Dispatcher(CONTRACT, None)
SERVER = Server(DISPATCHER)
RUNNER = asyncio.Runner()


def loader(data):
    with contextlib.suppress(InputError), loaded(render_package(parse_spec(decode(data, "f")))):
        pass


def importer(data):
    with contextlib.suppress(InputError):
        listed = spec_of_listing(read_listing(decode(data, "f"), "f"), "f", "f")
        loader(import_spec(listed, skip_invalid=True).encode())


def framing(data):
    lines, middle = Lines(), len(data) // 2
    for line in [*lines.feed(data[:middle]), *lines.feed(data[middle:] + b"\n")]:
        message = read_message(line)
        if response := RUNNER.run(_answer(message)):
            answer = loads(response)
            assert not isinstance(message, Request) or answer["id"] == message.id
            for each in answer if isinstance(answer, list) else [answer]:
                assert each.get("error", {}).get("code") != -32603
                assert b'"INTERNAL_ERROR' not in dumps(each.get("result", {}).get("content"))


async def _answer(message):
    response = asyncio.get_running_loop().create_future()
    connection = Connection(SERVER, Client(DISPATCHER.local, BATCH_VERSION))
    connection.receive(message, lambda data, code: response.set_result(data))
    return await response


def seeds(target):
    if target == "loader":
        return [p.read_bytes() for p in ROOT.glob("tests/[gil]*/**/*.yaml")]
    if target == "importer":
        lists = ROOT.glob("tests/golden/**/tools.json")
        return [dumps([tool]) for path in lists for tool in loads(path.read_bytes())["tools"]]
    calls = [call(tool.name, tool.examples[0].arguments) for tool in CONTRACT.tools]
    others = [request(method, _meta=MODERN) for method in ("tools/list", "initialize", "ping")]
    return [dumps(message) for message in [*calls, *others, calls[:2]]]


def main(target, seconds):
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        corpus, dictionary = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, seed in enumerate(seeds(target)):
            (corpus / str(number)).write_bytes(seed)
        parts = format_shape().node["$defs"].values()
        words = {key for part in parts for key in part.get("properties", ())}
        words |= {"null", "true", "1e999", "[]", "{}", "<<: ", "&a ", "*a", "!!", r"\ud800", "#/"}
        dictionary.write_text("".join(f"{json.dumps(word)}\n" for word in sorted(words)))
        flags = [f"-max_total_time={seconds}", "-timeout=20", f"-dict={dictionary}", "-verbosity=0"]
        atheris.Setup([target, str(corpus), *flags, "-print_final_stats=1"], globals()[target])
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
