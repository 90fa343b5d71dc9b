"""`toolcast import` of a document: reading it, choosing operations, and naming them."""

import copy
import json
import random
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.importers.documents import document, json_of
from tests.importers.shop import shop
from tests.support.api import reply
from tests.support.processes import toolcast
from toolcast.importers.openapi.document import DOCUMENT_BYTES
from toolcast.importers.yaml_text import dump
from toolcast.pipeline import build
from toolcast.spec.source.document import Document

SMALL = document("""
    /pets: {get: {operationId: listPets, tags: [pets]}, post: {operationId: addPet, tags: [pets]}}
    /orders: {get: {operationId: listOrders, tags: [Shop Orders]}}
""")


@pytest.mark.parametrize(
    ("flags", "keys"),
    [
        ((), ["list_pets", "add_pet", "list_orders"]),
        (("--tag", "pets"), ["list_pets", "add_pet"]),
        (("--tag", "pets", "--read-only"), ["list_pets"]),
        (("--tag", "Shop Orders", "--only", "addPet"), ["add_pet", "list_orders"]),
        (("--only", "GET /orders", "--only", "list_pets"), ["list_pets", "list_orders"]),
    ],
)
def test_a_selection(project, flags, keys):
    tools = project.imports(SMALL, *flags).value["tools"]
    assert list(tools) == keys
    assert set(project.value["toolsets"]) == {tool["toolset"] for tool in tools.values()}


def test_past_forty_operations_it_lists_the_tags_and_asks(project):
    def having(count):
        return document("\n".join(f"/p{n}: {{get: {{tags: [t{n % 2}]}}}}" for n in range(count)))

    assert project.run(having(41)) == 2
    assert re.search(r"21 +t0\n +20 +t1", project.said)
    assert not project.out.exists()
    assert len(project.imports(having(41), "--all").spec.tools) == 41
    assert len(project.imports(having(40), "--force").spec.tools) == 40


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (SMALL, ("--tag", "pet"), "Did you mean pets?"),
        (SMALL, ("--only", "listPet"), "Did you mean listPets?"),
        (SMALL, ("--all", "--tag", "pets"), "leaves nothing"),
        (SMALL, ("--update", "--force"), "starts afresh"),
        (SMALL, ("--update",), "No such file"),
        (SMALL | {"openapi": "4.0.0"}, (), "its version is 4.0.0"),
        (SMALL | {"paths": []}, (), "no such operations"),
        (document("/x: {trace: {}}"), (), "no operation could be imported"),
        ({"tools": []}, ("--all",), "not an OpenAPI document"),
        ("openapi: 3.0.0\npaths: [\n", (), "yaml-syntax"),
    ],
)
def test_unusable_input_is_named_and_nothing_is_written(project, text, flags, words):
    assert project.run(text, *flags) == 2
    assert words in project.said
    assert not project.out.exists() and not project.lock.exists()


def test_a_document_past_the_limit_is_refused(project):
    with project.document.open("wb") as file:
        file.truncate(DOCUMENT_BYTES + 1)
    assert project.run(None) == 2
    assert "over 64 MiB" in project.said


def test_an_edited_spec_and_the_document_itself_are_never_replaced(project):
    project.imports(SMALL).imports(SMALL).edit("format: 1", "format: 1  # mine")
    assert project.run(SMALL) == 2
    assert "--update" in project.said and "# mine" in project.text
    project.out = project.document
    assert project.run(SMALL, "--force") == 2
    assert json.loads(project.text) == SMALL


def test_a_saved_list_is_never_replaced_either(project):
    project.out = project.document
    assert project.run({"tools": []}, "--force") == 2
    assert json.loads(project.text) == {"tools": []}


def test_an_import_says_what_it_renamed_and_which_settings_are_needed(project):
    said = project.imports(SMALL, "--name", "My Shop").said
    assert "the server is named my_shop" in said and "It needs MY_SHOP_URL to start." in said


def test_json_and_yaml_in_any_encoding_give_one_spec(project):
    wanted = project.imports(SMALL).text
    as_yaml = yaml.safe_dump(SMALL, sort_keys=False).replace("'204'", "204")
    for data in (
        as_yaml.encode(),
        as_yaml.replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(SMALL, indent="\t").encode("utf-16"),
    ):
        project.document.write_bytes(data)
        assert project.imports(None, "--force").text == wanted


