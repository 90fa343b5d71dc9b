"""What a tool with `http` puts on the wire."""

import base64
import email
import ssl

import pytest

from tests.support.api import Api, reply
from tests.support.certificates import self_signed

LIST = "{type: array, items: {type: string}"


def test_inputs_go_to_the_query_of_a_get_in_their_styles(wrap, api):
    client = wrap(f"""
        effect: read
        http: {{request: 'GET /a/{{id}}', fixed: {{query: {{v: 2}}, headers: {{X-Fixed: true}}}}}}
        input:
          id: {{type: integer}}
          search: {{type: string, to: query.q}}
          each: {LIST}}}
          comma: {LIST}, style: comma}}
          space: {LIST}, style: space}}
          pipe: {LIST}, style: pipe}}
          filter: {{type: object, style: deep}}
          flag: {{type: boolean, default: false}}
          cleared: {{type: [string, 'null']}}
          absent: {{type: string, optional: true}}
          trace: {{type: string, to: header.X-Trace}}
    """)
    lists = dict.fromkeys(("each", "comma", "space", "pipe"), ("a", "b"))
    others = {"filter": {"x": {"y": 1}}, "cleared": None, "trace": "é"}
    assert client.call("it", lists | others, id=7.0, search="a&b=c d+é") == {"success": True}
    assert api.last.target == (
        "/v1/a/7?v=2&q=a%26b%3Dc%20d%2B%C3%A9&each=a&each=b&comma=a%2Cb&space=a%20b&pipe=a%7Cb"
        "&filter%5Bx%5D%5By%5D=1&flag=false&cleared="
    )
    assert (api.last.headers["x-fixed"], api.last.body) == ("true", b"")
    assert api.last.headers["x-trace"].encode("latin-1").decode() == "é"


def test_a_json_body_nests_and_tells_null_from_absent(wrap, api):
    client = wrap("""
        effect: write
        idempotency: {key: optional}
        http: {request: PATCH /a, fixed: {body: {meta: {kind: x}}}}
        input:
          title: {type: string, optional: true, to: body.meta.title}
          due: {type: [string, 'null'], optional: true}
          dry: {type: boolean, optional: true, to: query.dry}
    """)
    client.call("it", title="T", due=None, dry=True, idempotency_key="k")
    assert api.last.json == {"meta": {"kind": "x", "title": "T"}, "due": None}
    assert (api.last.target, api.last.headers["content-type"]) == (
        "/v1/a?dry=true",
        "application/json",
    )
    client.call("it")
    assert api.last.json == {"meta": {"kind": "x"}}


@pytest.mark.parametrize(
    ("kind", "field", "value", "body"),
    [
        ("json", "{type: array, to: body}", [1], b"[1]"),
        ("text", "{type: string, to: body}", "é\n", "é\n".encode()),
        ("text", "{type: string, to: body, contentEncoding: base64}", "/wA=", b"\xff\x00"),
        ("form", "{type: string, to: body.a.b}", "1 &", b"a%5Bb%5D=1%20%26"),
        ("form", "{type: object, to: body}", {"a": [1, 2]}, b"a=1&a=2"),
        ("form", "{type: array, style: deep}", [{"a": 1}], b"x%5B0%5D%5Ba%5D=1"),
    ],
)
def test_each_kind_of_body(wrap, api, kind, field, value, body):
    wrap(f"{{http: {{request: POST /a, body: {kind}}}, input: {{x: {field}}}}}").call("it", x=value)
    assert api.last.body == body


