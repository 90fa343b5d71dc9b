import ast
import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.golden import GOLDEN, assert_golden
from tests.support.processes import ROOT, body, run, script, toolcast
from tests.support.specs import contract_of, dispatch, generate, spec_of
from toolcast.cli.generate import generate as generate_command
from toolcast.emit.package import render_package
from toolcast.emit.python import docstring, expression
from toolcast.emit.render import markdown, markdown_code
from toolcast.pipeline import build
from toolcast.spec import InputError, load_spec

CASES = sorted(GOLDEN.glob("packages/*/tools.yaml"))
AWKWARD = GOLDEN / "packages" / "awkward" / "tools.yaml"
TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\\n |`<>[]*_&"), max_size=200)


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.parent.name)
def test_golden_trees(case):
    built = build(load_spec(case))
    folder = case.with_name(built.spec.package)
    for name, text in built.files.items():
        assert_golden(folder / name, text)
    assert {path.name for path in folder.iterdir() if path.is_file()} == built.files.keys()


@pytest.mark.xdist_group("mypy")
def test_generated_code_imports_and_passes_ruff_and_mypy(tmp_path):
    for spec in (*map(load_spec, CASES), spec_of({})):
        generate(spec, tmp_path)
    modules = [".".join(file.parts[-2:])[:-3] for file in tmp_path.glob("*/*.py")]
    imported = run(sys.executable, "-c", f"import {', '.join(modules)}", cwd=tmp_path)
    assert (imported.returncode, len(modules)) == (0, 7 * (len(CASES) + 1)), imported.stderr
    for check in (
        ("ruff", "check", "--isolated"),
        ("ruff", "check", "--config", ROOT / "pyproject.toml"),
        ("mypy", "--strict"),
    ):
        checked = run(script(check[0]), *check[1:], ".", cwd=tmp_path)
        assert checked.returncode == 0, checked.stdout


def test_awkward_names_and_text_reach_the_handler_and_the_client():
    class Handlers:
        def class_(self, args, ctx):
            assert (args.x_mode, args.x_mode_2, args.list_, args.field) == (True, 7, [], '|"')
            assert args.field_2fa == {"in": "x", "__a": 1}
            return {"list": args.self_, "more": [args.from_]}

        models_ = models_2 = class_

    spec = load_spec(AWKWARD)
    contract, text = contract_of(spec), spec.instructions
    assert [tool.published for tool in contract.tools] == [tool.published for tool in spec.tools]
    assert (contract.instructions, contract.errors["TOOL"].hint) == (text, text)
    sent = {"from": text, "x_mode": True, "x-mode": 7, "名前": '|"', "2fa": {"__a": 1}}
    assert dispatch(contract, Handlers(), "class", sent).body == {"list": text, "more": [text]}


def test_what_a_description_promises_is_stated_and_not_left_to_the_runtime():
    keyed = {"effect": "write", "idempotency": {"key": "required"}}
    paged = {"effect": "read", "paginate": {"items": "a"}, "output": {"a": {"type": "array"}}}
    registry = render_package(spec_of({"keyed": keyed, "paged": paged}))["registry.py"]
    assert "Idempotency(transactional=False, ttl=86400)" in registry
    assert 'Pagination(items="a", ttl=3600, page_bytes=11000)' in registry


def test_a_list_that_the_sdks_client_would_refuse_is_not_written(tmp_path, monkeypatch):
    """The loader lets no known spec get this far, so the fault is put in after loading."""
    spec = spec_of({"good": {}, "bad": {}})
    spec = replace(spec, tools=[spec.tools[0], replace(spec.tools[1], icons=[{"src": 1}])])
    monkeypatch.setattr(sys.modules[generate_command.__module__], "load_specs", lambda *_: [spec])
    with pytest.raises(
        InputError, match=r"bad: a client of 2025-11-25 would refuse icons\[0\].src"
    ):
        generate_command(tmp_path / "tools.yaml", tmp_path)
    assert not list(tmp_path.iterdir())


@given(TEXT)
def test_any_text_stays_text_in_python(text):
    assert ast.literal_eval(expression({text: [text]}, 60)) == {text: [text]}
    assert isinstance(ast.literal_eval(docstring(text, 4)), str)


@given(TEXT)
def test_any_text_stays_text_in_markdown(text):
    table = f"| a | b |\n|---|---|\n| {markdown(text)} | {markdown_code(text)} |\n"
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(table)
    cells = [{child.type for child in t.children} for t in tokens if t.type == "inline"][2:]
    assert cells[0] <= {"text"}
    assert cells[1:] == [{"code_inline"}]


def test_the_output_does_not_depend_on_hash_seed_locale_or_place(tmp_path):
    for seed in "12":
        env = {"PYTHONHASHSEED": seed, "LC_ALL": "C", "PYTHONUTF8": "0"}
        toolcast("generate", AWKWARD, "--out", tmp_path / seed, env=env)
        for file in (tmp_path / seed / "awkward_contract").iterdir():
            assert (
                file.read_bytes()
                == (AWKWARD.with_name("awkward_contract") / file.name).read_bytes()
            )


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.parent.name)
def test_the_smoke_commands_work_when_pasted(case, tmp_path):
    audit = (generate(load_spec(case), tmp_path) / "AUDIT.md").read_text("utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    pasted = run(
        "sh",
        "-c",
        re.search(r"```sh\n(.*)```", audit, re.DOTALL)[1],
        cwd=tmp_path,
        env={"PATH": path},
    )
    listed, good, bad = map(json.loads, pasted.stdout.split("\n")[:3])
    assert listed["result"]["tools"]
    assert good["result"]["isError"] is False
    assert body(bad)["violations"]


@pytest.mark.xdist_group("mypy")
def test_mypy_flags_a_handler_that_uses_a_changed_field(tmp_path):
    (tmp_path / "handlers.py").write_text(
        "from demo_contract import interface, models\n"
        "from toolcast.runtime import Context\n"
        "class Tools(interface.Handlers):\n"
        "    async def t(self, args: models.TArgs, ctx: Context) -> models.TResult:\n"
        "        text = args.text\n"
        "        return {'said': text}\n"
    )

    def checked(argument, result):
        text = {"type": "string"}
        generate(spec_of({"t": {"input": {argument: text}, "output": {result: text}}}), tmp_path)
        return run(script("mypy"), "--strict", "handlers.py", cwd=tmp_path).stdout

    assert checked("text", "said").startswith("Success")
    flagged = checked("message", "answer")
    assert '"TArgs" has no attribute "text"' in flagged
    assert 'Extra key "said"' in flagged