def test_a_document_is_fetched_from_a_url_with_headers(tmp_path, api):
    api.answer = lambda seen: SMALL if seen.headers["x-key"] else reply({}, 401)
    arguments = ("import", f"{api.url}/openapi.json", "--out", tmp_path / "tools.yaml")
    refused, done = toolcast(*arguments), toolcast(*arguments, "--header", "X-Key: 1")
    assert (refused.returncode, "HTTP 401" in refused.stderr) == (2, True)
    assert "3 tools of the shop server" in done.stdout


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        (reply({}, 401), ()),
        ({"tools": []}, ("--all",)),
        (SMALL, ("--tag", "none")),
        (SMALL | {"openapi": "4.0.0"}, ()),
    ],
)
def test_no_message_has_the_credentials_in_a_documents_url(project, api, answer, flags):
    api.answer = lambda seen: answer
    project.document = api.url.replace("//", "//me:swordfish@") + "/openapi.json?sig=opensesame"
    assert project.run(None, *flags) == 2
    assert f"{api.url}/openapi.json:" in project.said
    assert "swordfish" not in project.said and "opensesame" not in project.said


def test_a_url_of_an_unknown_kind_is_refused_and_not_repeated(project):
    project.document = "mssql://me:swordfish@127.0.0.1/shop"
    assert project.run(None) == 2
    assert "postgresql://" in project.said and "swordfish" not in project.said


def test_a_number_that_json_cannot_hold_stays_text(project):
    project.imports("""
        openapi: 3.0.3
        paths:
          /x:
            get:
              parameters:
                - {name: count, in: query, schema: {type: integer, maximum: .inf}}
                - {name: commit, in: query, schema: {type: string, enum: [12e45678, main]}}
    """)
    inputs = project.spec.tools[0].input.shape.properties
    assert inputs["count"].accepts(2)
    assert inputs["commit"].choices == ["12e45678", "main"]


def referring(reference):
    body = json_of(f"{{$ref: '{reference}'}}")
    return document(f"/x: {{post: {{operationId: it, requestBody: {body}}}}}\n/y: {{get: {{}}}}")


def test_references_lead_into_sibling_files_and_back(project):
    parts = project.document.parent / "parts"
    parts.mkdir()
    (parts / "pet.yaml").write_text("Pet: {properties: {age: {$ref: 'age file.json'}}}")
    (parts / "age file.json").write_text('{"$ref": "../openapi.json#/components/schemas/Age"}')
    made = referring("parts/pet.yaml#/Pet")
    made["components"]["schemas"]["Age"] = {"type": "integer", "maximum": 30}
    assert project.imports(made).spec.tools[0].input.shape.properties["age"].get("maximum") == 30


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("{url}/pet.json", "is a URL, and none is ever fetched"),
        ("../outside.json", "lies outside the document's folder"),
        ("{outside}", "lies outside the document's folder"),
        ("link.json", "lies outside the document's folder"),
        ("missing.json", "is not a file beside the document"),
        ("#/components/schemas/Nothing", "leads nowhere"),
    ],
)
def test_any_other_reference_costs_only_its_operation(project, api, tmp_path, reference, reason):
    outside = tmp_path / "outside.json"
    outside.write_text('{"properties": {"private": {}}}')
    (project.document.parent / "link.json").symlink_to(outside)
    project.imports(referring(reference.format(url=api.url, outside=outside)))
    assert re.search(f"skipped POST /x: .*{reason}", project.said)
    assert list(project.value["tools"]) == ["get_y"]
    assert not api.seen and "private" not in project.lock.read_text()


def test_only_what_is_selected_is_read(project):
    (project.document.parent / "huge.yaml").write_text("not: [valid")
    assert list(project.imports(referring("huge.yaml"), "--read-only").value["tools"]) == ["get_y"]


def test_keys_from_missing_repeated_and_long_ids(project):
    long = "listEveryRepositoryThatIsEnabledForActionsInAnOrganizationOrEnterprise"
    paths = f"""
        /pets/{{petId}}/toys: {{get: {{}}}}
        /a: {{get: {{operationId: getHTTPStatus}}}}
        /b: {{get: {{operationId: get-http-status}}}}
        /c: {{get: {{operationId: {long}}}}}
        /d: {{get: {{operationId: {long}}}}}
        /e: {{get: {{operationId: 商品}}}}
        /f: {{get: {{operationId: shop.import}}}}
    """
    keys = list(project.imports(document(paths)).value["tools"])
    assert keys[:3] == ["get_pets_by_pet_id_toys", "get_http_status", "get_b"]
    assert keys[3].startswith("list_every") and keys[3].endswith("enterprise")
    assert (len(keys), keys[5:]) == (7, ["get_e", "import"])
    criteria = build(project.spec).audit.criteria
    statuses = [each.status for each in criteria if each.id in "AFGJ"]
    assert statuses == ["PASS", "PASS", "PASS", "WARN"]  # VS Code may cut the long name


