"""No value in a resource's URI leads a handler out of its folder."""

import ntpath
import posixpath
from functools import cache
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime.app.resources import find_resource
from toolcast.runtime.support.errors import Refusal
from toolcast.testing import CallError, Client

RESOURCES = """
    plus: {uri: 'plus://files/{+path}', input: {path: {type: string}}}
    simple: {uri: 'simple://files/{path}', input: {path: {type: string}}}
    own: {uri: 'own://files{+path}', input: {path: {type: string}}}
    rooted: {uri: 'file://{+path}', input: {path: {type: string, pattern: '^/srv/'}}}
    star:
      uri: 'star://files{/path*}{?rev,more,route}'
      input:
        path: {type: string, optional: true}
        rev: {type: string, optional: true}
        more: {type: array, items: {type: string}, optional: true}
        route: {type: string, enum: [/a, ..], optional: true}
    api:
      uri: 'api://files{?path}'
      input: {path: {type: string, optional: true}}
      http: {request: GET /files}
"""


@cache
def contract():
    upstream = {"url": "http://127.0.0.1:1"}
    return contract_of(spec_of({}, resources=from_yaml(RESOURCES), upstream=upstream))


@pytest.mark.parametrize(
    ("uri", "problem"),
    [
        ("plus://files//etc/x", "start with a slash"),
        ("plus://files/C:/x", "drive letter"),
        ("plus://files/a%5C..%5Cb", '".."'),
        ("plus://files/a%00.md", "NUL"),
        ("simple://files/%2Fetc%2Fx", "start with a slash"),
        ("simple://files/%5C%5Chost%5Cx", "backslash"),
        ("own://files//etc/x", "start with a slash"),
        ("file:///srv/../x", '".."'),
        ("star://files//etc/x", "start with a slash"),
        ("star://files?path=../x", "cannot have path"),
        ("star://files?path=x", "cannot have path"),
        ("star://files?Path=x", "cannot have Path"),
        ("star://files?rev=../x", '".."'),
        ("star://files?rev=/etc/x", "start with a slash"),
        ("star://files?more=a,%20/etc/x", "start with a slash"),
        (r'star://files?more=["\u002e\u002e"]', '".."'),
    ],
)
def test_a_value_that_leads_out_never_reaches_the_handler(uri, problem):
    methods = {each.method: lambda args, ctx: "read" for each in contract().resources}
    with Client(contract(), SimpleNamespace(**methods)) as client:
        assert client.read("plus://files/a")["text"] == "read"
        with pytest.raises(CallError, match=problem) as refused:
            client.read(uri)
    assert refused.value.code == "INVALID_ARGUMENT"


@pytest.mark.parametrize(
    ("uri", "value"),
    [
        ("plus://files/.config/a..b/", ".config/a..b/"),
        ("plus://files/https://a.example/b", "https://a.example/b"),
        ("simple://files/group%2Fproject", "group/project"),
        ("own://files/a/b", "/a/b"),
        ("file:///srv/a", "/srv/a"),
        ("star://files?rev=https://a.example//b?c=d", "https://a.example//b?c=d"),
        ("star://files?rev=and/or%20so...%20v1..v2", "and/or so... v1..v2"),
        ("star://files?rev=.", "."),
        ("star://files?route=/a", "/a"),
        ("api://files?path=/a/b", "/a/b"),
    ],
)
def test_ordinary_values_pass(uri, value):
    assert list(find_resource(contract().resources, uri)[1].values()) == [value]


@given(
    st.sampled_from(["plus://files/", "simple://files/", "star://files/", "star://files?rev="]),
    st.lists(st.sampled_from(["/", "\\", ".", "..", "a", "C:/", " "]), max_size=6).map("".join),
    st.sampled_from(["", "/\\:"]),
)
def test_what_passes_stays_in_its_folder(start, text, unescaped):
    try:
        _, values = find_resource(contract().resources, start + quote(text, safe=unescaped))
    except Refusal:
        return
    for paths, folder in ((posixpath, "/srv/docs/"), (ntpath, "D:\\docs\\")):
        for value in values.values():
            assert (paths.normpath(paths.join(folder, value)) + paths.sep).startswith(folder)
