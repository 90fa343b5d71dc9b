"""The document that Gitea serves, imported and not edited, compared with that Gitea."""

import base64

import pytest

from tests.real.compare import compare_reads
from tests.real.imported import Imported, having, only
from tests.support.gitea import USER

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("gitea")]
ROWS = 63  # its own pages have 30 rows
REPO = f"/repos/{USER}/compared"


@pytest.fixture(scope="module")
def known(gitea):
    """Seeds Gitea, and gives the arguments that name what it made."""
    post, put = gitea.post, lambda path: gitea.api.put(path).raise_for_status()
    gitea.new_repo("compared", issues=ROWS)
    post("/orgs", username="guild")
    post("/orgs/guild/repos", name="shared")
    for number in range(ROWS):
        label = post(f"{REPO}/labels", name=f"area/{number}", color="#00aabb")
        milestone = post(f"{REPO}/milestones", title=f"Sprint {number:02}")
        comment = post(f"{REPO}/issues/1/comments", body=f"Größe {number} 🙂")
    org_label = post("/orgs/guild/labels", name="shared", color="#00aabb")
    text = base64.b64encode(b"Notes.\n").decode()
    change = post(f"{REPO}/contents/notes.txt", content=text, branch="main", new_branch="notes")
    pull = post(f"{REPO}/pulls", title="Add notes", base="main", head="notes", assignee=USER)
    review = post(f"{REPO}/pulls/{pull['number']}/reviews", body="Fine.", event="COMMENT")
    release = post(f"{REPO}/releases", tag_name="v1", name="First", target="main")
    sha = change["commit"]["sha"]
    post(f"{REPO}/statuses/{sha}", state="success", context="tests")
    post(f"{REPO}/issues/1/labels", labels=[label["id"]])
    post(f"{REPO}/issues/1/reactions", content="heart")
    post(f"{REPO}/issues/1/times", time=60)
    post(f"{REPO}/issues/1/dependencies", owner=USER, repo="compared", index=2)
    post(f"{REPO}/wiki/new", title="Home", content_base64=text)
    post(f"{REPO}/branch_protections", rule_name="stable")
    put(f"{REPO}/topics/tools")
    put(f"/user/starred/{USER}/compared")
    upload = {"attachment": ("log.txt", b"It stops.")}
    attached = gitea.api.post(f"{REPO}/issues/1/assets", files=upload).raise_for_status().json()
    return {
        "": {"owner": USER, "repo": "compared", "username": USER, "user": USER, "org": "guild"}
        | {"index": 1, "sha": sha, "ref": sha, "branch": "notes", "tag": "v1", "q": "tools"}
        | {"filepath": "README.md", "pageName": "Home", "diffType": "diff", "collaborator": USER}
        | {"base": "main", "head": "notes", "basehead": "main...notes"},
        "/pulls/": {"index": pull["number"], "id": review["id"]},
        "/labels/": {"id": label["id"]},
        "^/orgs/.*/labels/": {"id": org_label["id"]},
        "/milestones/": {"id": str(milestone["id"])},
        "/comments/": {"id": comment["id"]},
        "/releases/": {"id": release["id"]},
        "/git/refs/": {"ref": "heads"},
        "/issues/{index}/assets/": {"attachment_id": attached["id"]},
        "^/teams/": {"id": gitea.api.get("/orgs/guild/teams").json()[0]["id"], "repo": "shared"},
        "^/licenses/": {"name": "MIT"},
        "^/gitignore/": {"name": "Python"},
        "^/label/": {"name": "Default"},
        "/branch_protections/": {"name": "stable"},
    }


def by_link(answer):
    """Some lists have no Link header, and show that there is more only by their total."""
    if link := answer.links.get("next"):
        return link["url"]
    rows, page = answer.json(), int(answer.url.params.get("page", 1))
    total = int(answer.headers.get("X-Total-Count", 0))
    if isinstance(rows, list) and len(rows) == 30 and page * 30 < total:
        return answer.url.copy_set_param("page", page + 1)
    return None


def importing(gitea, folder, *selection):
    settings = {"url": f"{gitea.url}/api/v1", "authorization_header_token": f"token {gitea.token}"}
    return Imported(folder, f"{gitea.url}/swagger.v1.json", settings, *selection)


def test_every_read_gives_what_gitea_does(gitea, known, tmp_path):
    with importing(gitea, tmp_path, "--read-only") as tools:
        report = compare_reads(tools, gitea.api, known, by_link, varying={"units"})  # in any order
    assert not report.faults
    assert set(report.confessed) == {"topic_search", "get_user_settings"}  # see the next test
    assert len(report.compared) >= 165
    assert len(report.long_lists) >= 10
    assert report.values > 45_000


def test_verify_mends_the_objects_that_the_document_calls_lists(gitea, known, tmp_path):
    with importing(gitea, tmp_path, *only("topicSearch", "getUserSettings")) as tools:
        report = tools.verify()
        assert having(report, "fails", "loses") == {"topic_search", "get_user_settings"}
        (finding,) = report["topic_search"]["findings"]
        assert "Write `from: topics`" in finding["edit"]
        tools.spec["tools"]["topic_search"]["output"]["items"]["from"] = "topics"
        tools.spec["tools"]["topic_search"]["examples"] = [{"arguments": {"q": "tools"}}]
        (finding,) = report["get_user_settings"]["findings"]
        assert "Delete the tool's `paginate`" in finding["edit"]
        assert "`type` and `items`" in finding["edit"]
        settings = tools.spec["tools"]["get_user_settings"]
        del settings["paginate"], settings["output"]["items"]["type"]
        del settings["output"]["items"]["items"]
        tools.save()
        assert having(tools.verify(), "ok") == {"topic_search", "get_user_settings"}
        assert [row["topic_name"] for row in tools.rows("topic_search", q="tools")] == ["tools"]
        assert tools.call("get_user_settings")["items"] == gitea.api.get("/user/settings").json()
