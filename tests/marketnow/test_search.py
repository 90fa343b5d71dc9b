import contextlib
from pathlib import Path

import pytest

from marketnow.catalog import index
from marketnow.catalog.placeholders import is_placeholder
from marketnow.catalog.stems import stem
from marketnow.tools import Tools
from marketnow_contract.registry import CONTRACT
from tests.marketnow import relevance
from tests.marketnow.listings import entry, slugs
from tests.support.processes import run, script
from toolcast.runtime.store import Store
from toolcast.testing import Client

REQUESTS = sorted(Path(__file__).with_name("requests").glob("*.toml"))
on_the_snapshot = pytest.mark.xdist_group("snapshot")


@pytest.fixture(scope="module")
def snapshot(request, data, tmp_path_factory):
    """Gives a client of the registry snapshot in either database. Each is imported once."""
    clients = {}

    def client_of(kind):
        if kind not in clients:
            if kind == "sqlite":
                db = f"sqlite:///{tmp_path_factory.mktemp('snapshot') / 'store.db'}"
            else:
                db = request.getfixturevalue("cluster").new_database()
            source = data / "catalog" / "registry.json"
            done = run(script("marketnow"), "--db", db, "catalog", "import", source)
            assert done.returncode == 0, done.stderr
            clients[kind] = stack.enter_context(Client(CONTRACT, db=db))
        return clients[kind]

    with contextlib.ExitStack() as stack:
        yield client_of


def recommended(client, task, limit=5):
    found = client.call("recommend_skills", task=task, limit=limit)["recommendations"]
    return [skill["name"] for skill in found]


@pytest.mark.slow
@on_the_snapshot
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
@pytest.mark.parametrize("files", ["tuning.toml", "held_out*.toml"])
def test_nine_requests_in_ten_have_a_helpful_skill_in_the_top_three(snapshot, files, kind):
    requests = {}
    for file in REQUESTS:
        requests |= relevance.requests_in(file) if file.match(files) else {}
    missed = relevance.misses(snapshot(kind), requests)
    assert requests
    assert 10 * len(missed) <= len(requests), missed


@on_the_snapshot
def test_both_databases_give_the_same_answers(snapshot):
    for task in (task for file in REQUESTS for task in relevance.requests_in(file)):
        for tool, field in (("recommend_skills", "task"), ("search_skills", "query")):
            answers = [snapshot(k).call(tool, {field: task}) for k in ("sqlite", "postgresql")]
            for answer in answers:
                answer.pop("next_cursor", None)
            assert answers[0] == answers[1], task


@on_the_snapshot
def test_hyphens_filler_and_synonyms_in_the_real_registry(snapshot):
    client = snapshot("sqlite")
    assert slugs(client, query="to-do") == slugs(client, query="todo")
    assert client.call("search_skills", query="to-do")["total"] == 2
    assert recommended(client, "to-do") == recommended(client, "todo")
    assert "todo" in slugs(client, query="my to do list")[0]
    assert slugs(client, query="going") == recommended(client, "going") == []
    assert "kekwanu-syncline-mcp-server-go" in slugs(client, query="Go")
    assert "shinpr-mcp-image" in slugs(client, query="photo")


@pytest.mark.parametrize(
    ("typed", "meant", "best"),
    [
        ("githbu", "github", "GitHub"),
        ("igthub", "github", "GitHub"),
        ("slak", "slack", "Slack"),
        ("reddis", "redis", "Redis"),
        ("grafena", "grafana", "Grafana"),
        ("kubernetis", "kubernetes", "Kubernetes"),
        ("kuberneetis", "kubernetes", "Kubernetes"),
        ("pfd", "pdf", "MarkItDown"),
    ],
)
def test_a_misspelling_is_corrected_and_the_result_says_so(client, typed, meant, best):
    found = client.call("search_skills", query=typed)
    advice = client.call("recommend_skills", task=typed)
    assert found["corrections"] == advice["corrections"] == [{"typed": typed, "searched": meant}]
    assert found["skills"][0]["name"] == advice["recommendations"][0]["name"] == best
    assert found["partial_match"] is False


@pytest.mark.parametrize("word", ["dinner", "sheep", "going", "2025", "context8", "天気"])
def test_other_unknown_words_are_left_alone(client, word):
    assert client.call("search_skills", query=word)["corrections"] == []


def test_an_unlisted_skills_words_are_not_offered(client, load, operate):
    load(entry("a", "Herds alpacas."))
    assert slugs(client, query="alpcaas") == ["acme-a"]
    operate("catalog", "remove", "acme-a")
    assert client.call("search_skills", query="alpcaas")["corrections"] == []


