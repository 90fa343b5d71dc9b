"""Impacts, the score, and the gate that a team's CI uses."""

import json
import re
import statistics

import pytest

from tests.support.processes import toolcast
from tests.support.specs import spec_of
from toolcast.emit.reports import html_report, json_report, markdown_report
from toolcast.pipeline import build
from toolcast.rules import RULES, Subject, hosts, run_rules
from toolcast.rules.score import Summary
from toolcast.sources import Source
from toolcast.spec import spec_of_listing

TEXT = {"type": "string", "description": "Some text."}
BARE_ARRAY = {"type": "array", "description": "Some things."}


def listed(name="shop_find", description="Finds wares by their labels.", **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "inputSchema": schema}


def audit_of(*tools, strict=()):
    return run_rules(Subject(spec_of_listing(list(tools), "", "shop"), strict=strict))


def found(audit, rule):
    return [(each.impact, each.message) for each in audit.findings if each.rule.id == rule]


def test_a_refused_schema_comes_before_a_missing_bound():
    summary = Summary(audit_of(listed(a=TEXT, b=BARE_ARRAY, c={"type": "boolean"})))
    order = [(cause.impact, cause.rule.id) for cause in summary.causes]
    assert order[0] == ("breaks", "host-limit")
    assert order.index(("misleads", "described-field")) < order.index(("style", "bounded-input"))


def test_the_score_is_the_documented_sum():
    tool = listed(
        a=TEXT | {"maxLength": 9, "description": "Up to 9 characters."}, b={"type": "boolean"}
    )
    tool |= {
        "description": "Finds wares. Use this when you shop.",
        "outputSchema": {"type": "object"},
    }
    tool["annotations"] = {"readOnlyHint": True}
    # Half of described-field's 20 points, and all 5 of closed-input.
    assert Summary(audit_of(tool)).score == 85
    tool["name"] = "shop_find.it"  # a host's limit and snake_case: 50, 5, and 10 for any break
    assert Summary(audit_of(tool)).score == 20


def test_more_tools_of_the_same_quality_score_the_same():
    tools = [listed(f"shop_find_{n}", f"Finds wares of kind k{n}.", a=TEXT) for n in range(200)]
    assert Summary(audit_of(*tools)).score == Summary(audit_of(*tools[:2])).score < 100


def test_every_format_opens_with_the_score_and_what_to_fix(tmp_path):
    audit = audit_of(tool := listed(b=BARE_ARRAY))
    (saved := tmp_path / "shop.json").write_text(json.dumps([tool]))
    assert list(json_report(audit))[:2] == ["score", "fix_first"]
    page = re.sub("<style.*</style>|<[^>]*>", "", html_report(audit), flags=re.DOTALL)
    for text in (markdown_report(audit), page, toolcast("audit", saved).stdout):
        score = text.index(f"{Summary(audit).score} of 100")
        assert score < text.index("firm limit") < text.index("Criterion")


def test_each_host_limit_has_a_remedy_of_its_own():
    used = {limit.check for limit in hosts.LIMITS if limit.level not in hosts.STRICT_MODES}
    assert hosts._DATA["hints"].keys() == used
    causes = Summary(audit_of(listed(b=BARE_ARRAY), listed("shop_get", c={}))).fix_first
    assert {cause.hint for cause in causes[:2]} == {
        "Give the array `items`.",
        "Give the argument a `type`.",
    }


def test_the_page_can_hide_every_finding_by_its_tool_and_impact():
    audit = audit_of(listed(b=BARE_ARRAY), listed("shop_FIND", a=TEXT))
    page = html_report(audit)
    names = dict(re.findall(r'<option id="(\w+)">(.*)', page))
    rows = re.findall(r'<li class="by-tool (\w+)">.*?<code>(.*?)</code>', page)
    assert [names[id] for id, _ in rows] == [name for _, name in rows]
    assert len(rows) == len(audit.findings)
    for id, kind in [*((id, "tool") for id in names), ("breaks", "impact")]:
        assert f"body:has(#{id}:checked) .by-{kind}:not(.{id})" in page


def test_evidence_leads_with_what_failed():
    strict = audit_of(listed(a=TEXT, b=TEXT | {"maxLength": 1}, c={"description": "Any."}))
    assert strict.criteria[2].evidence.startswith("1 of 3 fields have no type; ")


def test_hints_for_a_list_name_no_key_of_a_spec():
    keys = (
        r"server\.\w|use_when|`(fields|effect|output|paginate|confirm|mime)`|idempotency:|toolcast"
    )
    only_in_specs = {"namespace-once", "sunset-ahead", "no-secret-question"}
    hints = [each.list_hint or each.hint for each in RULES.values() if each.id not in only_in_specs]
    assert [hint for hint in hints if re.search(keys, hint)] == []
    assert (
        "outputSchema" in {f.rule.id: f.hint for f in audit_of(listed()).findings}["output-schema"]
    )


