"""`--check` finds what breaks the spec, and nothing else."""

import json

import pytest

from tests.importers.shop import GONE, operation, parameter, shop


@pytest.fixture
def project(project):
    return project.imports(shop(), "--tag", "pets")


def verdict(project, changes):
    before = project.text, project.lock.read_bytes()
    status = project.run(shop(changes), "--check")
    assert (project.text, project.lock.read_bytes()) == before
    return status


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"one.delete": GONE}, "delete_pet: the document has no DELETE /pets/{id}"),
        ({"q": GONE}, "list_pets: the API does not take query.q"),
        ({"q.in": "header"}, "the API does not take query.q"),
        ({"page.name": "p"}, "the API does not take query.page"),
        ({"q.required": True}, "the API requires query.q"),
        ({"list.parameters.+": parameter("shop", required=True)}, "the API requires query.shop"),
        ({"q.schema.maxLength": 49}, "query.q must keep to maxLength 49"),
        ({"q.schema.pattern": "^a"}, "query.q must keep to pattern"),
        ({"q.schema.enum": ["a"]}, "query.q must keep to enum"),
        ({"q.schema": {"type": "integer"}}, "query.q must be integer, not string"),
        ({"state.schema.enum": ["new"]}, 'query.state cannot be "sold"'),
        ({"NewPet.properties.age": GONE}, "the API does not take body.age"),
        ({"NewPet.properties.age.readOnly": True}, "the API does not take body.age"),
        ({"NewPet.required.+": "age"}, "the API requires body.age"),
        ({"NewPet.properties.home.required": ["city"]}, "the API requires body.home.city"),
        ({"NewPet.properties.home.properties": {"town": {}}}, "does not take body.home.city"),
        ({"add.requestBody.content": {"text/plain": {}}}, "the API takes no json body"),
        ({"Pet.properties.name": GONE}, "the answer has nothing for items[].name"),
        ({"Owner.properties.login": GONE}, "the answer has nothing for owner.login"),
        ({"Pet.properties.id.type": "string"}, "the result's id may be string"),
        ({"add.requestBody": {"$ref": "#/nowhere"}}, "its operation cannot be read"),
        (
            {"servers": [{"url": "https://shop.example/v2"}]},
            "the API is at https://shop.example/v2",
        ),
        ({"servers": [{"url": "https://new.example/v1"}]}, "the API is at https://new.example/v1"),
    ],
)
def test_a_break_is_named_with_its_place(project, changes, words):
    assert verdict(project, changes) == 1
    assert words in project.said and f"{project.out}:" in project.said


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"paths./orders": GONE, "Order.properties": {}},
        {"paths./toys": operation("listToys")},
        {"list.summary": "Other words", "list.operationId": "findPets", "list.tags": ["other"]},
        {"list.parameters.+": parameter("colour")},
        {"q.schema.maxLength": 51, "state.schema.enum.+": "lost", "NewPet.required": []},
        {"NewPet.properties.age": {"type": "number", "exclusiveMaximum": 31}},
        {"Pet.properties.weight": {"type": "number"}, "Pet.required": []},
        {"Pet.properties.mood.enum.+": "shy"},
        {"Pet.properties.mood.enum": ["calm"], "Pet.properties.name.nullable": True},
    ],
)
def test_a_change_that_breaks_nothing_passes(project, changes):
    assert verdict(project, changes) == 0, project.said


def test_a_renamed_path_parameter_breaks_nothing(project):
    renamed = json.dumps(shop()).replace("{id}", "{pet}").replace('"name": "id"', '"name": "pet"')
    assert project.run(renamed, "--check") == 0


def test_what_the_user_deleted_or_narrowed_is_not_used(project):
    project.edit(
        "      q: {type: string, maxLength: 50, optional: true}\n", "",
        "      email: {type: string, optional: true}\n", "",
        "enum: [new, sold]", "enum: [new]",
        "maximum: 30", "maximum: 20",
    )  # fmt: skip
    project.out.write_text(project.text.partition("  delete_pet:")[0])
    changes = {"one.delete": GONE, "Owner.properties.email": GONE, "state.schema.enum": ["new"]}
    assert verdict(project, changes | {"NewPet.properties.age.maximum": 20, "q": GONE}) == 0


def test_the_users_own_names_expressions_and_tools_are_followed(project):
    project.edit(
        "      q: {", "      search: {to: query.q, ",
        "owner: {type: owner_brief, ", "keeper: {type: string, from: owner.login, ",
        "id: {type: integer, optional: true}", "id: {type: integer}",
        "tools:\n", "tools:\n  orders: {effect: read, http: {request: GET /orders}}\n"
        "  first: {effect: read, http: {request: GET /pets/1}}\n",
    )  # fmt: skip
    assert verdict(project, {"Owner.properties.email": GONE}) == 0, project.said
    for changes, words in (
        ({"q": GONE}, "does not take query.q"),
        ({"Owner.properties.login": GONE}, "has nothing for keeper"),
        ({"Pet.required": []}, "the answer may lack id"),
        ({"paths./orders": GONE}, "orders: the document has no GET /orders"),
        ({"one.get": GONE}, "first: the document has no GET /pets/1"),
    ):
        assert verdict(project, changes) == 1
        assert words in project.said


