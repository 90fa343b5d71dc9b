"""Meilisearch's document, imported, at work on a real Meilisearch.

The document is of a later version than the server, and is wrong about every version in places.
"""

import uuid

import pytest

from tests.real.compare import by_offset, compare_reads
from tests.real.imported import Imported, having, only

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("meilisearch")]
ROWS = 45  # its own pages have 20 rows
FILMS = [
    {
        "id": number,
        "title": f"{'Harbour' if number % 3 else 'Désert 🏜'} story {number}",
        "year": 1980 + number,
        "genres": ["drama", "comedy"][: number % 3],
        "rating": {"mean": number / 10, "votes": None},
    }
    for number in range(ROWS)
]


@pytest.fixture(scope="module")
def api(meilisearch):
    for number in range(ROWS):
        meilisearch.send("POST", "/indexes", {"uid": f"old_{number:02}"})
        key = {"name": f"Key {number}", "actions": ["search"], "indexes": ["*"], "expiresAt": None}
        meilisearch.send("POST", "/keys", key)
    settings = {
        "filterableAttributes": ["genres", "year"],
        "sortableAttributes": ["year"],
        "synonyms": {"port": ["harbour"]},
        "stopWords": ["the"],
        "distinctAttribute": "title",
    }
    meilisearch.change("PATCH", "/indexes/films/settings", settings)
    meilisearch.change("POST", "/indexes/films/documents", FILMS)
    return meilisearch


def importing(api, data, folder, *selection):
    settings = {"url": api.url, "bearer": api.token}
    return Imported(folder, data / "openapi" / "meilisearch.json", settings, *selection)


@pytest.fixture(scope="module")
def tools(data, api, tmp_path_factory):
    with importing(api, data, tmp_path_factory.mktemp("imported")) as imported:
        yield imported


@pytest.fixture
def index(api):
    """A new index of the films, for one job to change."""
    uid = f"job_{uuid.uuid4().hex}"
    api.change("POST", f"/indexes/{uid}/documents", FILMS)
    return uid


def next_page(answer):
    if answer.url.path != "/tasks":
        return by_offset(answer)
    start = answer.json()["next"]
    return None if start is None else answer.url.copy_set_param("from", start)


def test_every_read_gives_what_meilisearch_does(api, tools):
    key = api.get("/keys")["results"][0]["uid"]
    known = {"": {"indexUid": "films", "documentId": "7", "taskUid": str(ROWS), "uidOrKey": key}}
    report = compare_reads(tools, api.api, known, next_page, varying={"processingTimeMs"})
    assert not report.faults
    assert not report.confessed
    assert len(report.compared) >= 28
    assert report.values > 1_000
    assert report.long_lists >= {"list_indexes", "list_api_keys", "get_documents", "get_tasks"}


def finish(tools, api, tool, /, **arguments):
    """Queue a write, and give its task as the tools show it when it has ended."""
    uid = tools.call(tool, **arguments)["taskUid"]
    stored = api.finished(uid)
    task = tools.call("get_task", taskUid=str(uid))
    assert task["status"] == stored["status"]
    return task


def found(api, index, **search):
    return [hit["id"] for hit in api.send("POST", f"/indexes/{index}/search", search)["hits"]]


def test_create_an_index_give_it_a_key_and_delete_it(api, tools):
    assert finish(tools, api, "create_index", uid="books")["status"] == "succeeded"
    finish(tools, api, "update_index", indexUid="books", primaryKey="isbn")
    assert tools.call("get_index", indexUid="books")["primaryKey"] == "isbn"
    assert api.get("/indexes/books")["primaryKey"] == "isbn"
    finish(tools, api, "delete_index", indexUid="books")
    assert api.api.get("/indexes/books").status_code == 404
    assert tools.error("get_index", indexUid="books")["error"] == "NOT_FOUND"


def test_learn_why_a_queued_write_failed(api, tools):
    task = finish(tools, api, "create_index", uid="films")
    assert task["status"] == "failed"
    assert task["error"] == api.get(f"/tasks/{task['uid']}")["error"]
    failed = tools.rows("get_tasks", statuses=["failed"])
    assert [each["error"]["code"] for each in failed] == ["index_already_exists"]


