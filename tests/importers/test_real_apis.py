"""Imported specs, not edited, at work on a real Gitea and a real Alertmanager."""

import asyncio
import base64
import os
import sys

import mcp
import pytest

from tests.conftest import need
from tests.support import alertmanager
from tests.support.processes import toolcast


def work_through(folder, name, settings, work):
    """`work` gets a function that calls a tool of the generated server with the SDK's client."""
    generated = toolcast("generate", "tools.yaml", "--out", ".", cwd=folder)
    assert generated.returncode == 0, generated.stderr
    command = {"command": sys.executable, "args": ["-m", f"{name}_contract"]}
    started = mcp.StdioServerParameters(**command, env={**os.environ, **settings}, cwd=folder)

    async def session():
        async with mcp.Client(started) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(f"{name}_{tool}", arguments)
                assert not result.is_error, result.content
                assert "invalid_fields" not in result.structured_content
                return result.structured_content

            await work(ask)

    asyncio.run(session())


async def every_row(ask, tool, **arguments):
    rows, cursor = [], {}
    while True:
        page = await ask(tool, **arguments, **cursor)
        rows += page["items"]
        if not page.get("next_cursor"):
            return rows
        cursor = {"cursor": page["next_cursor"]}


@pytest.mark.slow
@pytest.mark.xdist_group("gitea")
def test_giteas_served_document_creates_edits_pages_through_and_closes_issues(gitea, tmp_path):
    arguments = ("--name", "gitea", "--tag", "issue", "--out", "tools.yaml")
    done = toolcast("import", f"{gitea.url}/swagger.v1.json", *arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    repo = gitea.new_repo("imported", issues=56)

    async def work(ask):
        new = {"title": "Crash on start", "body": "It stops.", "idempotency_key": "create-1"}
        made = await ask("issue_create_issue", **repo, **new)
        assert await ask("issue_create_issue", **repo, **new) == made
        issue = {**repo, "index": made["number"]}
        edited = await ask("issue_edit_issue", **issue, title="Crash", idempotency_key="rename-1")
        assert (edited["title"], edited["body"]) == ("Crash", "It stops.")
        log = {"attachment": base64.b64encode(b"\xff\x00log").decode(), "name": "log.txt"}
        attached = await ask(
            "issue_create_issue_attachment", **issue, **log, idempotency_key="attach-1"
        )
        assert (attached["name"], attached["size"]) == ("log.txt", 5)
        for limit in (7, 100):  # Gitea gives at most 50 rows a page
            rows = await every_row(ask, "issue_list_issues", **repo, limit=limit)
            assert sorted(row["number"] for row in rows) == list(range(1, 58))
        await ask("issue_edit_issue", **issue, state="closed", idempotency_key="closing-1")
        closed = await every_row(ask, "issue_list_issues", **repo, state="closed")
        assert [(row["number"], row["title"]) for row in closed] == [(57, "Crash")]

    token = {"GITEA_AUTHORIZATION_HEADER_TOKEN": f"token {gitea.token}"}
    work_through(tmp_path, "gitea", {"GITEA_URL": f"{gitea.url}/api/v1", **token}, work)
    assert gitea.api.get("/repos/acme/imported/issues/57").json()["state"] == "closed"


def test_alertmanagers_document_creates_edits_pages_through_and_ends_silences(data, tmp_path):
    need(alertmanager.PROGRAM, "Alertmanager is not installed")
    arguments = ("--name", "alerts", "--tag", "silence", "--out", "tools.yaml")
    done = toolcast("import", data / "openapi" / "alertmanager.yaml", *arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    def silence(number):
        return {
            "matchers": [{"name": "host", "value": f"db{number}", "isRegex": False}],
            "startsAt": "2100-01-01T00:00:00Z",
            "endsAt": "2100-01-02T00:00:00Z",
            "createdBy": "ops",
            "comment": "Upkeep.",
            "idempotency_key": f"silence-{number}",
        }

    async def work(ask):
        ids = [(await ask("post_silences", **silence(n)))["silenceID"] for n in range(25)]
        assert (await ask("post_silences", **silence(0)))["silenceID"] == ids[0]
        edit = {"id": ids[0], "comment": "Longer upkeep.", "idempotency_key": "editing-1"}
        await ask("post_silences", **silence(0) | edit)
        assert (await ask("get_silence", silenceID=ids[0]))["comment"] == "Longer upkeep."
        paged = await every_row(ask, "get_silences", limit=7)
        assert sorted(row["id"] for row in paged) == sorted(ids)
        filtered = await every_row(ask, "get_silences", filter=['host="db3"'])
        assert [row["id"] for row in filtered] == [ids[3]]
        await ask("delete_silence", silenceID=ids[0], idempotency_key="ending-1")
        assert real.get(f"/silence/{ids[0]}")["status"]["state"] == "expired"
        assert len(real.get("/silences")) == 25

    with alertmanager.Alertmanager(tmp_path) as real:
        work_through(tmp_path, "alerts", {"ALERTS_URL": real.url}, work)
