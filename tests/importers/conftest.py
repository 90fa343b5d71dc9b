import json
from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

from tests.support.api import Api
from tests.support.specs import contract_of
from toolcast.cli import app
from toolcast.spec import InputError, load_spec
from toolcast.testing import Client


class Project:
    """A folder with a document, and the spec that is imported from it."""

    def __init__(self, folder, api, stack):
        self.document, self.out = folder / "api" / "openapi.json", folder / "tools.yaml"
        self.lock = folder / "tools.openapi.lock"
        self.document.parent.mkdir()
        self._api, self._stack = api, stack

    def run(self, document, *flags):
        """The exit status. The command runs in this process, since there are many cases."""
        if document is not None:
            text = document if isinstance(document, str) else json.dumps(document)
            self.document.write_text(text, "utf-8")
        arguments = ["import", str(self.document), "--out", str(self.out), *flags]
        try:
            done = CliRunner().invoke(app, arguments, obj=[], catch_exceptions=False)
        except InputError as error:
            self.said = str(error)
            return 2
        self.said = done.output
        return done.exit_code

    def imports(self, document, *flags):
        assert self.run(document, *flags) == 0, self.said
        return self

    @property
    def spec(self):
        return load_spec(self.out)

    @property
    def value(self):
        return self.spec.document.root.value

    @property
    def text(self):
        return self.out.read_bytes().decode()

    def edit(self, *pairs):
        text = self.text
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in text, text
            text = text.replace(old, new, 1)
        self.out.write_bytes(text.encode())

    def client(self, **config):
        config = {"url": self._api.url} | config
        return self._stack.enter_context(Client(contract_of(self.spec), config=config))


@pytest.fixture
def api():
    with Api() as started:
        yield started


@pytest.fixture
def project(tmp_path, api):
    with ExitStack() as stack:
        yield Project(tmp_path, api, stack)
