"""An imported output describes an answer, and does not filter it."""

import pytest

from tests.importers.documents import document, json_of, ref
from tests.support.api import reply
from toolcast.runtime.contract.names import UNTRUSTED_FIELD
from toolcast.testing import CallError

KEY = {"idempotency_key": "key-12345"}
RECORD = json_of("{properties: {id: {type: integer}}}")
FAMILY = f"""
    Method:
      required: [kind]
      properties: {{kind: {{type: string}}}}
      discriminator: {{propertyName: kind}}
    Card: {{allOf: [{ref("Method")}, {{properties: {{last4: {{type: string}}}}}}]}}
    Bank: {{allOf: [{ref("Method")}, {{properties: {{iban: {{type: string}}}}}}]}}
    Giro: {{allOf: [{ref("Bank")}, {{properties: {{branch: {{type: integer}}}}}}]}}
"""


def client_of(project, responses, method="get", schemas="{}", more=""):
    operation = f"{{operationId: it, responses: {{{responses}}}, {more}}}"
    return project.imports(document(f"/x: {{{method}: {operation}}}", schemas)).client()


def plain(result):
    return {name: value for name, value in result.items() if name != UNTRUSTED_FIELD}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ("{type: string, format: date-time}", "2026-01-02T03:04:05"),
        ("{type: string, format: date-time}", "2026-01-02T03:04:05.000+0000"),
        ("{type: string, format: uuid, pattern: '^a', maxLength: 1}", "bbb"),
        ("{type: string, enum: [new]}", "unforeseen"),
        ("{type: integer, maximum: 3}", 4),
        ("{}", {"a": [1, None]}),
        ("{properties: {a: {type: integer}}, additionalProperties: true}", {"a": 1, "b": "x"}),
        ("{properties: {a: {}}, additionalProperties: {type: integer}}", {"a": 1, "b": "x"}),
        ("{properties: {a: {}}, additionalProperties: {}}", {"b": "x"}),
        ("{oneOf: [{properties: {a: {}}}, {type: object}]}", {"b": 1}),
        ("{anyOf: [{type: array, items: {type: object}}, {type: array, items: {}}]}", ["x"]),
        ("{anyOf: [{type: string}, {properties: {a: {}}}]}", {"a": 1}),
        ("{items: [{properties: {a: {}}}, {properties: {b: {}}}]}", {"b": 1}),
        ("{items: {anyOf: [{type: string}, {type: integer}]}}", 7),
        ("{items: {properties: {a: {}}}}", {"a": 1}),
        ("{type: object, items: {type: string}}", ["x"]),
        ("{type: array, properties: {a: {}}}", {"a": 1}),
        ("{allOf: [{type: string}, {type: object}]}", "x"),
        ("{type: array, items: {nullable: true, properties: {a: {}}}}", [None, {"a": 1}]),
    ],
)
def test_a_value_arrives_whatever_the_document_says_of_it(project, api, schema, value):
    api.answer = {"id": 1, "v": value}
    answer = json_of(f"{{properties: {{id: {{type: integer}}, v: {schema}}}}}")
    assert plain(client_of(project, f"200: {answer}").call("it")) == api.answer


def test_known_values_are_described_and_only_free_text_is_untrusted(project, api):
    fields = "state: {type: string, enum: [new, paid]}, at: {type: string, format: date}, text: {}"
    api.answer = {"state": "new"}
    result = client_of(project, f"200: {json_of(f'{{properties: {{{fields}}}}}')}").call("it")
    assert result[UNTRUSTED_FIELD] == ["text"]
    assert "Known values: new, paid." in project.text


def test_an_open_answer_passes_on_all_but_what_a_person_deleted(project, api):
    schema = "{properties: {id: {type: integer}, ssn: {type: integer}}, additionalProperties: true}"
    client_of(project, f"200: {json_of(schema)}")
    project.edit("      ssn: {type: integer, optional: true}\n", "")
    api.answer = {"id": 1, "ssn": 2, "colour": "red"}
    result = project.client().call("it")
    assert plain(result) == {"id": 1, "other_fields": {"colour": "red"}}
    assert result[UNTRUSTED_FIELD] == ["other_fields"]


@pytest.mark.parametrize(
    "schemas",
    [
        FAMILY,
        FAMILY.replace("required:", f"oneOf: [{ref('Card')}, {ref('Bank')}]\n      required:"),
    ],
)
def test_the_fields_of_subtypes_are_sent_and_arrive(project, api, schemas):
    method, giro = json_of(ref("Method")), {"kind": "Giro", "iban": "DE1", "branch": 7}
    client = client_of(project, f"200: {method}", "post", schemas, f"requestBody: {method}")
    api.answer = lambda seen: seen.json
    assert plain(client.call("it", **giro, **KEY)) == giro
    assert "Only for Bank or Giro." in project.text


