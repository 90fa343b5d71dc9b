"""`--update` brings in a document's changes, and loses nothing of the user's."""

import json
import os
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.importers.shop import GONE, operation, parameter, shop

CHANGES = {
    "list.summary": "List all the pets",
    "list.parameters.+": parameter("colour"),
    "state.schema.enum": ["sold", "lost"],
    "q.schema.maxLength": 80,
    "NewPet.properties.age": GONE,
    "NewPet.required.+": "home",
    "Pet.properties.weight": {"type": "number"},
    "Pet.properties.owner": {"$ref": "#/components/schemas/Order"},
    "one.delete": GONE,
    "paths./toys": operation("listToys", "toys"),
    "components.securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    "servers": [{"url": "https://shop.example/v2"}],
}

MOOD = """\
      mood:
        type: string
        optional: true
        untrusted: false
        description: 'Known values: calm, wild.'
"""


@pytest.fixture
def project(project):
    return project.imports(shop())


def updated(project, changes, *flags):
    """What the update said. A second one must change nothing."""
    status = project.run(changes if isinstance(changes, str) else shop(changes), "--update", *flags)
    said = project.said
    assert status == (1 if conflicts(said) else 0), said
    files = {path: path.read_bytes() for path in project.out.parent.glob("*.*")}
    assert project.run(None, "--update", *flags) == status
    assert ": 0 changes" in project.said and conflicts(project.said) == conflicts(said)
    assert {path: path.read_bytes() for path in files} == files
    return said


def conflicts(said):
    return re.findall(r": conflict: (\S+):", said)


def tool(project, key):
    return project.value["tools"][key]


@pytest.mark.slow
def test_a_spec_that_was_not_edited_comes_to_publish_what_a_fresh_import_does(project):
    @settings(max_examples=20)
    @given(st.sets(st.sampled_from(list(CHANGES))))
    def check(paths):
        changes = {path: CHANGES[path] for path in CHANGES if path in paths}
        assert not conflicts(updated(project, changes))
        assert project.run(None, "--check") == 0
        merged = project.spec
        fresh = project.imports(None, "--force").spec
        assert merged.by_name.keys() == fresh.by_name.keys()
        for tool in fresh.tools:
            other = merged.by_name[tool.name]
            assert (other.published, other.http) == (tool.published, tool.http)
        assert (merged.upstream, merged.toolsets) == (fresh.upstream, fresh.toolsets)
        project.imports(shop(), "--force")

    check()


def test_edits_comments_and_deletions_stay_and_only_the_changed_lines_move(project):
    project.edit(
        "format: 1\n", "format: 1\n\n\n# Reviewed in March.\n",
        "    does: Add a pet.\n",
        '    does:   "Adds one pet."   # our words\n    use_when: A pet arrives.\n',
        "      q: {type: string, maxLength: 50, optional: true}\n",
        "      # Searches names.\n      q: {type: string, maxLength: 50, optional: true}  # keep\n",
        MOOD, "",
    )  # fmt: skip
    project.out.write_text(project.text.partition("\n  list_orders:")[0] + "# The end.")
    before = project.text
    changes = {"q.schema.maxLength": 80, "Pet.properties.mood.enum.+": "shy"}
    said = updated(project, changes | {"paths./orders.get.summary": "Other words"})
    assert project.text == before.replace("maxLength: 50", "maxLength: 80")
    assert "changed tools.list_pets.input.q.maxLength" in said and not conflicts(said)


def test_where_both_changed_the_users_stands_and_the_conflict_is_named(project):
    project.edit(
        "does: List the pets.", "does: Finds pets.",
        "maxLength: 50, ", "",
        "does: Delete a pet.", "does: Deletes one pet.",
        "maximum: 30", "maximum: 20",
    )  # fmt: skip
    before = project.text
    changes = ("list.summary", "q.schema.maxLength", "NewPet.properties.age", "one.delete")
    said = updated(project, {path: CHANGES[path] for path in changes})
    assert project.text == before
    assert conflicts(said) == [
        "tools.list_pets.does",
        "tools.list_pets.input.q.maxLength",
        "tools.add_pet.input.age",
        "tools.delete_pet",
    ]
    line = before.splitlines().index("    does: Finds pets.") + 1
    assert (
        f'tools.yaml:{line}:5: conflict: tools.list_pets.does: the document now gives "List all'
        in said
    )