def test_what_the_document_never_had_is_the_users_business(project):
    project.edit(
        "      q: {", "      hidden: {type: string, optional: true}\n      q: {",
        "tools:\n", "tools:\n  ping: {effect: read, http: {request: GET /ping}}\n",
    )  # fmt: skip
    assert verdict(project, {"list.summary": "Other words"}) == 0
    project.lock.unlink()
    assert project.run(None, "--check") == 1
    assert "query.hidden" in project.said and "GET /ping" in project.said


def test_a_break_that_an_update_could_not_mend_fails_until_it_is_mended(project):
    project.edit("Delete a pet.", "Deletes one pet for good.")
    assert project.run(shop({"one.delete": GONE}), "--update") == 1
    assert "1 conflict, 1 break" in project.said
    project.imports(None, "--update", "--settle", "mine")
    assert project.run(None, "--check") == 1
    project.out.write_text(project.text.partition("  delete_pet:")[0])
    assert project.run(None, "--check") == 0


SCHEMES = {
    "token": {"type": "http", "scheme": "bearer"},
    "login": {"type": "http", "scheme": "basic"},
    "key": {"type": "apiKey", "in": "query", "name": "key"},
}


def signing_in(*ways, **renamed):
    schemes = {name: (SCHEMES | renamed)[name] for way in ways for name in way.split()}
    security = [{name: [] for name in way.split()} for way in ways]
    return {"components.securitySchemes": schemes, "security": security}


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (signing_in(), signing_in("token"), 1),
        (signing_in("token"), signing_in("login"), 1),
        (signing_in("token"), signing_in("token key"), 1),
        (signing_in("key"), signing_in("key", key=SCHEMES["key"] | {"name": "api_key"}), 1),
        (signing_in("token", "key"), signing_in("token"), 0),
        (signing_in("token"), signing_in("oauth", oauth={"type": "oauth2"}), 0),
        (signing_in(), signing_in("token", ""), 0),
    ],
)
def test_signing_in_breaks_when_no_way_that_the_spec_sends_is_left(project, before, after, status):
    project.imports(shop(before), "--force")
    assert verdict(project, after) == status, project.said
    project.imports(None, "--update")
    assert verdict(project, after) == 0, project.said


@pytest.mark.parametrize(
    ("before", "edits", "after", "status"),
    [
        ("https://shop.example/v10", (), "https://shop.example/v1", 1),
        ("https://shop.example/v1", (), "https://shop.example", 1),
        ("/v10", (), "/v1", 1),
        ("/v1", (), "https://shop.example/v1", 0),
        ("https://a.example/v1", ("  url:", "  at:", "{url}", "{at}"), "https://b.example/v1", 1),
        ("https://a.example/v1", ("a.example", "mine.example"), "https://b.example/v1", 0),
        ("https://a.example/v1", ("/v1", "", "{url}", "{url}/v1"), "https://a.example/v2", 1),
    ],
)
def test_the_base_url_is_compared_whole(project, before, edits, after, status):
    project.imports(shop({"servers": [{"url": before}]}), "--force").edit(*edits)
    assert verdict(project, {"servers": [{"url": after}]}) == status, project.said


def test_constants_styles_and_objects_that_the_tool_puts_together_are_checked(project):
    listed = {"q.schema": {"type": "array", "items": {"type": "string"}}}
    project.imports(shop(listed), "--force")
    project.out.write_text(
        project.text + "  move:\n    effect: write\n"
        "    http: {request: POST /pets, fixed: {body: {name: Rex}}}\n"
        "    input: {city: {type: string, to: body.home.city}}\n"
    )
    home = {"required": ["zip"], "properties": {"city": {}, "zip": {}}}
    for changes, words in (
        ({"q.explode": False}, "the style of query.q must be comma"),
        ({"NewPet.properties.name.enum": ["Tom"]}, 'move: body.name cannot be "Rex"'),
        ({"NewPet.properties.home": home}, "move: the API requires body.home.zip"),
    ):
        assert verdict(project, listed | changes) == 1
        assert words in project.said


def test_a_bound_that_the_user_ignored_is_named_again_when_it_changes(project):
    project.edit("maxLength: 50", "maxLength: 60")
    assert verdict(project, {}) == 0
    assert verdict(project, {"q.schema.maxLength": "5"}) == 1
    assert "must keep to maxLength 5" in project.said