def test_find_the_last_of_many_indexes_and_delete_it(api, tools):
    old = [row["uid"] for row in tools.rows("list_indexes") if "old_" in row["uid"]]
    assert len(old) == ROWS
    finish(tools, api, "delete_index", indexUid=max(old))
    assert api.api.get(f"/indexes/old_{ROWS - 1}").status_code == 404


def test_make_a_field_filterable_and_list_by_it(api, tools, index):
    recent = {"indexUid": index, "filter": "year >= 2000"}
    assert "not filterable" in str(tools.error("get_documents", **recent))
    finish(tools, api, "putfilterable_attributes", indexUid=index, body=["year"])
    assert tools.rows("getfilterable_attributes", indexUid=index) == ["year"]
    assert api.get(f"/indexes/{index}/settings/filterable-attributes") == ["year"]
    assert tools.rows("get_documents", **recent) == FILMS[20:]


def test_delete_documents_by_id_and_by_filter(api, tools, index):
    finish(tools, api, "update_all", indexUid=index, filterableAttributes=["year"])
    finish(tools, api, "delete_document", indexUid=index, documentId="44")
    task = finish(tools, api, "delete_documents_by_filter", indexUid=index, filter="year < 1990")
    assert task["details"]["deletedDocuments"] == 10
    assert api.get(f"/indexes/{index}/documents", limit=100)["results"] == FILMS[10:44]
    assert tools.call("get_index_stats", indexUid=index)["numberOfDocuments"] == 34


def test_export_an_index_and_empty_it(api, tools, index):
    assert tools.rows("get_documents", indexUid=index) == FILMS
    finish(tools, api, "clear_all_documents", indexUid=index)
    assert api.get(f"/indexes/{index}/documents")["total"] == 0
    assert tools.rows("get_documents", indexUid=index) == []


def test_add_a_synonym_to_those_that_there_are(api, tools, index):
    finish(tools, api, "putsynonyms", indexUid=index, body={"tale": ["story"]})
    synonyms = tools.call("get_all", indexUid=index)["synonyms"] | {"port": ["harbour"]}
    assert found(api, index, q="port") == []
    finish(tools, api, "putsynonyms", indexUid=index, body=synonyms)
    assert len(found(api, index, q="port", limit=100)) == 30
    assert len(found(api, index, q="tale", limit=100)) == ROWS


def test_rank_the_newest_first(api, tools, index):
    rules = tools.rows("getranking_rules", indexUid=index)
    assert rules == api.get(f"/indexes/{index}/settings/ranking-rules")
    finish(tools, api, "update_all", indexUid=index, rankingRules=["year:desc", *rules])
    assert found(api, index, q="story", limit=3) == [44, 43, 42]


def test_switch_typo_tolerance_off_and_reset_the_settings(api, tools, index):
    finish(tools, api, "patchtypo_tolerance", indexUid=index, enabled=False)
    assert tools.call("gettypo_tolerance", indexUid=index)["enabled"] is False
    assert found(api, index, q="harbuor") == []
    finish(tools, api, "delete_all", indexUid=index)
    assert found(api, index, q="harbuor")


def test_copy_settings_to_a_new_index_and_swap_it_in(api, tools, index):
    settings = tools.call("get_all", indexUid="films")
    copied = {name: settings[name] for name in ("filterableAttributes", "synonyms", "faceting")}
    finish(tools, api, "update_all", indexUid="staging", **copied)
    finish(tools, api, "swap_indexes", body=[{"indexes": [index, "staging"]}])
    swapped, original = (api.get(f"/indexes/{uid}/settings") for uid in (index, "films"))
    assert all(swapped[name] == original[name] for name in copied)
    assert api.get("/indexes/staging/stats")["numberOfDocuments"] == ROWS


def test_issue_a_key_rename_it_and_revoke_it(api, tools):
    uid = str(uuid.uuid4())
    rights = {"actions": ["search"], "indexes": ["films"], "expiresAt": "2100-01-01T00:00:00Z"}
    tools.call("create_api_key", uid=uid, name="Site", **rights)
    tools.call("patch_api_key", uidOrKey=uid, name="Web site")
    assert rights.items() <= api.get(f"/keys/{uid}").items()
    assert [key["uid"] for key in tools.rows("list_api_keys") if key["name"] == "Web site"] == [uid]
    assert api.get(f"/keys/{uid}")["key"] not in str(tools.call("get_api_key", uidOrKey=uid))
    tools.call("delete_api_key", uidOrKey=uid)
    assert api.api.get(f"/keys/{uid}").status_code == 404


