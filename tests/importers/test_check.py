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
        ({"Pet.properties.mood.enum.+": "shy"}, 'mood may be "shy"'),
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
    project.imports(shop({"one.delete": GONE}), "--update")
    assert "1 conflict, 1 break to mend" in project.said
    project.imports(None, "--update")
    assert project.run(None, "--check") == 1
    project.out.write_text(project.text.partition("  delete_pet:")[0])
    assert project.run(None, "--check") == 0
