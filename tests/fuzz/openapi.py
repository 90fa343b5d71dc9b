"""Two versions of an OpenAPI document: `import` of the first, then `--check` and `--update`."""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import typer

from tests.importers.documents import parsed
from tests.support.specs import contract_of
from toolcast.cli import app
from toolcast.spec import InputError, load_spec

IS_JSON = True
_COMMAND = typer.main.get_command(app)


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        document, out = Path(folder, "api.json"), Path(folder, "tools.yaml")
        versions = json.loads(data or "[]")

        def succeeds(version, flag):
            document.write_text(json.dumps(version))
            return _succeeds("import", str(document), "--out", str(out), flag)

        if versions and succeeds(versions[0], "--all"):
            contract_of(load_spec(out))
            for newer in versions[1:2]:
                succeeds(newer, "--check")
                if succeeds(newer, "--update"):
                    load_spec(out)


def _succeeds(*arguments):
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            return not _COMMAND(list(arguments), obj=[], standalone_mode=False)
        except InputError:
            return False


def seeds():
    """A document for each path, since a small one runs quickly."""
    documents = parsed(Path(__file__).with_name("openapi.yaml").read_text("utf-8"))
    small = [each | {"paths": {p: item}} for each in documents for p, item in each["paths"].items()]
    return [json.dumps([each] * count).encode() for each in small for count in (1, 2)]
