"""Less usual ways to write a credential, a field, a page's size or an effect."""

import json

import pytest
from typer.testing import CliRunner

from tests.importers.documents import document, json_of
from tests.importers.test_effects import judged
from toolcast.cli import app

TEXT, PASSWORD = "{type: string}", "{type: string, format: password}"
SECRET = "sesame-0123456789"


def getting(schema, *parameters):
    listed = ", ".join(f"{{name: {n}, in: query, schema: {{type: integer}}}}" for n in parameters)
    get = f"operationId: it, parameters: [{listed}], responses: {{200: {json_of(schema)}}}"
    return document(f"/x: {{get: {{{get}}}}}", version="3.1.0")


def having(*names):
    return f"{{properties: {{{', '.join(f'{name}: {TEXT}' for name in names)}}}}}"


def either(one, other):
    return f"{{oneOf: [{having(one)}, {having(other)}]}}"


@pytest.mark.parametrize(
    ("name", "schema", "value"),
    [
        ("pins", f"{{type: array, items: {PASSWORD}}}", [SECRET]),
        ("pins", f"{{additionalProperties: {PASSWORD}}}", {"door": SECRET}),
        ("pin", f"{{oneOf: [{PASSWORD}, {{type: integer}}]}}", SECRET),
        ("secret", having("value"), {"value": SECRET}),
        ("apiKey", having("key"), {"key": SECRET}),
        ("recovery_codes", f"{{type: array, items: {TEXT}}}", [SECRET]),
        *((n, TEXT, SECRET) for n in ("SecretString", "password_digest", "connectionString")),
    ],
)
def test_a_credential_stays_out_in_any_shape(project, api, name, schema, value):
    api.answer = {"id": 1, name: value}
    project.imports(getting(f"{{properties: {{id: {{}}, {name}: {schema}}}}}"))
    said = json.dumps(project.client().call("it"))
    assert SECRET not in said and '"id": 1' in said
    assert f"wherever they are: {name}." in project.text


def test_an_answer_that_is_only_a_password_is_skipped(project):
    written = getting(PASSWORD)
    written["paths"]["/ping"] = {"get": {}}
    project.imports(written)
    assert "its whole answer is a credential" in project.said


@pytest.mark.parametrize(
    "schema",
    [
        "{properties: {a: {}}, unevaluatedProperties: true}",
        "{properties: {a: {}}, required: [a, b]}",
        f"{{properties: {{a: {{}}}}, if: {{required: [a]}}, then: {having('b')}}}",
        f"{{properties: {{a: {{}}}}, dependentSchemas: {{a: {having('b')}}}}}",
        f"{{oneOf: [{having('a')}, {having('x')}], anyOf: [{having('b')}, {having('y')}]}}",
        f"{{allOf: [{either('a', 'x')}, {either('b', 'y')}]}}",
    ],
)
def test_a_field_arrives_however_it_is_declared(project, api, schema):
    api.answer = {"a": "one", "b": "two"}
    result = project.imports(getting(schema)).client().call("it")
    assert result["a"] == "one" and result.get("other_fields", result)["b"] == "two"


def test_a_token_that_lets_nobody_in_arrives(project, api):
    api.answer = {"forwardToken": "f", "eos_token": "e", "quote_token": "q"}
    result = project.imports(getting(having(*api.answer))).client().call("it")
    assert result.items() >= api.answer.items()


@pytest.mark.parametrize("size", ["limit", "per_page", "take"])
def test_a_filter_named_size_is_not_taken_for_the_pages(project, size):
    project.imports(getting(f"{{type: array, items: {having('id')}}}", "size", "page", size))
    tool = project.value["tools"]["it"]
    assert (tool["http"]["paging"]["size"], list(tool["input"])) == (size, ["size"])


def test_a_record_is_not_paged_by_its_tags(project):
    record = f"{{properties: {{id: {{}}, text: {TEXT}, tags: {{type: array, items: {TEXT}}}}}}}"
    tool = project.imports(getting(record, "page")).value["tools"]["it"]
    assert "paginate" not in tool and list(tool["input"]) == ["page"]


@pytest.mark.parametrize(
    ("case", "effect"),
    [
        *((f"GET /a {n}", "destructive") for n in ("drainNode", "withdrawFunds", "popMessage")),
        ("GET /orders/{id}/capture", "destructive"),
        ("GET /captures/{id} getCapture", "read"),
        ("GET /exchange-rates exchangeRates", "read"),
        ("GET /merge_requests", "read"),
        ("GET /leave-requests/{id} leave_requests_retrieve", "read"),
        ("GET /builds/{id}/log buildLog", "read"),
        ("GET /merge_requests/{id}/merge", "destructive"),
        ("POST /leave-requests leave_requests_create", "write"),
        ("POST /orders submitOrder", "write"),
        ("POST /events logEvent", "write"),
        ("POST /orders/{id}/submit submitOrder 201", "destructive"),
        ("POST /users/{id}/scrub users_scrub_create", "destructive"),
        ("POST /users/{id}/notes users_notes_create", "write"),
        ("POST /settings postSettings", "destructive"),
        ("POST /servers/{id}/actions", "destructive"),
    ],
)
def test_effects(case, effect):
    assert judged(case)[0] == effect


def test_lint_has_nothing_to_say_of_the_input_that_an_import_adds_to_a_patch(project):
    project.imports(document(f"/x: {{patch: {{requestBody: {json_of(having('note'))}}}}}"))
    said = CliRunner().invoke(app, ["lint", str(project.out)], obj=[]).output
    assert "note has no description" in said and ": set_null " not in said