def test_a_null_default_alone_explains_nothing():
    tool = listed(a={"type": ["string", "null"], "default": None})
    tool["inputSchema"]["required"] = []
    assert found(audit_of(tool), "optional-explained")


@pytest.mark.parametrize(
    ("strict", "field", "said"),
    [
        (None, {"type": "string", "enum": ["a", ""]}, "an empty string"),
        (None, {"enum": ["kg", "lb"]}, "has no type"),
        ("anthropic", {"type": "array", "items": TEXT, "minItems": 2}, "minItems"),
        ("anthropic", {"type": "array", "items": TEXT, "uniqueItems": True}, "uniqueItems"),
        ("anthropic", {"type": "array", "items": {"$ref": "#/properties/a"}}, "holds itself"),
        ("anthropic", {"type": "array", "items": {"$ref": "#"}}, "holds itself"),
        ("anthropic", {"type": "string", "pattern": r"^\bx$"}, r"\b"),
        ("anthropic", {"type": "string", "pattern": r"^(x)\1$"}, "refers back"),
        ("openai", {"oneOf": [TEXT, {"type": "integer"}]}, "oneOf"),
    ],
)
def test_what_a_host_refuses_is_a_break(strict, field, said):
    def findings(schema):
        tool = listed(a=schema)
        tool["inputSchema"]["additionalProperties"] = False
        audit = audit_of(tool, strict=[strict] if strict else ())
        return found(audit, "strict-mode" if strict else "host-caution")

    assert findings({"type": "array", "items": TEXT, "minItems": 1}) == []
    [(impact, message)] = findings(field)
    assert (impact, said in message) == ("breaks", True)


def test_a_new_warning_does_not_stop_a_spec_that_generated_before():
    pair = {"type": "array", "prefixItems": [{"type": "number"}], "items": False}
    spec = spec_of({"t": {"input": {"a": {"enum": ["x", ""]}}, "output": {"pair": pair}}})
    statuses = {f.rule.id: f.status for f in build(spec).audit.findings if f.impact == "breaks"}
    assert statuses == {"host-caution": "WARN", "portable-tuple": "WARN"}


@pytest.fixture
def audit_command(tmp_path):
    def run(tools, *flags):
        (tmp_path / "shop.json").write_text(json.dumps(tools))
        return toolcast("audit", "shop.json", *flags, cwd=tmp_path)

    return run


def test_fail_on_counts_only_grave_enough_findings(audit_command):
    unclear = [listed(a={"type": "boolean"})]
    assert audit_command(unclear).returncode == 1
    assert audit_command(unclear, "--fail-on", "breaks").returncode == 0
    failed = audit_command(unclear, "--fail-on", "misleads")
    assert (failed.returncode, "a has no description" in failed.stderr) == (1, True)


def test_a_baseline_excuses_old_findings_only(audit_command, tmp_path):
    gated = ("--baseline", "known.json")
    assert "no such file" in audit_command([], *gated).stderr
    audit_command([listed(a=TEXT)], "--out", "known.json")
    assert audit_command([listed(a=TEXT)], *gated).returncode == 0
    # One fault was mended and another made, so the count is the same.
    failed = audit_command([listed(a=TEXT | {"maxLength": 9}, b=TEXT)], *gated)
    assert failed.returncode == 1
    assert failed.stderr.splitlines()[1:] == [
        "  style: bounded-input: shop_find: b has no maxLength"
    ]
    assert audit_command([listed(b=TEXT)], *gated, "--fail-on", "misleads").returncode == 0
    for wrong in ("[]", "{", '{"findings": [{"rule": [], "tool": null, "message": ""}]}'):
        (tmp_path / "known.json").write_text(wrong)
        assert "bad-baseline" in audit_command([], *gated).stderr


def test_real_servers_are_told_apart_and_every_break_is_one(data):
    audits = [run_rules(Subject(Source(str(f)).read())) for f in (data / "servers").glob("*.json")]
    scores = [Summary(audit).score for audit in audits]
    assert len(set(scores)) > len(scores) / 2
    assert max(scores) - min(scores) > 40
    assert statistics.correlation(scores, [len(audit.spec.tools) for audit in audits]) > -0.2
    breaks = [(a.spec.name, f) for a in audits for f in a.findings if f.impact == "breaks"]
    # tests/hosts/test_preview.py sees the real Gemini CLI refuse these lists.
    assert {name for name, f in breaks if f.rule.id == "host-refusal"} == {
        *("antv_chart_2025", "desktop_commander", "excel", "spice86_cryogenic")
    }
    # Each of these was read against its schema and the host's limit.
    assert {f.tool for _, f in breaks if f.rule.id != "host-refusal"} == {
        *("set_config_value", "add-documents", "create-key", "convert-contents"),
        *("create_bank_transactions", "create_contacts"),
    }