def test_the_result_says_when_it_has_only_partial_matches(client):
    def outcome(**arguments):
        found = client.call("search_skills", arguments)
        return found["partial_match"], bool(found["total"])

    assert (
        outcome(query="slack messages")
        == outcome(query="pull request")
        == outcome()
        == (False, True)
    )
    assert outcome(query="slack invoices") == (True, True)
    assert outcome(query="zzyzx") == (False, False)
    assert outcome(query="slack messages", category="Finance") == (False, False)


def test_a_compound_is_found_however_it_is_written(client, load):
    load(entry("a", "Sells e-bikes."), entry("b", "Repairs ebikes."), entry("c", "A sheepdog."))
    for query in ("e-bike", "ebike"):
        assert sorted(slugs(client, query=query)) == ["acme-a", "acme-b"]
    assert slugs(client, query="sheep dog") == slugs(client, query="sheep-dog") == ["acme-c"]


def test_the_word_itself_comes_before_a_synonym_and_a_placeholder_last(client, load):
    load(
        entry("photo", "Description of my MCP server"),
        entry("a", "Crops pictures."),
        entry("b", "Crops photos."),
    )
    ours = ["acme-b", "acme-a", "acme-photo"]
    assert [slug for slug in slugs(client, query="photo") if slug in ours] == ours
    assert [name for name in recommended(client, "photo", 20) if name in ours] == ours


def test_recommendations_cover_each_part_of_a_task(client, load):
    load(*(entry(f"alpaca{n}", "Alpaca alpaca herding.") for n in range(3)))
    load(*(entry(f"z{n}", "Counts and herds any yak.") for n in range(4)))
    assert recommended(client, "alpaca yak", 3) == ["acme-alpaca0", "acme-z0", "acme-alpaca1"]


def test_a_recommendation_shows_its_price(client, operate):
    operate("catalog", "price", "xero", "2.50")
    best = client.call("recommend_skills", task="xero")["recommendations"][0]
    assert (best["price"], best["currency"]) == (2.5, "USD")


def test_new_listings_do_not_reorder_the_pages_of_a_query(client, load):
    asked = {"query": "database browser invoices"}
    whole = slugs(client, **asked, limit=50)
    first = client.call("search_skills", asked, limit=2)
    load(*(entry(f"a{number}", "Sends invoices.") for number in range(40)))
    assert slugs(client, **asked, limit=50, cursor=first["next_cursor"]) == whole[2:]


def test_the_index_follows_every_change(db, client, load, operate, github):
    url = github.put("acme/a")
    load(entry("a", repository={"url": url}), entry("b"), entry("c"), entry("d"))
    load(entry("e", "Shears llamas.", namespace="org.other", repository={"url": url}))
    load(entry("b", "Counts goats."), entry("c", status="deleted"))
    operate("catalog", "edit", "acme-d", "--name", "Tally")
    operate("catalog", "remove", "slack")
    operate("catalog", "remove", "xero")
    operate("catalog", "approve", "xero")
    client.call("submit_skill", repo_url=github.put("sea/tides"))
    store = Store(db, "marketnow", Tools.store_migrations)
    with contextlib.closing(store), store.transaction(write=False) as read:
        stored = set(map(tuple, read.execute("SELECT * FROM marketnow_index_terms")))
        shown = read.execute(
            "SELECT * FROM marketnow_skills WHERE status = 'listed' AND duplicate_of IS NULL"
        )
        terms = index.entries(shown).terms
    assert stored == {(term, *each) for term in terms for each in terms[term].items()}


@pytest.mark.parametrize(
    "forms",
    [
        "scrape scrapes scraped scraping scraper scrapers",
        "query queries querying",
        "translate translation translator",
        "scan scanning scanner",
        "manage manager management",
        "pay pays paying",
        "analyze analyse analysing",
        "monitor monitors monitoring",
    ],
)
def test_the_forms_of_a_word_have_one_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize(
    "pair", ["go going", "not note", "plan plane", "new news", "file filing", "app apply"]
)
def test_different_words_have_different_stems(pair):
    assert len(set(map(stem, pair.split()))) == 2


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("An MCP server that provides [describe what your server does]", True),
        ("Non functional server (yet)", True),
        ("Still work in progress", True),
        ("", True),
        ("Limits the work in progress on a Kanban board.", False),
        ("A simple todo list", False),
        ("天気予報", False),
    ],
)
def test_placeholders(description, expected):
    assert is_placeholder(description) is expected
