"""An import keeps credentials from the model, in results and in inputs."""

import json

import pytest

from tests.importers.documents import document, json_of, ref

TEXT = "{type: string}"
SECRET = "sesame-0123456789"


def client_of(project, schema, schemas="{}"):
    paths = f"/x: {{get: {{operationId: it, responses: {{200: {json_of(schema)}}}}}}}"
    return project.imports(document(paths, schemas)).client()


@pytest.mark.parametrize(
    ("name", "schema", "is_credential"),
    [
        ("pin", "{type: string, format: password}", True),
        *((name, TEXT, True) for name in ("client_secret", "accessToken", "private_key", "token")),
        *((name, TEXT, True) for name in ("smtp_password", "APIKey", "runner_token")),
        ("key", "{type: string, description: The API key itself.}", True),
        *((name, TEXT, False) for name in ("nextPageToken", "continuation_token", "token_type")),
        *((name, TEXT, False) for name in ("key", "public_key", "secret_name")),
        ("token", "{type: string, description: Leads to the next page.}", False),
        ("api_tokens", "{type: array, items: {type: string}}", True),
        ("api_tokens", "{type: array, items: {properties: {id: {}, value: {}}}}", True),
        ("api_tokens", "{type: array, items: {properties: {id: {}, note: {}}}}", False),
        ("has_password", "{type: boolean}", False),
        ("input_tokens", "{type: integer}", False),
    ],
)
def test_which_fields_are_credentials(project, name, schema, is_credential):
    client_of(project, f"{{properties: {{id: {TEXT}, {name}: {schema}}}}}")
    assert (name not in project.value["tools"]["it"]["output"]) == is_credential
    assert (
        f"# Left out as credentials, wherever they are: {name}." in project.text
    ) == is_credential
    description = project.spec.tools[0].description
    assert (f"without its credentials: {name}." in description) == is_credential


LOGIN = f"{{properties: {{user: {TEXT}, password: {TEXT}}}}}"
A_LOGIN = {"user": "ann", "password": SECRET}


def nested(inner, levels, wrap):
    return nested(wrap(inner), levels - 1, wrap) if levels else inner


@pytest.mark.parametrize("levels", [0, 1, 2, 4])
@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (LOGIN, A_LOGIN),
        (LOGIN[:-1] + ", additionalProperties: true}", A_LOGIN),
        (f"{{type: array, items: {{type: array, items: {LOGIN}}}}}", [[A_LOGIN]]),
        (f"{{additionalProperties: {LOGIN}}}", {"first": A_LOGIN}),
        (f"{{items: [{LOGIN}]}}", A_LOGIN),
        (f"{{items: [{LOGIN}]}}", [A_LOGIN]),
        (f"{{anyOf: [{{}}, {LOGIN}]}}", A_LOGIN),
        (ref("Parent"), A_LOGIN),
    ],
)
def test_only_the_credential_stays_out_at_any_depth(project, api, schema, value, levels):
    schemas = f"""
        Parent: {{properties: {{kind: {TEXT}}}, discriminator: {{propertyName: kind}}}}
        Child: {{allOf: [{ref("Parent")}, {LOGIN}]}}
    """
    schema = nested(schema, levels, lambda inner: f"{{properties: {{n: {{}}, v: {inner}}}}}")
    api.answer = nested(value, levels, lambda inner: {"n": 1, "v": inner})
    said = json.dumps(client_of(project, schema, schemas).call("it"))
    assert SECRET not in said and '"ann"' in said and said.count('"n": 1') == levels


def test_a_record_within_itself_is_cut_off_and_named(project, api):
    schemas = f"Person: {{properties: {{id: {{}}, password: {TEXT}, boss: {ref('Person')}}}}}"
    api.answer = nested(None, 9, lambda boss: {"id": 1, "password": SECRET, "boss": boss})
    result = client_of(project, ref("Person"), schemas).call("it")
    assert SECRET not in json.dumps(result)
    assert (result["boss"], result["invalid_fields"]) == ({"id": 1}, ["boss.boss"])


def test_records_that_all_refer_to_each_other_give_a_small_spec(project):
    links = ", ".join(f"to{number}: {ref(f'R{number}')}" for number in range(12))
    schemas = "\n".join(f"R{n}: {{properties: {{secret: {TEXT}, {links}}}}}" for n in range(12))
    client_of(project, ref("R0"), schemas)
    assert len(project.text) < 30_000


def taking(parameter):
    return document(f"/x: {{get: {{operationId: it, parameters: [{parameter}]}}}}")


@pytest.mark.parametrize(
    ("parameter", "setting"),
    [
        ("{name: token, in: query, required: true, description: Authentication token.}", "token"),
        ("{name: token, in: header, description: Your access token.}", "token"),
        ("{name: X-Api-Key, in: header, required: true}", "x_api_key"),
        ("{name: apikey, in: query}", "apikey"),
        ("{name: sessionid, in: cookie, required: true}", "sessionid"),
    ],
)
def test_a_credential_parameter_is_a_secret_that_the_server_sends(project, api, parameter, setting):
    project.imports(taking(parameter)).client(**{setting: SECRET}).call("it")
    assert (
        project.value["config"][setting]["secret"] and "input" not in project.value["tools"]["it"]
    )
    assert SECRET in api.last.target + str(api.last.headers)


@pytest.mark.parametrize(
    "parameter",
    [
        "{name: token, in: query, description: The code from the recovery mail.}",
        "{name: token, in: query, description: The access token to revoke.}",
        "{name: key, in: query}",
    ],
)
def test_a_token_that_a_call_acts_on_stays_an_input(project, parameter):
    assert len(project.imports(taking(parameter)).value["tools"]["it"]["input"]) == 1
