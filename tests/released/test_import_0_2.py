"""`--update` brings today's import to what release 0.2 wrote, and loses no edit on the way.

That release wrote the specs and lock files in `v0_2/clinic`, and nobody has edited them.
"""

import json
import re
import shutil
from pathlib import Path

import httpx2
import pytest

from tests.released.packages import HERE
from tests.released.test_import import toolcast
from tests.support.specs import contract_of, from_yaml
from toolcast.importers.openapi.convert import convert
from toolcast.importers.openapi.expanded import Expander
from toolcast.importers.openapi.lock import read_lock
from toolcast.importers.openapi.release_0_2 import written_by_0_2
from toolcast.spec import load_spec
from toolcast.testing import Client

SPEC = Path("tools.yaml")
DOCTOR = {"id": 2, "name": "Watson", "salary": 90210, "room": "221B"}
PATIENT = {"id": 1, "name": "Emma", "ssn": "078-05-1120", "password": "hunter2", "doctor": DOCTOR}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "v0_2" / "clinic", tmp_path / "clinic"))


def meaning(value):
    """A spec with its types written out."""
    return Expander(value, is_imported=False).spec()


def edit(*pairs):
    text = SPEC.read_text()
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        text, count = re.subn(old, new, text)
        assert count, old
    SPEC.write_text(text)


def upgraded(name="tools.yaml"):
    command = f"import openapi.yaml --out {name}"
    toolcast(f"{command} --check")
    said = toolcast(f"{command} --update")
    toolcast(f"{command} --check")
    assert ": 0 changes, 0 conflicts, 0 breaks\n" in toolcast(f"{command} --update")
    return meaning(from_yaml(Path(name).read_text())), said


def test_what_it_wrote_is_worked_out_from_its_lock_file():
    lock = read_lock(SPEC)
    today = convert(lock.excerpt, lock.imported, lock.name, lock.tags, lambda: None)
    assert meaning(written_by_0_2(lock, today).spec) == meaning(from_yaml(SPEC.read_text()))


@pytest.mark.parametrize(("name", "flag"), [("tools.yaml", "--all"), ("reads.yaml", "--read-only")])
def test_an_unedited_spec_becomes_a_fresh_import(name, flag):
    toolcast(f"import openapi.yaml --out fresh.yaml {flag}")
    old, fresh = Path(name).read_text(), Path("fresh.yaml").read_text()
    assert upgraded(name)[0] == meaning(from_yaml(fresh)) != meaning(from_yaml(old))
    assert re.findall(r"(?m)^ +#.*", Path(name).read_text()) == re.findall(r"(?m)^ +#.*", fresh)


def test_a_get_that_is_no_read_leaves_a_read_only_spec_and_that_is_said():
    spec, said = upgraded("reads.yaml")
    assert "logout" not in spec["tools"] and "GET /logout may change something" in said


def test_it_is_no_read_even_where_an_edit_keeps_its_tool():
    reads = Path("reads.yaml")
    reads.write_text(reads.read_text().replace("Sends GET /logout.", "Signs out."))
    assert "conflict: tools.logout" in toolcast("import openapi.yaml --out reads.yaml --update", 1)
    assert from_yaml(reads.read_text())["tools"]["logout"]["effect"] == "destructive"


def test_every_edit_stays_and_the_rest_is_brought_up_to_date():
    edit(
        r"  delete_patient:\n(    .*\n)+\n", "",
        "  list_patients:", "  # Reviewed in May.\n  find_patients:",
        "      born: {", "      birthday: {to: query.born, ",
        "first: 0", "first: 1",
        r"enum: \[waiting, seen\]", "enum: [waiting, seen, gone]  # as the API does",
        "blood: {", "group: {from: blood, ",
        r"(?s)    # This POST looks.*?key: required}\n", "    effect: read\n",
        "      password: {", "      password: {description: Needed., ",
        r"\bpatient(:\n|}|\n)", r"person\1",
    )  # fmt: skip
    tools = upgraded()[0]["tools"]
    assert "delete_patient" not in tools and "list_patients" not in tools
    text = SPEC.read_text()
    assert "# Reviewed in May.\n  find_patients:" in text and "# as the API does" in text
    assert "looks like a read" not in text
    listing, search = tools["find_patients"], tools["search_patients"]
    assert listing["http"]["paging"] == {"page": "page", "first": 1}
    assert list(listing["input"]) == ["birthday"] and "format" not in listing["input"]["birthday"]
    assert search["effect"] == "read" and "idempotency" not in search
    for record in (listing["output"]["fields"]["items"]["items"], tools["get_patient"]["output"]):
        fields = record["fields"]
        assert fields["state"]["enum"] == ["waiting", "seen", "gone"]
        assert fields["password"]["description"] == "Needed."
        assert "blood" not in fields and "enum" not in fields["group"]
        assert fields["id"]["type"] == ["integer", "string"]


def test_deleted_fields_stay_out_of_objects_that_are_now_open():
    edit(r"      ssn: .*\n", "", r"      salary: .*\n", "")
    upgraded()

    def api(request):
        patient = PATIENT | {"ward": "East"}
        if request.url.path != "/patients":
            return httpx2.Response(200, json=patient)
        is_first = request.url.params.get("page", "1") == "1"
        return httpx2.Response(200, json=[patient] if is_first else [])

    with Client(contract_of(load_spec(SPEC)), upstream=api) as client:
        for result in (client.call("get_patient", id="1"), client.call("list_patients")):
            text = json.dumps(result)
            assert "East" in text and "221B" in text
            assert not re.search("078-05|hunter2|90210", text)


def test_a_deleted_file_gets_no_input_for_its_name():
    edit(r"    input:\n      files:\n(        .*\n)+", "")
    assert "input" not in upgraded()[0]["tools"]["add_scans"]


def test_the_users_own_tools_keep_their_types():
    edit("tools:\n", "tools:\n  admit: {does: Admits., effect: write, output: patient}\n")
    before = meaning(from_yaml(SPEC.read_text()))["tools"]["admit"]
    tools = upgraded()[0]["tools"]
    assert tools["admit"] == before
    assert "password" not in tools["get_patient"]["output"]["fields"]


def test_a_newer_document_comes_in_with_the_better_import():
    edit("Sends GET /visits.", "Lists visits.", r"      ssn: .*\n", "")
    document = Path("openapi.yaml")
    newer = document.read_text().replace("listVisits\n", "listVisits\n      summary: All visits\n")
    document.write_text(newer.replace("        ssn:", "        age: {type: integer}\n        ssn:"))
    said = toolcast("import openapi.yaml --out tools.yaml --update", 1)
    assert re.findall(r"conflict: (\S+):", said) == ["tools.list_visits.does"]
    fields = meaning(from_yaml(SPEC.read_text()))["tools"]["get_patient"]["output"]["fields"]
    assert "age" in fields and not {"ssn", "password"} & fields.keys()
