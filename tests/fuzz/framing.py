"""The bytes that a server reads on stdio."""

from agentnet_contract.registry import CONTRACT
from tests.fuzz.serving import Served
from tests.support.processes import MODERN, call, request
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.runtime.transports.pipes import Lines
from toolcast.schema.values import dumps

_SERVED = Served(Dispatcher(CONTRACT, None))


def run(data):
    lines, middle = Lines(), len(data) // 2
    for line in [*lines.feed(data[:middle]), *lines.feed(data[middle:] + b"\n")]:
        _SERVED.answer(line)


def seeds():
    calls = [call(tool.name, tool.examples[0].arguments) for tool in CONTRACT.tools]
    others = [request(method, _meta=MODERN) for method in ("tools/list", "initialize", "ping")]
    return [dumps(message) for message in [*calls, *others, calls[:2]]]