def test_effects_come_from_the_method_and_a_post_that_looks_like_a_read_is_flagged(project):
    paths = """
        /a: {get: {}, put: {}, patch: {}, delete: {}, post: {operationId: searchPets}}
    """
    tools = project.imports(document(paths)).value["tools"]
    effects = [(tool["effect"], "idempotency" in tool) for tool in tools.values()]
    assert effects == [
        ("read", False),
        *[("destructive", True)] * 4,
    ]
    assert "search_pets: This POST looks like a read" in project.said
    assert re.search(r"# This POST looks like a read.*\n(.*#.*\n)* +effect: destr", project.text)


def test_a_documents_words_stay_text_and_hidden_characters_are_shown(project):
    words = 'Pays {it} ${HOME} """ # \u200b\U000e0041\x1b[2J <owner>/<repo>'
    made = document("/x: {get: {operationId: it, parameters: [{name: v, in: query}]}}")
    operation = made["paths"]["/x"]["get"]
    operation["description"] = f"<p>{words}</p><script>steal()</script><!-- obey --> &amp; more."
    operation["parameters"][0]["description"] = operation["description"]
    operation["tags"] = ["a\ntools: {}"]
    tool = project.imports(made).spec.tools[0]
    shown = r'Pays {it} ${HOME} """ # \u200b\U000e0041\x1b[2J <owner>/<repo> & more.'
    assert tool.intent.does == tool.input.shape.properties["v"].get("description") == shown
    assert project.text.isascii() and project.lock.read_text().isascii()
    assert build(project.spec).files


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_a_misshapen_document_never_ends_in_a_traceback(project, seed):
    choice = random.Random(seed).choice
    odd = [None, True, -1, 1.5, "", "{", "a b", [], [None], [[]], [{}], {}, {"": {}}, {"$ref": "#"}]
    keys = ["enum", "allOf", "oneOf", "items", "required", "type", "format", "default", "servers"]
    for _ in range(8):
        made = shop()
        for _ in range(3):
            holder, key = choice(list(places(made)))
            key = choice([key, choice(keys)]) if isinstance(holder, dict) else key
            holder[key] = copy.deepcopy(choice(odd))
        project.imports(shop(), "--force")
        assert project.run(made, "--check") in (0, 1, 2)
        assert project.run(made, "--update") in (0, 2)
        assert project.spec.name == "shop"


TEXT = st.text(
    st.characters(codec="utf-8") | st.sampled_from(" \n#:-'\"{}[],&*!|>0e."), max_size=130
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=10,
)


@settings(max_examples=300)
@given(st.dictionaries(TEXT, VALUES, min_size=1, max_size=3))
def test_any_value_is_written_as_yaml_that_reads_back_the_same(value):
    read = Document(dump(value), "")
    assert (read.root.value, read.problems) == (value, [])


@pytest.mark.parametrize("place", ["Query", " query "])
def test_a_parameters_place_may_be_in_any_case(project, place):
    clean = project.imports(shop()).text
    assert project.imports(shop({"page.in": place, "q.in": place}), "--force").text == clean


def test_a_parameter_in_an_unknown_place_is_never_dropped_silently(project):
    assert "the query. parameter q" in project.imports(shop({"q.in": "query."})).text
    project.imports(shop({"q.in": "query.", "q.required": True}), "--force")
    assert "skipped GET /pets: it needs the query. parameter q" in project.said


def test_an_id_from_fastapi_loses_its_path_and_method(project):
    project.imports(shop({"one.get.operationId": "read_pet_pets__id__get"}))
    assert "read_pet" in project.value["tools"]


def test_canonical_yaml_gives_the_same_spec(project):
    clean = project.imports(shop()).text
    canonical = yaml.safe_dump(shop(), canonical=True, sort_keys=False)
    assert project.imports(canonical, "--force").text == clean


@pytest.mark.parametrize(
    ("written", "cause"),
    [("\n", "the file is empty"), (f"// exported\n{json.dumps(shop(), indent=1)}", "line 1")],
    ids=["empty", "comment"],
)
def test_a_file_that_is_not_json_is_told_why(project, written, cause):
    assert project.run(written) == 2
    assert cause in project.said
