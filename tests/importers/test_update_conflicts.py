"""A conflict fails `--update` and `--check` until it is settled."""

import re

import pytest

from tests.importers.shop import GONE, operation, parameter, shop
from tests.importers.test_update import conflicts, tool, updated
from toolcast.importers import revise

NEWER = {"list.summary": "List all the pets"}


@pytest.fixture
def project(project):
    return project.imports(shop())


def statuses(project):
    return project.run(None, "--check"), project.run(None, "--update"), project.run(None, "--check")


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (("does: List the pets.", "does: Finds pets."), NEWER),
        (("maxLength: 50", "maxLength: 20"), {"q.schema.maxLength": 80}),
        (("id: {type: integer, ", "id: {description: Ours., type: integer, "),
         {"Pet.properties.id.description": "Theirs."}),
        (("      q: {", "      colour: {type: integer, optional: true}\n      q: {"),
         {"list.parameters.+": parameter("colour")}),
        (("Delete a pet.", "Deletes one pet."), {"one.delete": GONE}),
    ],
)  # fmt: skip
@pytest.mark.parametrize("side", ["mine", "theirs"])
def test_it_is_kept_until_it_is_settled_either_way(project, edit, changes, side):
    project.edit(*edit)
    mine = project.text
    assert len(conflicts(updated(project, changes))) == 1
    assert project.run(None, "--check") == 1
    assert conflicts(project.said) and "--settle mine" in project.said
    project.imports(None, "--update", "--settle", side)
    assert not conflicts(updated(project, changes))
    project.run(None, "--check")
    assert not conflicts(project.said)
    if side == "mine":
        assert project.text == mine
    else:
        assert project.value == project.imports(None, "--force").value


@pytest.fixture
def conflicted(project):
    project.edit("does: List the pets.", "does: Finds pets.")
    updated(project, NEWER)
    assert statuses(project) == (1, 1, 1)
    return project


def test_writing_the_documents_value_settles_it(conflicted):
    conflicted.edit("Finds pets.", "List all the pets.")
    assert statuses(conflicted) == (0, 0, 0)


def test_so_does_a_document_that_takes_its_change_back(conflicted):
    assert not conflicts(updated(conflicted, {}))
    assert tool(conflicted, "list_pets")["does"] == "Finds pets."


def test_it_outlasts_other_updates_and_a_new_name_for_its_tool(conflicted):
    conflicted.edit("  list_pets:", "  find:")
    said = updated(conflicted, {"list.summary": "List every pet", "q.schema.maxLength": 80})
    assert conflicts(said) == ["tools.find.does"] and '"List every pet."' in said
    assert tool(conflicted, "find")["input"]["q"]["maxLength"] == 80


def test_one_outside_the_tools_is_kept_too(project):
    project.edit("title: Shop API", "title: Ours", "tools:\n", "tools:\n  own: {does: It works.}\n")
    assert conflicts(updated(project, {"info.title": "Theirs"})) == ["server.title"]


def test_a_refused_change_is_made_once_nothing_hinders_it(project):
    project.edit("      q: {", "      q: &text {")
    assert conflicts(updated(project, {"q.schema.maxLength": 80}))
    project.edit("&text ", "")
    assert statuses(project) == (1, 0, 0)
    assert tool(project, "list_pets")["input"]["q"]["maxLength"] == 80


def test_a_new_way_of_paging_comes_whole_or_not_at_all(project):
    def orders(*names):
        counts = [parameter(name, schema={"type": "integer"}) for name in names]
        return {"paths./orders.get.parameters": counts}

    project.imports(shop(orders("limit")), "--force")
    project.edit("limit: {", "limit: {description: At most so many., ")
    before = tool(project, "list_orders")
    said = updated(project, orders("limit", "offset"))
    assert "you edited how it pages" in said and tool(project, "list_orders") == before
    project.imports(None, "--update", "--settle", "theirs")
    assert project.value == project.imports(None, "--force").value


def test_a_tool_whose_list_was_deleted_does_not_come_to_page(project):
    rows = {"type": "array", "items": {"type": "string"}}
    answer = {"properties": {"data": rows, "total": {"type": "integer"}}}
    body = {"paths./orders.get.responses.200.content.application/json.schema": answer}

    def paged_by(name):
        return body | {
            "paths./orders.get.parameters": [parameter(name, schema={"type": "integer"})]
        }

    project.imports(shop(paged_by("limit")), "--force")
    project.out.write_text(re.sub(r"      data:.*\n(        .*\n)*", "", project.text))
    assert "you deleted its list" in updated(project, paged_by("page"))
    assert tool(project, "list_orders")["http"] == {"request": "GET /orders"}


def test_settle_needs_update(project):
    assert project.run(None, "--check", "--settle", "mine") == 2


def many(count, length=5):
    made = {}
    for number in range(count):
        made[f"paths./t{number}"] = each = operation(f"getT{number}")
        text = {"type": "string", "maxLength": length}
        each["get"]["parameters"] = [parameter("word", schema=text), parameter("z", schema=text)]
    return made


def anchored(text, count):
    return re.sub(r"word: \{", lambda found: f"word: &a{found.start()} {{", text)


def with_defaults(text, count):
    return re.sub(r"(word: .*)optional: true", r"\1default: hello", text)


def in_types(text, count):
    numbers, same = iter(range(count)), "{type: string, maxLength: 5}"
    types = "".join(f"  word{number}: {same}\n" for number in range(count))
    text = re.sub(
        "word: .*", lambda _: f"word: {{type: word{next(numbers)}, default: hello}}", text
    )
    return text.replace("types:\n", f"types:\n{types}")


def mentioned(text, count):
    names = " ".join(f"{{get_t{number}}}" for number in range(count))
    return text.replace("does: Add a pet.\n", f"does: Add a pet.\n    avoid_when: Use {names}.\n")


@pytest.mark.slow
@pytest.mark.parametrize("hinder", [anchored, with_defaults, in_types, mentioned])
def test_the_spec_is_not_loaded_again_for_each_refused_change(project, monkeypatch, hinder):
    tries, real = [], revise.SpecEditor._try_value
    monkeypatch.setattr(revise.SpecEditor, "_try_value", lambda *a: tries.append(1) or real(*a))
    counts = []
    for count in (5, 40):
        project.imports(shop(many(count)), "--force", "--all")
        project.out.write_text(hinder(project.text, count))
        tries.clear()
        changes = NEWER | ({} if hinder is mentioned else many(count, length=3))
        assert project.run(shop(changes), "--update") == 1
        counts.append(len(tries))
        assert len(conflicts(project.said)) == count
        assert project.said.count("changed tools.") == (1 if hinder is mentioned else count + 1)
    assert counts[0] == counts[1] <= 4