def test_make_a_dump_and_find_its_file(api, tools):
    task = finish(tools, api, "create_dump")
    assert (api.folder / "dumps" / f"{task['details']['dumpUid']}.dump").is_file()


def test_prune_the_history_of_an_index(api, tools, index):
    finish(tools, api, "putstop_words", indexUid=index, body=["story"])
    history = tools.rows("get_tasks", indexUids=[index])
    assert [task["type"] for task in history] == ["settingsUpdate", "documentAdditionOrUpdate"]
    finish(tools, api, "delete_tasks", uids=[history[-1]["uid"]])
    assert [task["uid"] for task in api.get("/tasks", indexUids=index)["results"]] == [
        history[0]["uid"]
    ]


# The jobs below need an edit, because the document is wrong.


def mend_inputs(tools, report):
    for finding in (each for entry in report.values() for each in entry["findings"]):
        if finding["edit"].startswith("Add `optional: true`"):
            for name in finding["edit"].split("need: ")[1].rstrip(".").split(", "):
                tools.at(finding["path"])[name]["optional"] = True
        else:
            assert finding["edit"].startswith("Delete this input")
            *inputs, name = finding["path"]
            del tools.at(inputs)[name]


def require_only_the_index(tool):
    for name, declared in tool["input"].items():
        declared["optional"] = name != "indexUid"


def test_verify_mends_the_inputs_of_reads_and_then_a_search_finds_every_hit(api, data, tmp_path):
    wrong = {"search_with_url_query", "get_documents", "get_document", "get_tasks"}
    with importing(api, data, tmp_path, *only("list_indexes", *wrong)) as tools:
        report = tools.verify()
        assert having(report, "fails", "loses") == wrong
        mend_inputs(tools, report)
        tools.save()
        assert having(tools.verify(), "ok") == {"list_indexes", *wrong}
        hits = tools.rows("search_with_url_query", indexUid="films", q="port", sort="year:asc")
        assert hits == [film for film in FILMS if "Harbour" in film["title"]]


def test_posts_that_are_described_wrongly_fail_with_the_reason_and_work_once_edited(
    api, data, index, tmp_path
):
    """`verify` sends none of these, so it is the API's own words that lead to each edit."""
    add, delete, unify = "replace_documents", "delete_documents_batch", "putdistinct_attribute"
    film, search = {"id": 100, "title": "New"}, "search_with_post"
    distinct = "/indexes/{indexUid}/settings/distinct-attribute"
    with importing(api, data, tmp_path, *only(add, delete, search, f"PUT {distinct}")) as tools:
        for tool, arguments, reason in [
            (add, {"body": [film], "csvDelimiter": ","}, "not support the use of a csv delimiter"),
            (unify, {"body": "year"}, "Content-Type `text/plain"),
            (delete, {"body": [1, 2]}, "NOT_FOUND"),
        ]:
            assert reason in str(tools.error(tool, indexUid=index, **arguments))
        assert api.get(f"/indexes/{index}/stats")["numberOfDocuments"] == ROWS

        declared = tools.spec["tools"]
        declared[add]["input"]["csvDelimiter"]["optional"] = True
        del declared[unify]["http"]["body"]
        declared[delete]["http"]["request"] = "POST /indexes/{indexUid}/documents/delete-batch"
        require_only_the_index(declared[search])  # the document spells the others in snake_case
        tools.save()
        for tool, body in {add: [film], delete: [1, 2], unify: "year"}.items():
            api.finished(tools.call(tool, indexUid=index, body=body)["taskUid"])
        assert tools.call(search, indexUid=index, q="New")["hits"] == [film]
    stored = api.get(f"/indexes/{index}/documents", limit=100)["results"]
    assert stored == [FILMS[0], *FILMS[3:], film]
    assert api.get(distinct.format(indexUid=index)) == "year"
