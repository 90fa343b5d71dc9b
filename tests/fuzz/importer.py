"""A saved tool list, imported as a spec."""

import contextlib

from tests.fuzz import loader
from tests.support.processes import ROOT
from toolcast.importers.tool_list import import_spec
from toolcast.schema.values import dumps, loads
from toolcast.spec import InputError, spec_of_listing
from toolcast.spec.lists.tools import read_lists
from toolcast.spec.source.files import decode


def run(data):
    with contextlib.suppress(InputError):
        listed = spec_of_listing(read_lists(decode(data, "f"), "f")["tools"], "f", "f")
        loader.run(import_spec(listed, skip_invalid=True).encode())


def seeds():
    lists = ROOT.glob("tests/golden/**/tools.json")
    return [dumps([tool]) for path in lists for tool in loads(path.read_bytes())["tools"]]