def test_a_subtype_has_its_parents_fields_and_not_its_siblings(project):
    client_of(project, f"200: {json_of(ref('Card'))}", schemas=FAMILY)
    assert list(project.value["tools"]["it"]["output"]) == ["kind", "last4", "other_fields"]


@pytest.mark.parametrize("answer", ["{description: Made.}", json_of("{}")])
@pytest.mark.parametrize(
    ("sent", "more"),
    [
        (reply({"id": 7}, 201), {"result": {"id": 7}}),
        (reply(b"7", 201, content_type="text/plain", location="/x/7"), {"location": "/x/7"}),
        (reply(b"Queued", 202), {"result": "Queued"}),
        (reply(b"", 201, location="/x/7"), {"location": "/x/7"}),
    ],
)
def test_a_write_passes_on_an_answer_that_is_not_described(project, api, answer, sent, more):
    api.answer = sent
    result = client_of(project, f"201: {answer}", "post").call("it", **KEY)
    assert result.items() >= ({"success": True} | more).items()


def test_an_answer_of_headers_alone_gives_them_but_no_credential(project, api):
    headers = "{Location: {}, X-Job-Id: {}, X-Auth-Token: {}, Set-Cookie: {}}"
    api.answer = reply(b"", 204, location="/x/7", x_job_id="j", x_auth_token="t", set_cookie="c")
    result = client_of(project, f"204: {{headers: {headers}}}", "post").call("it", **KEY)
    assert plain(result) == {"success": True, "location": "/x/7", "job_id": "j"}


@pytest.mark.parametrize(
    ("second", "wanted"),
    [
        (json_of("{properties: {job: {type: string}}}"), {"job": "j"}),
        ("{description: Queued.}", {"other_fields": {"job": "j"}}),
        (json_of("{type: array}"), {"result": {"job": "j"}}),
    ],
)
def test_a_second_success_comes_through(project, api, second, wanted):
    api.answer = reply({"job": "j"}, 202)
    result = client_of(project, f"200: {RECORD}, 202: {second}", "post").call("it", **KEY)
    assert plain(result) == wanted


@pytest.mark.parametrize(
    "answer",
    [
        RECORD.replace("content: {", "content: {text/csv: {}, application/pdf: {}, "),
        json_of("{}"),
        "{description: It says no more.}",
    ],
)
def test_a_route_may_give_json_text_or_a_file(project, api, answer):
    client = client_of(project, f"200: {answer}")
    for sent, wanted in (
        (reply({"id": 12345}), "12345"),
        (reply(b"a,b", content_type="text/csv"), "a,b"),
        (reply(b"%PDF\0\xff", content_type="application/pdf"), "JVBERgD/"),
    ):
        api.answer = sent
        assert wanted in str(client.call("it"))


@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        ("ok: {type: boolean}, id: {type: integer}", {"ok": False, "error": "no_room"}),
        ("success: {type: boolean}", {"success": False, "message": "no_room"}),
        ("data: {}, errors: {type: array}", {"data": None, "errors": [{"message": "no_room"}]}),
    ],
)
def test_a_declared_flag_does_not_make_a_refused_write_a_success(project, api, fields, refusal):
    client = client_of(project, f"200: {json_of(f'{{properties: {{{fields}}}}}')}", "post")
    api.answer = refusal
    with pytest.raises(CallError, match="OUTCOME_UNKNOWN") as raised:
        client.call("it", **KEY)
    assert "no_room" in str(vars(raised.value))
    api.answer = {"ok": True, "success": True, "data": 1}
    assert client.call("it", idempotency_key="another-key")["success"] is True


def test_a_read_shows_a_flag_that_is_its_data(project, api):
    api.answer = {"success": False, "error": "no_room"}
    client = client_of(project, f"200: {json_of('{properties: {success: {type: boolean}}}')}")
    assert plain(client.call("it")) == {"success": False, "other_fields": {"error": "no_room"}}


def test_a_default_answer_may_not_be_that_of_a_success(project, api):
    api.answer = {"job": "j"}
    result = client_of(project, f"default: {RECORD}", "post").call("it", **KEY)
    assert result["other_fields"] == api.answer


def test_a_route_may_give_lines_of_json_in_place_of_a_record(project, api):
    answer = RECORD.replace("content: {", "content: {application/x-ndjson: {}, ")
    client = client_of(project, f"200: {answer}")
    api.answer = {"id": 1}
    assert plain(client.call("it")) == {"id": 1}
    api.answer = reply(b'{"id": 1}\n{"a": 2}\n', content_type="application/x-ndjson")
    assert plain(client.call("it")) == {"lines": [{"id": 1}, {"a": 2}]}
