"""Which tools a search finds, and in what order."""

import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.processes import toolcast
from tests.support.specs import contract_of, spec_of
from toolcast.runtime.app.search import Index
from toolcast.runtime.contract.tool import Tool
from toolcast.schema.validation import Input
from toolcast.spec import load_spec

REQUESTS = Path(__file__).with_name("gitea_requests.csv")  # model-labelled
TOOLS = {
    "create_issue": {"does": "Create an issue.", "effect": "write"},
    "edit_issue_comment": {"does": "Edit a comment.", "effect": "destructive"},
    "edit_issue": {"does": "Edit an issue.", "effect": "destructive"},
    "delete_issue": {"does": "Delete an issue.", "effect": "destructive"},
    "list_issues": {"does": "List issues.", "effect": "read"},
    "list_pull_requests": {"does": "List pull requests.", "effect": "read"},
    "get_file": {"does": "Get a file.", "effect": "read"},
    "queue_depth": {
        "title": "Backlog gauge",
        "does": "Counts waiting work.",
        "use_when": "the cluster is sluggish.",
        "avoid_when": "you want a zebra.\nOr a giraffe.\n\nOr an okapi.",
        "returns": "a histogram.",
        "effect": "read",
        "input": {"lane": {"type": "string", "enum": ["express", "bulk"]}},
    },
    "flush_queue": {"does": "Empties it.", "avoid_when": "a zebra\nor a llama.", "effect": "write"},
}
AWKWARD = [
    *('"', "'", "*", "issue*", "NEAR(a b)", "AND", "a OR", "NOT", "-", "name:", "^", "(", "{a}:"),
    *("\0", "\ud800", "🙂", "\u0301", "検索", "\u0e31", "_", " ", "", "x" * 1000, "a " * 500),
]


def plain(name, description, schema=None):
    arguments = Input(schema or {"type": "object"})
    return Tool(name=name, description=description, method=name, input=arguments, parse=dict)


def index_of(descriptions):
    return Index([plain(*each) for each in descriptions.items()], None)


def declared(tools):
    return Index(contract_of(spec_of(tools, server={"namespace": "demo"})).tools, "demo")


def found(index, query, limit=5):
    return [tool.name.removeprefix("demo_") for tool in index.find(query, limit)]


@pytest.fixture(scope="module")
def index():
    return declared(TOOLS)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("Open a ticket about the login page", "create_issue"),
        ('File a bug titled "Cannot delete a comment"', "create_issue"),
        ("Which issues are open?", "list_issues"),
        ("show the open issues", "list_issues"),
        ("Close issue 42", "edit_issue"),
        ("Issue 27 is done, so close it", "edit_issue"),
        ("Reopen #17", "edit_issue"),
        ("Fix my comment on issue 3", "edit_issue_comment"),
        ("Get rid of issue 9", "delete_issue"),
        ("any PRs?", "list_pull_requests"),
        ("Show me notes.md", "get_file"),
    ],
)
def test_everyday_words_find_the_tool(index, query, best):
    assert found(index, query)[0] == best


@pytest.mark.parametrize("word", ["depth", "gauges", "counting", "sluggish", "histogram", "bulk"])
def test_all_that_a_spec_says_of_a_tool_is_searched(index, word):
    assert found(index, word) == ["queue_depth"]


@pytest.mark.parametrize("word", ["zebra", "giraffe", "okapi", "llama", "avoid"])
def test_what_a_tool_is_not_for_is_not_searched(index, word):
    assert found(index, word) == []


@pytest.mark.parametrize("word", ["retry", "undone", "effects", "returns", "demo"])
def test_what_all_tools_say_is_not_searched(index, word):
    assert found(index, word) == []


def test_the_verb_chooses_between_effects():
    effects = {"red": "read", "green": "write", "blue": "destructive"}
    index = declared({name: {"does": "Lamps.", "effect": each} for name, each in effects.items()})
    queries = ("Which lamps?", "Please add a lamp", "Erase the lamp")
    assert [found(index, query)[0] for query in queries] == list(effects)


def test_a_deprecated_tool_follows_its_replacement():
    tool = {"does": "Lights a lamp.", "effect": "write"}
    index = declared({"old": tool | {"deprecated": {"use": "fresh"}}, "fresh": tool})
    assert found(index, "lamp") == ["fresh", "old"]


@pytest.mark.parametrize("name", TOOLS)
def test_a_name_gives_its_tool_first(index, name):
    for query in (name, f"demo_{name}", f" {name}\n", name.replace("_", " ").title()):
        assert found(index, query)[0] == name


