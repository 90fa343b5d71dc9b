"""A URI template on the first line, and URIs on the others, which a server with it must read."""

from functools import lru_cache

from tests.fuzz.serving import Served
from tests.support.processes import MODERN, request
from tests.support.specs import contract_of, spec_of
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.runtime.support import limits
from toolcast.runtime.support.uris import UriTemplate
from toolcast.schema.values import dumps
from toolcast.spec import InputError

_FIELDS = {
    "n": {"type": "integer"},
    "r": {"type": "number"},
    "y": {"type": "boolean"},
    "l": {"type": "array", "items": {"type": "integer"}},
}


class _Handlers:
    async def resource_it(self, args, ctx):
        return "Here."


def run(data):
    template, *uris = data.decode(errors="replace").split("\n")
    if served := _served(template):
        for uri in uris[:4]:
            # A pattern that backtracks shows only on a long URI that nearly fits.
            stretched = (uri + uri[-4:] * limits.URI_CHARS)[: limits.URI_CHARS - 1] + "#"
            for each in (uri, stretched):
                served.answer(dumps(request("resources/read", uri=each, _meta=MODERN)))


@lru_cache(maxsize=200)
def _served(text):
    try:
        template = UriTemplate(text)
    except ValueError:
        return None
    fields = {
        name: _FIELDS.get(name[0], {"type": "string"}) | {"optional": name in template.optional}
        for name in template.names
    }
    resource = {"uri": text, "description": "It.", "mime": "text/plain", "input": fields}
    try:
        spec = spec_of({}, resources={"it": resource})
    except InputError:
        return None
    return Served(Dispatcher(contract_of(spec), _Handlers()))


def seeds():
    lines = [
        "notes://guide notes://guide",
        "notes://{a}/{n} notes://caf%C3%A9/12 notes://%2e%2e/1e3",
        "notes://{a}-{b}.{c}/x notes://1-2.3/x notes://-.-.",
        "file:///{+a}/raw/{b} file:///a/b%2Fc/raw/d file:///raw/raw/",
        "repo://{a}/{b*}.{c} repo://a/b/c.d repo://a/.b.b",
        "repo://{a}{/b*} repo://a repo://a/b/c repo://a//",
        "find://{a}{?n,r,y,l} find://a?n=1&r=1.5&y=yes&l=1,2 find://a?n=1&n=2 find://a?l=[1]&z",
        "docs://files{+a} docs://files/b docs://files//b docs://files/C:%5Cb%00",
        "find://all?by={a}&to={b} find://all?by=x&to=%FF",
    ]
    return [line.replace(" ", "\n").encode() for line in lines]
