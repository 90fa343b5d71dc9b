"""`examples/files`, in front of the published filesystem server."""

import shutil

import pytest

from tests.forward.fronts import imported, published
from tests.support.processes import ROOT, toolcast
from tests.support.specs import contract_of
from toolcast.pipeline import build
from toolcast.spec import load_spec
from toolcast.testing import Client

SPEC = ROOT / "examples" / "files" / "tools.yaml"
CHANGE = {"path": "a.md", "edits": [{"oldText": "old", "newText": "new"}]}


def test_it_has_no_python_and_passes_with_no_waiver():
    spec = load_spec(SPEC)
    assert spec.enforce and not spec.handlers and build(spec).audit.passed
    assert "waive" not in SPEC.read_text()


def test_it_keeps_to_one_folder_and_asks_before_it_writes(tmp_path):
    (root := tmp_path / "root").mkdir()
    for path in (root / "a.md", root / ".env", tmp_path / "outside"):
        path.write_text("old\n")
    (root / "link").symlink_to(tmp_path / "outside")
    config = {"root": str(root), "server": published("filesystem")}
    with Client(contract_of(load_spec(SPEC)), config=config, answers={"confirm": False}) as client:
        assert client.call("list_folder")["entries"] == ["[FILE] a.md", "[FILE] link"]
        for path in ("../outside", str(tmp_path / "outside"), ".env", "~/a", "b/../.env"):
            assert client.error("read_file", path=path)["error"] == "INVALID_ARGUMENT"
        codes = [client.error("read_file", path=path)["error"] for path in ("link", "b.md")]
        assert codes == ["FORBIDDEN", "NOT_FOUND"]
        assert client.error("move_file")["error"] == "UNKNOWN_TOOL"
        assert "+new" in client.call("preview_edit", CHANGE)[0]["text"]
        assert client.error("edit_file", CHANGE, idempotency_key="k")["error"] == "DECLINED"
        assert (root / "a.md").read_text() == "old\n"
        client.answers = {"confirm": True}
        first, again = (client.call("edit_file", CHANGE, idempotency_key="k") for _ in range(2))
        assert first == again and client.questions == ["Edit a.md?"] * 2
        assert client.call("read_file", path="a.md")[0]["text"] == "new\n"


@pytest.mark.slow
def test_it_fits_the_pin_that_its_readme_makes(tmp_path):
    shutil.copy(SPEC, tmp_path)
    env = {"FILES_ROOT": str(tmp_path), "FILES_SERVER": ",".join(published("filesystem"))}
    assert "0 changes, 0 conflicts, 0 breaks" in imported(tmp_path, "--update", env=env)
    done = toolcast("verify", "tools.yaml", "--yes", cwd=tmp_path, env=env)
    assert done.returncode == 0 and "notes" not in done.stdout
