"""`include` and `file`: the other files that a spec names, on disk and in git."""

import json

import pytest

from tests.support.processes import run, toolcast
from toolcast.emit.package import render_package
from toolcast.pipeline import build
from toolcast.spec import InputError, load_spec

HEAD = "format: 1\nserver: {name: a, version: '1', contract: report}\n"
GUIDE = "resources: {guide: {uri: 'a:guide', mime: text/plain, file: guide.txt}}\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a project, and returns the path of its spec."""
    project = tmp_path / "project"

    def files(spec, others={}):  # noqa: B006 - it is only read
        for name, text in {"pyproject.toml": "", "spec/tools.yaml": HEAD + spec, **others}.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        monkeypatch.chdir(project)
        return (project / "spec/tools.yaml").relative_to(project)

    return files


def test_files_are_joined_in_order_and_each_once(write):
    others = {
        "spec/b.yaml": "include: [../shared/types.yaml]\ntools: {b: {input: {x: {type: id}}}}",
        "spec/deep/er/a.yaml": "include: [../../../shared/types.yaml]\ntools: {c: {}}\n" + GUIDE,
        "spec/deep/er/guide.txt": "Near the file that names it.",
        "spec/.b.yaml": "an editor's copy",
        "spec/empty.yaml": "# Nothing yet.",
        "shared/types.yaml": "types: {id: {type: string}}",
    }
    spec = load_spec(write("include: ['**/*.yaml']\ntools: {a: {}}", others))
    assert [tool.name for tool in spec.tools] == ["a", "b", "c"]
    assert spec.resources[0].data == "Near the file that names it."
    places = {str(finding.place) for finding in build(spec).audit.findings}
    assert {"spec/b.yaml:2:9", "spec/deep/er/a.yaml:2:9"} <= places


@pytest.mark.parametrize(
    ("spec", "others", "problem"),
    [
        ("include: [../../out.yaml]", {"../out.yaml": ""}, "outside the project"),
        ("include: ['../../*.yaml']", {"../out.yaml": ""}, "outside the project"),
        ("include: ['*/../../../*.yaml']", {"../out.yaml": ""}, "outside the project"),
        ("include: ['*/../b.yaml']", {}, "cannot be included"),
        ("include: [/etc/hostname]", {}, "relative to this file"),
        ("include: [b.yaml]", {}, "b.yaml cannot be included: No such file"),
        ("include: [.]", {}, "not a file"),
        ("include: ['t/*.yaml']", {}, "no file matches"),
        ("include: b.yaml", {}, "must be a list"),
        ("include: [tools.yaml]", {}, "circle: spec/tools.yaml -> spec/tools.yaml"),
        (
            "include: [b.yaml]",
            {"spec/b.yaml": "include: [c.yaml]", "spec/c.yaml": "include: [b.yaml]"},
            "spec/c.yaml:1:11: .*circle: spec/b.yaml -> spec/c.yaml -> spec/b.yaml",
        ),
        (
            "include: [b.yaml]\ntools: {a: {}}",
            {"spec/b.yaml": "tools: {a: {}}"},
            "(?s)spec/b.yaml:1:9: duplicate-key.*first given at spec/tools.yaml:4:9",
        ),
        ("include: [b.yaml]", {"spec/b.yaml": "server: {}"}, "not a key of an included file"),
        ("include: [b.yaml]", {"spec/b.yaml": "- a"}, "is a mapping"),
        ("include: [b.yaml]", {"spec/b.yaml": "tools:\n  a: {efect: read}"}, "spec/b.yaml:2:7"),
        (
            "include: [0.yaml]",
            {f"spec/{n}.yaml": f"include: [{n + 1}.yaml]" for n in range(30)},
            "20 levels",
        ),
        (GUIDE, {}, "guide.txt: No such file"),
        (GUIDE.replace("guide.txt", "../../out.yaml"), {"../out.yaml": ""}, "outside the project"),
        (GUIDE, {"spec/guide.txt": "a" * 50_001}, "the budget is 50000"),
        (GUIDE, {"spec/guide.txt": b"caf\xe9"}, "spec/guide.txt: encoding"),
    ],
)
def test_what_cannot_be_read_is_named(write, spec, others, problem):
    with pytest.raises(InputError, match=problem):
        load_spec(write(spec, others))


@pytest.mark.parametrize("spec", ["include: [guide.txt]", "include: ['*.txt']", GUIDE])
def test_a_link_cannot_lead_out_of_the_project(write, tmp_path, spec):
    path = write(spec, {"../out.yaml": "tools: {}"})
    path.with_name("guide.txt").symlink_to(tmp_path / "out.yaml")
    with pytest.raises(InputError, match="outside the project"):
        load_spec(path)


def test_a_bom_and_crlf_change_nothing_and_bytes_stay_as_they_are(write):
    logo = "resources: {logo: {uri: 'a:logo', mime: image/png, file: logo.png}}"
    clean = {"spec/b.yaml": GUIDE, "spec/guide.txt": "a\nb\n"}
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in clean.items()}
    first, second = (
        load_spec(write(f"include: [b.yaml]\n{logo}", files | {"spec/logo.png": b"\xff\r\n"}))
        for files in (clean, saved)
    )
    assert render_package(first) == render_package(second)
    assert build(first).spec.resources[0].data == b"\xff\r\n"


def test_diff_against_reads_the_included_files_as_they_were(write):
    tool = "tools: {b: {input: {x: {type: string, maxLength: %d}}}}\n"
    others = {"spec/t/b.yaml": tool % 9, "spec/t/c.yaml": GUIDE, "spec/t/guide.txt": "a"}
    path = write("include: ['t/*.yaml']", others)
    identity = ("-c", "user.name=test", "-c", "user.email=test")
    for command in (("init",), ("add", "."), (*identity, "commit", "-m", "First")):
        assert run("git", *command).returncode == 0
    assert toolcast("diff", path, "--against", "HEAD").returncode == 0
    write("include: ['t/*.yaml']", {"spec/t/b.yaml": tool % 5})
    assert run("git", "rm", "spec/t/c.yaml", "spec/t/guide.txt").returncode == 0
    assert run("git", "mv", "spec", "moved").returncode == 0
    found = toolcast("diff", "moved/tools.yaml", "--against", "HEAD", "--format", "json")
    breaking = [c["id"] for c in json.loads(found.stdout)["changes"] if c["severity"] == "breaking"]
    assert breaking == ["input-narrowed/b/x", "resource-removed/resource:guide"]
