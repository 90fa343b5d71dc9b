"""A spec's text, as far as a package that imports."""

import contextlib

from tests.support.processes import ROOT
from toolcast.emit.package import render_package
from toolcast.pipeline import import_package
from toolcast.spec import InputError, parse_spec
from toolcast.spec.source.files import decode


def run(data):
    with (
        contextlib.suppress(InputError),
        import_package(render_package(parse_spec(decode(data, "f")))),
    ):
        pass


def seeds():
    return [path.read_bytes() for path in ROOT.glob("tests/[gil]*/**/*.yaml")]