def test_an_enum_takes_the_changes_of_both_and_its_comments_keep_their_values(project):
    written = "      state:\n        type: string\n        enum:\n          - new\n"
    written += "          # Paid for.\n          - sold  # not shipped\n          - mine\n"
    project.edit(
        "      state: {type: string, enum: [new, sold], optional: true}\n",
        written + "        optional: true\n",
    )
    updated(project, {"state.schema.enum": ["sold", "lost"]})
    assert written.replace("          - new\n", "") + "          - lost\n" in project.text


def test_what_the_user_renamed_still_gets_its_changes(project):
    project.edit(
        "  list_pets:", "  find:",
        "      q: {", "      search: {to: query.q, ",
        "GET /pets/{id}", "GET /pets/{pet}",
        "      id: {type: integer}\n    output: pet", "      pet: {type: integer}\n    output: pet",
    )  # fmt: skip
    renamed = re.sub(
        r"(type: |output: |^  )pet\b(?=[}\n]|:\n)", r"\1animal", project.text, flags=re.MULTILINE
    )
    project.out.write_text(
        re.sub(r"(toolset: |^  )pets\b", r"\1animals", renamed, flags=re.MULTILINE)
    )
    key = {"name": "id", "in": "path", "schema": {"type": "integer", "minimum": 1}}
    changes = {"q.schema.maxLength": 80, "Pet.properties.weight": {}, "one.parameters": [key]}
    assert not conflicts(updated(project, changes | {"paths./toys": operation("listToys")}))
    assert tool(project, "find")["input"]["search"]["maxLength"] == 80
    assert tool(project, "get_pet")["input"] == {"pet": {"type": "integer", "minimum": 1}}
    assert tool(project, "list_toys")["toolset"] == "animals"
    assert "weight" in project.value["types"]["animal"]["fields"]
    assert "list_pets" not in project.value["tools"] and "pet" not in project.value["types"]


def test_what_the_document_renamed_or_moved_keeps_the_name_that_agents_know(project):
    project.edit("name: {type: string, optional: true, untrusted: true}", "name: {type: string}")
    before = project.text
    text = json.dumps(shop({"list.operationId": "searchPets"})).replace("/orders", "/sales")
    text = re.sub(r'(schemas/|")Pet"', r'\1Animal"', text)
    updated(project, text.replace("{id}", "{petId}").replace('"name": "id"', '"name": "petId"'))
    assert project.text == before.replace("GET /orders", "GET /sales")


def test_a_new_operation_never_takes_the_place_of_the_users_own_tool(project):
    own = "  list_toys: {description: Mine.}\n  food: {effect: read, http: {request: GET /food}}\n"
    project.edit("tools:\n", f"tools:\n{own}")
    updated(project, {"paths./toys": operation("listToys"), "paths./food": operation("listFood")})
    assert own in project.text
    assert tool(project, "list_toys_2")["http"] == {"request": "GET /toys"}
    assert "list_food" not in project.value["tools"]


def test_the_selection_is_remembered_and_can_grow(project):
    project.imports(shop(), "--force", "--tag", "orders", "--name", "mine")
    more = {"paths./toys": operation("listToys"), "paths./bills": operation("listBills", "orders")}
    updated(project, more)
    assert list(project.value["tools"]) == ["list_orders", "list_bills"]
    updated(project, more, "--only", "getPet")
    updated(project, more | {"paths./orders.get.tags": ["sales"]})
    assert list(project.value["tools"]) == ["get_pet", "list_orders", "list_bills"]
    assert project.spec.name == "mine" and "pet" in project.value["types"]


def test_a_change_that_would_spoil_the_spec_is_a_conflict_and_the_others_are_made(project):
    project.edit(
        "    does: Add a pet.\n", "    does: Add a pet.\n    avoid_when: Use {delete_pet}.\n"
    )
    said = updated(project, {"one.delete": GONE, "q.schema.maxLength": 80})
    assert conflicts(said) == ["tools.delete_pet"]
    assert tool(project, "list_pets")["input"]["q"]["maxLength"] == 80