def test_an_exact_name_wins_over_one_that_is_alike():
    names = ["getUser", "get_user", "get-user", "demo_x", "demo_demo_x", "it", "_"]
    index = Index([plain(name, "Gets a user.") for name in names], "demo")
    assert [index.find(name, 1)[0].name for name in names] == names


def test_names_in_any_style_are_split():
    index = index_of({"getHTTPStatus": None, "send-mail": None, "files.copy": None, "GitHub": ""})
    queries = ("http", "mail", "copy", "on github")
    assert [found(index, query) for query in queries] == [
        ["getHTTPStatus"],
        ["send-mail"],
        ["files.copy"],
        ["GitHub"],
    ]


@pytest.mark.parametrize(
    ("description", "query"),
    [
        ("Crée une réservation.", "RESERVATION"),
        ("Zeigt die Straße.", "strasse"),
        ("Удаляет заказ.", "Заказ"),
        ("查询城市的天气预报", "明天天气怎么样"),
        ("PDFを検索します", "pdf"),
        ("猫の写真", "猫"),
        ("주문을 취소합니다", "주문 취소"),
        ("ค้นหาโรงแรม", "โรงแรม"),
        ("मौसम की जानकारी", "मौसम"),
        ("يرسل رسالة", "رسالة"),
    ],
)
def test_other_languages_are_found_by_their_words(description, query):
    index = index_of({"first": "Something else. 发送邮件 समय", "second": description})
    assert found(index, query) == ["second"]


@pytest.mark.parametrize("query", [*AWKWARD, "what is the"], ids=lambda query: ascii(query[:12]))
def test_a_query_is_never_search_syntax(index, query):
    if "issue" not in query:
        assert found(index, query) == []
    assert "queue_depth" in found(index, f"histogram {query} sluggish")


@given(st.lists(st.text() | st.sampled_from([*AWKWARD, *TOOLS])).map(" ".join), st.integers(1, 9))
def test_any_query_gives_the_start_of_one_ranking(index, query, limit):
    ranking = found(index, query, 99)
    assert len(set(ranking)) == len(ranking)
    assert found(index, query, limit) == ranking[:limit]


@given(st.text())
def test_any_description_can_be_indexed(text):
    assert "one" in found(index_of({"one": f"Lamps. {text}"}), "lamp")


def test_a_strange_schema_or_no_tool_is_no_error():
    schema = {"properties": {"lamp": True, "b": {"enum": [1, None, {}], "description": 7}}}
    assert found(Index([plain("one", None, schema)], None), "lamp") == ["one"]
    assert found(Index([], None), "lamp") == []


def test_equal_tools_keep_their_order():
    names = ["zeta", "alpha", "omega"]
    assert found(index_of(dict.fromkeys(names, "Lamps.")), "lamp") == names


def test_any_thread_may_search(index):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: found(index, "close an issue"), range(100)))
    assert results == [found(index, "close an issue")] * 100


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_two_thirds_of_toole_are_in_the_top_five(data):
    index = index_of(json.loads((data / "tool-search" / "tools.json").read_bytes()))
    rows = rows_of(data / "tool-search" / "test.csv")
    assert sum(row["Tool"] in found(index, row["Query"]) for row in rows) / len(rows) >= 0.66


def test_four_fifths_of_everyday_requests_to_gitea_are_in_the_top_five(data, tmp_path):
    def route(method, path):
        return method.upper(), re.sub("{.*?}", "{}", path)  # an import may rename a parameter

    document, spec = data / "openapi" / "gitea.json", tmp_path / "tools.yaml"
    toolcast("import", document, "--all", "--out", spec).check_returncode()
    contract = contract_of(load_spec(spec))
    index = Index(contract.tools, contract.namespace)
    routes = {
        operation["operationId"]: route(method, path)
        for path, item in json.loads(document.read_bytes())["paths"].items()
        for method, operation in item.items()
    }

    def is_found(row):
        actions = [tool.action for tool in index.find(row["request"], 5)]
        wanted = {routes[name] for name in row["operations"].split()}
        return any(route(action.method, action.path) in wanted for action in actions)

    rows = rows_of(REQUESTS)
    missed = [row["request"] for row in rows if not is_found(row)]
    print(f"\n{len(rows) - len(missed)} of {len(rows)} are in the top five")
    assert len(missed) <= len(rows) / 5, missed
