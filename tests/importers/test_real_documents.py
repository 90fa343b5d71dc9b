"""Eleven published OpenAPI documents, each imported whole and not edited."""

import itertools
import json
import re
import sys
from types import SimpleNamespace

import pytest

from tests.importers.second_opinion import Validator, as_openapi_3
from tests.support.api import Api, reply
from tests.support.processes import ROOT, Stdio, request, run, script, toolcast
from toolcast.importers.openapi.catalogue import route
from toolcast.schema.samples import sample, samples
from toolcast.spec import load_spec

pytestmark = pytest.mark.xdist_group("mypy")

OPERATIONS = {
    "adyen-transfers.yaml": 12,
    "alertmanager.yaml": 9,
    "discord.json": 242,
    "docker-engine.yaml": 108,
    "gitea.json": 467,
    "kratos.json": 60,
    "meilisearch.json": 113,
    "museum.yaml": 8,
    "petstore.yaml": 19,
    "qdrant.json": 69,
    "twilio-messaging.yaml": 58,
}
DOCUMENTS = [
    name if count < 10 or name == "petstore.yaml" else pytest.param(name, marks=pytest.mark.slow)
    for name, count in OPERATIONS.items()
]
SKIPPED = {"docker-engine.yaml": ["skipped POST /session: it switches to another protocol"]}
# The characters in the tool lists of FastMCP 4.2.11's `from_openapi`, which loads no others.
PEER_LISTS = {
    "petstore.yaml": 9_451,
    "museum.yaml": 12_160,
    "twilio-messaging.yaml": 236_657,
    "adyen-transfers.yaml": 280_138,
    "qdrant.json": 808_883,
    "kratos.json": 912_480,
}


@pytest.fixture(scope="module")
def imports(data, tmp_path_factory):
    made = {}

    def imported(name):
        if name not in made:
            folder, document = tmp_path_factory.mktemp("api"), data / "openapi" / name
            done = toolcast("import", document, "--all", "--out", folder / "tools.yaml")
            assert done.returncode == 0, done.stderr
            generated = toolcast("generate", "tools.yaml", "--out", ".", cwd=folder)
            assert generated.returncode == 0, generated.stderr
            spec = load_spec(folder / "tools.yaml")
            made[name] = SimpleNamespace(
                document=document, folder=folder, spec=spec, warnings=done.stderr.splitlines()
            )
        return made[name]

    return imported


def serve(made, url):
    command = (sys.executable, "-m", made.spec.package, "--url", url)
    return Stdio(*command, cwd=made.folder)


def least_and_fullest(shape):
    least = sample(shape)
    yield least
    filled = {
        name: next((value for value in samples(field) if value not in ([], {})), sample(field))
        for name, field in shape.properties.items()
        if name not in ("cursor", "set_null")
    }
    yield least | filled


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_operation_is_carried_or_skipped_with_its_reason(imports, name):
    made = imports(name)
    skipped = [line.removeprefix("warning: ") for line in made.warnings if ": skipped " in line]
    assert skipped == SKIPPED.get(name, [])
    assert len(made.spec.tools) + len(skipped) == OPERATIONS[name]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_package_passes_ruff_and_mypy(imports, name):
    made = imports(name)
    for check in (
        ("ruff", "check", "--isolated"),
        ("ruff", "check", "--config", ROOT / "pyproject.toml"),
        ("mypy", "--strict"),
    ):
        checked = run(script(check[0]), *check[1:], made.spec.package, cwd=made.folder)
        assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_tools_requests_pass_an_independent_validator(imports, name):
    made, keys = imports(name), itertools.count()
    document = as_openapi_3(made.document, made.folder)
    paths = {route(path): path for path in document["paths"]}
    with Api(reply(status=404)) as api, serve(made, api.url) as server:
        validator = Validator(document, api.url)
        for tool in made.spec.tools:
            for arguments in least_and_fullest(tool.input.shape):
                key = {"idempotency_key": f"key-{next(keys):08}"} if tool.idempotency else {}
                answer = server.call(tool.name, arguments | key)
                is_numbered = tool.http.paging and tool.http.paging.page  # it seeks its first page
                assert len(api.seen) == 1 or (is_numbered and api.seen), (tool.key, answer)
                operation = tool.http.method.lower(), paths[route(tool.http.path)]
                assert validator.faults(*operation, api.last) == [], tool.key
                api.seen.clear()


def test_the_validator_refuses_a_wrong_request(imports):
    made = imports("petstore.yaml")
    with Api(reply(status=404)) as api, serve(made, api.url) as server:
        server.call("petstore_find_pets_by_status", {"status": "sold"})
        validator = Validator(as_openapi_3(made.document, made.folder), api.url)
    assert not validator.faults("get", "/pet/findByStatus", api.last)
    assert validator.faults("get", "/pet/findByTags", api.last)
    api.last.target = api.last.target.replace("sold", "lost")
    assert validator.faults("get", "/pet/findByStatus", api.last)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_what_no_person_need_write_passes_the_audit(imports, name):
    made = imports(name)
    audit = (made.folder / made.spec.package / "AUDIT.md").read_text()
    statuses = dict(re.findall(r"^\| \*\*([AFGJ])\*\* [^|]+\| ([A-Z ]+) \|", audit, re.MULTILINE))
    assert statuses.pop("J") in ("PASS", "WARN")  # a whole API has more tools than some hosts like
    assert statuses == dict.fromkeys("AFG", "PASS")


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_fresh_import_fits_its_document_even_with_no_lock_file(imports, name, tmp_path):
    made = imports(name)
    (tmp_path / "tools.yaml").write_bytes((made.folder / "tools.yaml").read_bytes())
    done = toolcast("import", made.document, "--check", "--out", tmp_path / "tools.yaml")
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_the_lists_total_under_half_of_the_peers(imports):
    total = 0
    for name in PEER_LISTS:
        with serve(imports(name), "http://127.0.0.1:9") as server:
            listed = server.ask(request("tools/list"))["result"]
        assert len(listed["tools"]) == OPERATIONS[name]
        total += len(json.dumps(listed))
    assert total < sum(PEER_LISTS.values()) / 2