def test_anchors_stay_and_a_change_never_leaks_through_one(project):
    project.edit(
        "      q: {", "      q: &text {",
        "      name: {type: string}\n", "      name: {type: string}\n      note: *text\n",
    )  # fmt: skip
    said = updated(project, {"q.schema.maxLength": 80, "list.summary": "List all the pets"})
    assert conflicts(said) == ["tools.list_pets.input.q.maxLength"]
    assert "note: *text" in project.text and "List all the pets." in project.text


def test_an_entry_is_changed_in_the_included_file_that_has_it(project):
    main, _, last = project.text.partition("  list_orders:")
    other = project.out.with_name("orders.yaml")
    other.write_text(f"# Orders.\ntools:\n  list_orders:{last}")
    project.out.write_text(main + "include: [orders.yaml]\n")
    updated(project, {"paths./orders.get.summary": "Other words"})
    assert other.read_text().startswith(
        "# Orders.\ntools:\n  list_orders:\n    does: Other words.\n"
    )
    assert project.text == main + "include: [orders.yaml]\n"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"---\n{text}...".encode("utf-16"),
        lambda text: re.sub(r"(?m)^ +", lambda found: found[0] * 2, text).rstrip().encode(),
        lambda text: yaml.safe_dump(yaml.safe_load(text)).encode(),
        lambda text: yaml.safe_dump(yaml.safe_load(text), default_flow_style=True).encode(),
        lambda text: json.dumps(yaml.safe_load(text), indent=2).encode(),
    ],
)
def test_the_result_is_the_same_however_the_spec_was_saved(project, saved):
    text, lock = project.text, project.lock.read_bytes()
    updated(project, CHANGES)
    wanted = project.value
    project.out.write_bytes(saved(text))
    project.lock.write_bytes(lock.replace(b"\n", b"\r\n"))
    assert not conflicts(updated(project, CHANGES))
    assert project.value == wanted
    data = project.out.read_bytes()
    assert json.detect_encoding(data) == json.detect_encoding(saved(text))
    assert data.count(b"\r\n") == (data.count(b"\n") if b"\r\n" in saved(text) else 0)


def test_a_comment_on_every_line_survives_every_change(project):
    lines = project.text.splitlines()
    noted = [f"# above {n}\n{line}  # beside {n}" for n, line in enumerate(lines)]
    project.out.write_text("\n".join(noted))
    assert not conflicts(updated(project, CHANGES))
    assert sorted(re.findall(r"# \w+ \d+", project.text)) == sorted(
        re.findall(r"# \w+ \d+", "\n".join(noted))
    )


def test_a_version_that_looks_like_a_number_stays_as_written(project):
    project.edit("GET /orders}", "GET /orders, fixed: {query: {v: 2.10}}}")
    updated(project, json.dumps(shop()).replace("/orders", "/sales"))
    assert "GET /sales" in project.text and "{v: 2.10}" in project.text


def test_a_tool_stays_when_its_operation_can_no_longer_be_read(project):
    before = project.text
    said = updated(project, {"add.requestBody": {"$ref": "#/nowhere"}})
    assert project.text == before
    assert "skipped POST /pets" in said


@pytest.mark.parametrize("flag", ["--update", "--check"])
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda p: p.document.write_text(p.document.read_text()[:-20]), "bad-json"),
        (lambda p: p.document.write_text(""), "not an OpenAPI document"),
        (lambda p: p.edit("format: 1", "format: [1"), "yaml-syntax"),
        (lambda p: p.edit("effect: read", "efect: read"), "Did you mean effect?"),
        (lambda p: p.lock.write_text("<<<<<<< HEAD"), "bad-lock"),
        (lambda p: p.lock.write_text('{"format": 1, "name": 5}'), "bad-lock"),
        (lambda p: p.lock.write_text('{"format": 3}'), "a newer toolcast"),
    ],
)
def test_unusable_input_changes_nothing(project, flag, spoil, words):
    spoil(project)
    before = project.text, project.lock.read_bytes()
    assert project.run(None, flag) == 2
    assert words in project.said
    assert (project.text, project.lock.read_bytes()) == before