def test_a_multipart_body_carries_files(wrap, api):
    client = wrap("""
        http: {request: POST /a, body: multipart}
        input:
          note: {type: string}
          image: {type: string, contentEncoding: base64, contentMediaType: image/png}
    """)
    client.call("it", note="é", image=base64.b64encode(b"\x89\xff").decode())
    head = f"Content-Type: {api.last.headers['content-type']}\r\n\r\n".encode()
    note, image = email.message_from_bytes(head + api.last.body).get_payload()
    assert (note.get_filename(), note.get_payload(decode=True)) == (None, "é".encode())
    assert (image.get_content_type(), image.get_payload(decode=True)) == ("image/png", b"\x89\xff")
    assert client.error("it", note="", image="not base64")["error"] == "INVALID_ARGUMENT"


def test_no_value_can_leave_its_place(wrap, api):
    client = wrap(f"""
        effect: read
        http: {{request: 'GET /a/{{one}}/b/{{+many}}'}}
        input:
          one: {{type: string, default: x}}
          many: {{type: string, default: x}}
          trace: {{type: string, optional: true, to: header.X-Trace}}
          tags: {LIST}, optional: true, style: comma}}
    """)
    client.call("it", one="p/q?r#s%2e", many="t u/%2e%2e/v?")
    assert api.last.target == "/v1/a/p%2Fq%3Fr%23s%252e/b/t%20u/%252e%252e/v%3F"
    paths = ["", ".", "..", "a/../b", "/a", "a/", "a//b", "..\\b"]
    wrong = [{name: text} for name in ("one", "many") for text in paths]
    wrong += [{"trace": "a\r\nX-Evil: 1"}, {"tags": ["a,b"]}, {"one": "x" * 70_000}]
    assert {client.error("it", arguments)["error"] for arguments in wrong} == {"INVALID_ARGUMENT"}
    assert len(api.seen) == 1


def test_settings_fill_each_request_and_an_unset_one_drops_its_entry(wrap, api):
    upstream = {
        "headers": {"X-Team": "team {team}", "X-Version": "2"},
        "query": {"team": "{team}"},
        "basic": ["{team}", "p:w"],
    }
    tool, config = "{http: {request: GET /a}}", {"team": {"type": "string", "optional": True}}
    wrap(tool, upstream=upstream, config=config, settings={"team": "a b"}).call("it")
    assert (api.last.headers["x-team"], api.last.query) == ("team a b", {"team": "a b"})
    assert api.last.headers["authorization"] == "Basic " + base64.b64encode(b"a b:p:w").decode()
    wrap(tool, upstream=upstream, config=config).call("it")
    assert not {"X-Team", "Authorization"} & {name.title() for name in api.last.headers}
    assert (api.last.headers["x-version"], api.last.query) == ("2", {})


def test_calls_share_a_connection_and_no_cookie(wrap, api):
    api.answer = reply({}, set_cookie="session=1")
    client = wrap("{http: {request: GET /a}}")
    for _ in range(3):
        client.call("it")
    assert len({seen.port for seen in api.seen}) == 1
    assert "cookie" not in api.last.headers


def test_the_proxy_variables_are_honoured(wrap, api, monkeypatch):
    with Api() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        wrap("{http: {request: GET /a}}").call("it")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        wrap("{http: {request: GET /b}}").call("it")
    assert [seen.target for seen in (*proxy.seen, *api.seen)] == [f"{api.url}/v1/a", "/v1/b"]


def test_a_private_authority_is_trusted_only_through_its_variable(
    wrap, tmp_path, monkeypatch, capfd
):
    tls, pem = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self_signed(tmp_path)
    tls.load_cert_chain(pem)
    tool = "{effect: write, http: {request: POST /a}}"
    with Api(tls=tls) as api:
        for file, logged in [
            ("", "CERTIFICATE_VERIFY_FAILED"),
            (tmp_path / "no", "variable is wrong"),
        ]:
            monkeypatch.setenv("SSL_CERT_FILE", str(file))
            assert (
                wrap(tool, upstream={"url": api.url}).error("it")["error"] == "SERVER_UNAVAILABLE"
            )
            assert logged in capfd.readouterr().err
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        wrap(tool, upstream={"url": api.url}).call("it")
    assert len(api.seen) == 1
