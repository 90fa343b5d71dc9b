"""openapi-core's verdict on a request that reached the loopback API."""

import json
import shutil
from urllib.parse import parse_qsl

from openapi_core import Config, OpenAPI
from openapi_core.datatypes import RequestParameters
from werkzeug.datastructures import Headers, ImmutableMultiDict

from tests.conftest import need
from tests.support.processes import ROOT, run
from toolcast.spec.source.document import Document

CONVERTER = ROOT / "tests" / "node_modules" / "swagger2openapi" / "swagger2openapi.js"


def as_openapi_3(path, folder):
    text = path.read_text("utf-8")
    document = json.loads(text) if path.suffix == ".json" else Document(text, "").root.value
    if "swagger" not in document:
        return document
    need(shutil.which("node") and CONVERTER.exists(), "run `make tests/node_modules/installed`")
    done = run("node", CONVERTER, "--patch", "--warnOnly", "-o", folder / "3.json", path)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "3.json").read_bytes())


class Validator:
    def __init__(self, document, url):
        self._document, self._url = _mended(document), url

    def faults(self, method, path, seen):
        """The document is cut down to one operation, so that no other can excuse the request."""
        item = self._document["paths"][path]
        operation = {k: v for k, v in item[method].items() if k not in ("servers", "security")}
        # OpenAPI says to ignore this as a parameter, and Docker's contradicts its own media type.
        listed = operation.get("parameters", [])
        operation["parameters"] = [p for p in listed if p.get("name", "").lower() != "content-type"]
        shared = {"parameters": item.get("parameters", [])}
        document = self._document | {
            "servers": [{"url": self._url}],
            "security": [],
            "paths": {path: shared | {method: operation}},
        }
        if seen.headers.get("content-type", "").startswith("multipart/"):
            document["paths"] = _without_null(document["paths"])
        api = OpenAPI.from_dict(document, config=_CONFIG)
        errors = api.iter_request_errors(_Request(self._url, seen))
        return [f"{error}: {error.__cause__}"[:600] for error in errors]


def _mended(value):
    """Generators write `enum: []` to mean no limit, and a validator would refuse every value."""
    if isinstance(value, dict):
        return {key: _mended(item) for key, item in value.items() if (key, item) != ("enum", [])}
    return list(map(_mended, value)) if isinstance(value, list) else value


def _without_null(value):
    """openapi-core cannot read a multipart field whose type is a list."""
    return json.loads(json.dumps(value).replace('["string", "null"]', '"string"'))


def _text_or_scalar(body, **_):
    """openapi-core would take the plain text `true` for a string, whatever its schema says."""
    text = body.decode()
    return json.loads(text) if text in ("true", "false") or text.isdecimal() else text


_CONFIG = Config(
    spec_validator_cls=None, extra_media_type_deserializers={"text/plain": _text_or_scalar}
)


class _Request:
    def __init__(self, url, seen):
        self.host_url, self.path, self.method = url, seen.path, seen.method.lower()
        self.body, self.content_type = seen.body or None, seen.headers.get("content-type", "")
        query = parse_qsl(seen.target.partition("?")[2], keep_blank_values=True)
        self.parameters = RequestParameters(
            query=ImmutableMultiDict(query), header=Headers(list(seen.headers.items()))
        )
