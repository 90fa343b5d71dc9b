"""examples/gitea, as a real process, against a real Gitea."""

import asyncio
import base64
import itertools
import json
import sys

import mcp
import mcp_types
import pytest

from tests.support.api import Api
from tests.support.processes import ROOT, Stdio, call
from tests.support.specs import contract_of
from toolcast.pipeline import build
from toolcast.spec import load_spec
from toolcast.testing import Client, check_contract

EXAMPLE = ROOT / "examples" / "gitea"
COMMAND = (sys.executable, "-m", "gitea_contract")
pytestmark = pytest.mark.xdist_group("gitea")


@pytest.fixture(scope="module")
def backlog(gitea):
    return gitea.new_repo("backlog", issues=120)


def serve(url, token):
    return Stdio(*COMMAND, cwd=EXAMPLE, env={"GITEA_URL": url, "GITEA_TOKEN": token})


@pytest.fixture
def server(gitea):
    with serve(gitea.url + "/", gitea.token) as started:
        yield started


def test_the_example_has_no_python_and_passes_the_audit_with_no_waiver():
    spec = load_spec(EXAMPLE / "tools.yaml")
    assert spec.enforce and build(spec).audit.passed
    assert all(tool.http and not tool.waive for tool in spec.callables)
    assert not (spec.waive or spec.handlers)


@pytest.mark.slow
def test_an_issue_is_created_read_edited_labelled_and_found_by_the_sdks_client(gitea, tmp_path):
    repo = gitea.new_repo("flow")
    env = {"GITEA_URL": gitea.url, "GITEA_TOKEN": gitea.token, "TOOLCAST_DB": str(tmp_path / "db")}

    async def work():
        started = mcp.StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:]], env=env, cwd=EXAMPLE
        )
        async with mcp.Client(started) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(f"gitea_{tool}", arguments)
                assert not result.is_error, result.content
                return result.structured_content

            await ask("create_issue", **repo, title="Other", idempotency_key="a")
            made = await ask(
                "create_issue", **repo, title="Naïve", body="zebra", idempotency_key="b"
            )
            issue = repo | {"number": made["number"]}
            assert (await ask("add_labels", **issue, labels=["bug"]))["labels"] == ["bug"]
            await ask("add_comment", **issue, body="Seen.", idempotency_key="c")
            assert (await ask("edit_issue", **issue, state="closed"))["title"] == "Naïve"
            read = await ask("get_issue", **issue)
            assert (read["body"], read["state"], read["url"]) == ("zebra", "closed", made["url"])
            assert not {"assignees", "invalid_fields"} & read.keys()  # Gitea sends null here
            assert [c["body"] for c in (await ask("list_comments", **issue))["comments"]] == [
                "Seen."
            ]
            for narrowed in ({"search": "zebra"}, {"labels": ["bug"]}):
                found = await ask("list_issues", **repo, state="all", **narrowed)
                assert [each["number"] for each in found["issues"]] == [made["number"]]
            assert "bug" in [each["name"] for each in (await ask("list_labels", **repo))["labels"]]
            assert [each["repo"] for each in (await ask("search_repos", query="flo"))["repos"]] == [
                "flow"
            ]

    asyncio.run(work())


@pytest.mark.slow
def test_files_are_listed_and_read_as_text(gitea, server):
    repo = gitea.new_repo("files")
    for path, data in {"a%20b/é%23.md": "héllo".encode(), "logo.png": b"\x89PNG\xff"}.items():
        gitea.post(f"/repos/acme/files/contents/{path}", content=base64.b64encode(data).decode())
    entries = server.call("gitea_list_files", repo)["entries"]
    assert {each["path"] for each in entries if each["is_file"]} == {
        "README.md",
        "a b/é#.md",
        "logo.png",
    }
    assert server.call("gitea_read_file", repo | {"path": "a b/é#.md"})["text"] == "héllo"
    image = server.call("gitea_read_file", repo | {"path": "logo.png", "ref": "main"})
    assert (image["size"], image["invalid_fields"]) == (5, ["text"])
    assert (
        server.call("gitea_read_file", repo | {"path": "../../../user"})["error"]
        == "INVALID_ARGUMENT"
    )


