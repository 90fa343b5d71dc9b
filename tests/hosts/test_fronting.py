"""`examples/files`, in front of the published filesystem server, through real hosts."""

import pytest

from tests.forward.fronts import published
from tests.hosts.harness import HOSTS
from tests.support.processes import ROOT

WRITE = {"path": "a.md", "text": "new", "idempotency_key": "one"}


def run(host, root, *flags):
    (root / "a.md").write_text("old\u202e text")
    env = {"FILES_ROOT": str(root), "FILES_SERVER": ",".join(published("filesystem"))}
    return host.run_printed("--", *flags, env=env, cwd=ROOT / "examples" / "files")


@pytest.mark.parametrize("host", HOSTS, ids=str)
def test_the_model_gets_the_contract_and_cannot_write_unconfirmed(host, tmp_path):
    with run(host, tmp_path) as session:
        names = ("list_folder", "read_file", "preview_edit", "edit_file", "write_file")
        assert set(session.tools) == {f"files_{name}" for name in names}
        assert "Asks the user to confirm first." in session.tools["files_write_file"].text
        assert "[FILE] a.md" in session.call("files_list_folder", {})
        assert "old[hidden: " in session.call("files_read_file", {"path": "a.md"})
        assert "ENOENT" in session.call("files_read_file", {"path": "b.md"})
        refusal = session.call(
            "files_write_file", WRITE
        )  # a host with no user says no, or cannot ask
        assert "DECLINED" in refusal or "CONFIRMATION_UNAVAILABLE" in refusal
    assert (tmp_path / "a.md").read_text().startswith("old")


@pytest.mark.parametrize("host", HOSTS, ids=str)
def test_a_write_arrives_once_the_operator_has_agreed(host, tmp_path):
    with run(host, tmp_path, "--skip-confirmation") as session:
        assert "Successfully wrote" in session.call("files_write_file", WRITE)
    assert (tmp_path / "a.md").read_text() == "new"