def test_another_apis_document_or_a_missing_lock_file_is_refused(project):
    before = project.text
    assert project.run(shop({"paths": {"/toys": operation("listToys")}}), "--update") == 2
    assert "none of the operations" in project.said
    project.lock.unlink()
    assert project.run(shop(CHANGES), "--update") == 2
    assert "no-lock" in project.said and project.text == before


@pytest.mark.parametrize("failing", ["fsync", "replace"])
@pytest.mark.parametrize("count", [1, 2])
def test_a_failed_write_leaves_whole_files_and_can_be_run_again(
    project, monkeypatch, failing, count
):
    text, lock = project.text, project.lock.read_bytes()
    wanted = project.imports(shop(CHANGES), "--update").text
    project.out.write_text(text)
    project.lock.write_bytes(lock)
    real, calls = getattr(os, failing), []

    def fail(*arguments):
        calls.append(arguments)
        if len(calls) == count:
            raise OSError(28, "No space left on device")
        return real(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(os, failing, fail)
        assert project.run(None, "--update") == 2
    assert "unwritable: No space" in project.said
    assert project.text in (text, wanted) and not list(project.out.parent.glob(".*"))
    assert not conflicts(updated(project, CHANGES))
    assert project.text == wanted


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(project):
    real = project.out.rename(project.out.with_name("real.yaml"))
    real.chmod(0o640)
    project.out.symlink_to(real)
    updated(project, CHANGES)
    assert project.out.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert "list_toys" in real.read_text()


def test_a_new_parameter_makes_way_for_an_input_that_has_its_name(project):
    project.edit("      q: {", "      search: {to: query.q, ")
    changes = {
        "list.parameters.+": parameter("search"),
        "q.schema.maxLength": 80,
        "add.parameters": [parameter("name")],
    }
    assert not conflicts(updated(project, changes))
    listing, adding = (tool(project, key)["input"] for key in ("list_pets", "add_pet"))
    assert (listing["search"]["to"], listing["search"]["maxLength"]) == ("query.q", 80)
    assert listing["query_search"]["to"] == "query.search"
    assert (adding["name"], adding["query_name"]["to"]) == ({"type": "string"}, "query.name")
    updated(project, changes | {"add.parameters": [parameter("name", description="Why.")]})
    assert tool(project, "add_pet")["input"]["query_name"]["description"] == "Why."


def answering(id, schema):
    made = operation(id)
    reference = {"$ref": f"#/components/schemas/{schema}"}
    made["get"]["responses"] = {"200": {"content": {"application/json": {"schema": reference}}}}
    return made


def result_fields(project, key):
    output = next(tool.output for tool in project.spec.tools if tool.key == key)
    return set(output.shape.properties) - {"invalid_fields"}


def test_edits_stay_with_their_type_when_another_schema_takes_its_name(project):
    project.edit(MOOD, "")
    newer = shop({"components.schemas.pet": {"properties": {"kind": {"type": "integer"}}}})
    newer["paths"] = {"/kinds": answering("getKind", "pet")} | newer["paths"]
    assert not conflicts(updated(project, json.dumps(newer)))
    assert result_fields(project, "get_kind") == {"kind"}
    assert {"name", "mood", "kind"} & result_fields(project, "get_pet") == {"name"}


def test_a_schema_that_is_split_from_another_keeps_the_users_edits(project):
    project.edit(MOOD, "")
    wider = {"allOf": [{"$ref": "#/components/schemas/Pet"}], "properties": {"weight": {}}}
    changes = {"components.schemas.FullPet": wider}
    changes["one.get.responses"] = answering("", "FullPet")["get"]["responses"]
    assert not conflicts(updated(project, changes))
    assert {"mood", "weight"} & result_fields(project, "get_pet") == {"weight"}
    assert not {"mood", "weight"} & result_fields(project, "add_pet")


def test_a_new_type_never_takes_the_place_of_the_users_own(project):
    project.edit("types:\n", "types:\n  toy: {type: string, maxLength: 9}\n")
    changes = {"paths./toys": answering("getToy", "Toy")}
    for fields in (["size"], ["size", "age"]):
        toy = {"properties": {name: {"type": "integer"} for name in fields}}
        assert not conflicts(updated(project, changes | {"components.schemas.Toy": toy}))
        assert result_fields(project, "get_toy") == set(fields)
    assert "  toy: {type: string, maxLength: 9}\n" in project.text


def test_a_type_that_the_user_wrote_out_in_place_still_gets_its_changes(project):
    own = "    output:\n      id: {type: integer, optional: true}\n"
    project.edit(
        "      id: {type: integer}\n    output: pet\n",
        f"      id: {{type: integer}}\n{own}",
        "owner: {type: owner_brief, ",
        "owner: {type: object, fields: {login: {type: string, optional: true}}, ",
    )
    changes = {"Pet.properties.id.type": "number", "Owner.properties.login.type": "integer"}
    assert not conflicts(updated(project, changes))
    number = {"type": ["number", "string"], "optional": True}
    assert tool(project, "get_pet")["output"] == {"id": number}
    owner = project.value["types"]["pet"]["fields"]["owner"]
    assert owner["fields"] == {"login": {"type": "integer", "optional": True}}


def test_a_tool_whose_inputs_were_all_deleted_gets_a_new_one(project):
    project.out.write_text(re.sub(r"    input:\n      q: .*\n      state: .*\n", "", project.text))
    updated(project, {"list.parameters.+": parameter("shop", required=True)})
    assert tool(project, "list_pets")["input"] == {"shop": {"type": "string"}}


@pytest.mark.parametrize("meanwhile", [{"one.delete": GONE}, {"one.delete.responses": {"101": {}}}])
def test_a_deleted_tool_stays_deleted_when_its_operation_leaves_and_comes_back(project, meanwhile):
    project.out.write_text(re.sub(r"  delete_pet:\n(    .*\n)+", "", project.text))
    updated(project, meanwhile)
    updated(project, {})
    assert "delete_pet" not in project.value["tools"]


def test_a_setting_keeps_its_name_whoever_renames_it(project):
    bearer = {"type": "http", "scheme": "bearer"}
    updated(project, {"components.securitySchemes": {"token": bearer}})
    project.edit("  url:", "  base:", "{url}", "{base}")
    changes = {"components.securitySchemes": {"oauth": bearer}, "servers": CHANGES["servers"]}
    assert not conflicts(updated(project, changes))
    assert list(project.value["config"]) == ["base", "token"]
    assert project.value["config"]["base"]["default"] == "https://shop.example/v2"


def test_a_block_of_text_swallows_no_comment_and_may_end_the_file(project):
    project.edit("    does: Add a pet.\n", "    does: Add a pet.\n\n        # Ask first.\n")
    project.out.write_text(project.text + "    use_when: |\n      Always.")
    changes = {
        "add.description": "It is then for sale. " * 12,
        "paths./toys": operation("listToys"),
    }
    assert not conflicts(updated(project, changes))
    assert "# Ask first.\n" in project.text and "#" not in tool(project, "add_pet")["does"]
    assert "list_toys" in project.value["tools"]


def test_a_change_that_comes_through_the_users_type_is_no_conflict(project):
    mood = {"type": "string", "enum": ["calm", "wild"]}
    changes = {"components.schemas.Mood": mood, "Pet.properties.mood": ref_to("Mood")}
    changes |= {"NewPet.properties.mood": ref_to("Mood"), "state.schema": ref_to("Mood")}
    spec = project.imports(shop(changes), "--force").value
    for holder in (spec["types"], spec["tools"]):
        replace_enums(holder, {"type": "mood"}, keep=spec["types"]["mood"])
    project.out.write_text(yaml.safe_dump(spec, sort_keys=False))
    changes["components.schemas.Mood"] = mood | {"enum": ["calm", "wild", "sly"]}
    assert not conflicts(updated(project, changes))
    assert project.text.replace("wild, sly.", "").count("sly") == 1  # a description has it too


def ref_to(name):
    return {"$ref": f"#/components/schemas/{name}"}


def replace_enums(holder, replacement, keep):
    for key, value in holder.items():
        if isinstance(value, dict) and value is not keep and "enum" in value:
            holder[key] = dict(replacement)
        elif isinstance(value, dict):
            replace_enums(value, replacement, keep)