@pytest.mark.slow
def test_a_diff_a_resource_and_a_confirmed_delete(gitea, tmp_path):
    repo = gitea.new_repo("more", issues=2)
    made = gitea.post(
        "/repos/acme/more/contents/a/b.md", content=base64.b64encode(b"hello").decode()
    )
    env = {"GITEA_URL": gitea.url, "GITEA_TOKEN": gitea.token, "TOOLCAST_DB": str(tmp_path / "db")}

    async def answer(context, params):
        is_first = params.message == "Delete issue 1 of acme/more, with its comments, for good?"
        return mcp_types.ElicitResult(action="accept" if is_first else "decline")

    async def work():
        flags = ["--toolsets", "code,cleanup"]
        started = mcp.StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], *flags], env=env, cwd=EXAMPLE
        )
        async with mcp.Client(started, elicitation_callback=answer) as client:
            assert "list_issues" not in (await client.list_tools()).model_dump_json()
            shown = await client.call_tool(
                "gitea_show_commit", repo | {"sha": made["commit"]["sha"]}
            )
            assert shown.content[0].text.startswith("diff --git a/a/b.md")
            read = await client.read_resource("gitea://acme/more/files/a/b.md?ref=main")
            assert read.contents[0].text == "hello"
            for number in (1, 2):
                await client.call_tool("gitea_delete_issue", repo | {"number": number})

    asyncio.run(work())
    assert [each["number"] for each in gitea.api.get("/repos/acme/more/issues").json()] == [2]


@pytest.mark.slow
@pytest.mark.parametrize("limits", [(100, 7, 60), (3, 51, 20, 1, 100), (50,)])
def test_120_issues_come_once_each_with_limits_above_giteas_cap(gitea, server, backlog, limits):
    assert len(gitea.api.get("/repos/acme/backlog/issues", params={"limit": 100}).json()) == 50
    numbers, more = [], {}
    for limit in itertools.cycle(limits):
        page = server.call("gitea_list_issues", backlog | more | {"limit": limit})
        assert page["total"] == 120
        assert len(page["issues"]) == min(limit, 120 - len(numbers))
        numbers += [issue["number"] for issue in page["issues"]]
        if "next_cursor" not in page:
            break
        more = {"cursor": page["next_cursor"]}
    assert sorted(numbers) == list(range(1, 121))


@pytest.mark.slow
def test_30_issues_take_under_a_tenth_of_what_gitea_sends(gitea, server, backlog):
    """FastMCP's `from_openapi` passes on all of it."""
    whole = gitea.api.get("/repos/acme/backlog/issues", params={"limit": 30}).json()
    result = server.ask(call("gitea_list_issues", backlog | {"limit": 30}))["result"]
    assert len(result["structuredContent"]["issues"]) == len(whole) == 30
    assert len(result["content"][0]["text"]) < len(json.dumps(whole, separators=(",", ":"))) / 10


@pytest.mark.slow
def test_a_create_retried_after_a_restart_makes_one_issue(gitea, server):
    arguments = gitea.new_repo("retry") | {"title": "Once", "idempotency_key": "k"}
    first = server.call("gitea_create_issue", arguments)
    with serve(gitea.url, gitea.token) as restarted:
        assert restarted.call("gitea_create_issue", arguments) == first
    assert len(gitea.api.get("/repos/acme/retry/issues").json()) == 1


@pytest.mark.slow
def test_refusals_get_their_codes_and_leave_the_key_free(gitea, server):
    repo = gitea.new_repo("codes")
    arguments = repo | {"title": "Later", "idempotency_key": "k"}
    with serve(gitea.url, "0" * 40) as wrong:
        refused = wrong.call("gitea_create_issue", arguments)
        assert (refused["error"], refused["upstream_status"]) == ("FORBIDDEN", 401)
        assert "0" * 40 not in json.dumps(refused) + wrong.stderr
    assert server.call("gitea_list_issues", repo | {"repo": "absent"})["error"] == "NOT_FOUND"
    gitea.api.patch("/repos/acme/codes", json={"archived": True}).raise_for_status()
    assert server.call("gitea_create_issue", arguments)["error"] == "REPO_ARCHIVED"
    gitea.api.patch("/repos/acme/codes", json={"archived": False}).raise_for_status()
    assert server.call("gitea_create_issue", arguments)["number"] == 1


def test_a_wrong_enum_is_refused_before_any_request():
    with Api() as api, serve(api.url, "token") as server:
        refused = server.call("gitea_list_issues", {"owner": "a", "repo": "b", "state": "close"})
    assert refused["violations"][0]["did_you_mean"] == "closed"
    assert not api.seen


@pytest.mark.slow
def test_every_example_in_the_spec_works(gitea):
    gitea.new_repo("website", issues=25)
    contract = contract_of(load_spec(EXAMPLE / "tools.yaml"))
    settings = {"url": gitea.url, "token": gitea.token}
    # Only the example that names a commit cannot work on a new repository.
    with (
        Client(contract, config=settings, answers={"confirm": True}) as client,
        pytest.warns(match="No call of gitea_show_commit came"),
    ):
        check_contract(client, reach_upstream=True)
    assert gitea.api.get("/repos/acme/website/issues/26").json()["title"] == "Footer link is broken"
