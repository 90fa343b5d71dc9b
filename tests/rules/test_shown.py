"""The rules on what a host hides or cuts."""

import pytest

from tests.support.awkward import COUNT, TEXT, fields, of_size, ref, tool
from tests.support.processes import ROOT, toolcast
from tests.support.specs import from_yaml, spec_of
from toolcast.rules import Audit, Subject, run_rules
from toolcast.rules.score import Summary
from toolcast.spec import load_spec, spec_of_listing

OURS = ("hidden-constraint", "host-cut")


def audit_of(spec):
    results = run_rules(Subject(spec)).results
    return Audit(spec, [result for result in results if result.rule.id in OURS])


def listed(*tools, instructions=None):
    return audit_of(spec_of_listing(list(tools), "", "s", instructions=instructions))


def test_one_warning_names_the_host_and_a_tools_hidden_constraints():
    audit = listed(tool("a", fields(mode=TEXT | {"default": "x"}, limit=COUNT, b=TEXT, c=TEXT)))
    (found,) = audit.findings
    assert (found.status, found.impact) == ("WARN", "misleads")
    assert found.message == (
        "Codex CLI hides what only the schema says of "
        'limit (1 to 50; default 20), mode (default "x")'
    )
    assert Summary(audit).score == 95  # one argument in four misleads


@pytest.mark.parametrize(
    ("field", "impact"),
    [
        ("{type: string, pattern: '^a+$'}", "misleads"),
        ("{type: string, maxLength: 10}", "misleads"),
        ("{anyOf: [{type: string, format: date}, {type: 'null'}]}", "misleads"),
        ("{type: array, items: {type: integer, maximum: 5}}", "misleads"),
        ("{type: object, properties: {b: {type: integer, minimum: 2}}}", "misleads"),
        ("{type: string, pattern: '^a+$', description: 'Letters, such as aaa.'}", "style"),
        ("{type: string, minLength: 1, maxLength: 4000}", "style"),
        ("{type: boolean, default: true}", "style"),
        ("{type: integer, maximum: 50, description: Up to 50.}", None),
        (
            "{type: array, minItems: 2, items: {type: integer, maximum: 5, description: Max 5}}",
            None,
        ),
        ("{type: integer, minimum: -9007199254740991, maximum: 9007199254740991}", None),
        ("{type: string, format: path, default: ''}", None),
        ("{anyOf: [{not: {}}, {type: number}]}", None),
        ("{const: a}", None),
    ],
)
def test_the_impact_is_that_of_the_constraint(field, impact):
    findings = listed(tool("a", fields(a=from_yaml(field)))).findings
    assert [each.impact for each in findings] == ([impact] if impact else [])


def test_a_tools_description_can_state_a_constraint_of_the_field_that_it_names():
    about = "Lists.\nArgs:\n  limit: 1 to 50 (default 20)\n  size: How large."
    (found,) = listed(tool("a", fields(limit=COUNT, size=COUNT), description=about)).findings
    assert found.message.endswith("says of size (1 to 50; default 20)")


def test_a_required_fields_default_is_never_used_so_hiding_it_loses_nothing():
    schema = fields(a=TEXT | {"default": "x"}, b=TEXT | {"default": "y"}) | {"required": ["a"]}
    (found,) = listed(tool("a", schema)).findings
    assert found.message.endswith('says of b (default "y")')


def test_a_definition_counts_only_if_it_is_used():
    schema = fields(a=ref("used")) | {"$defs": {"used": COUNT, "unused": fields(b=COUNT)}}
    (found,) = listed(tool("a", schema)).findings
    assert found.message.endswith("says of used (1 to 50; default 20)")


def test_words_beside_a_reference_count_for_its_definition():
    schema = fields(a=ref("n", description="1 to 50; default 20.")) | {"$defs": {"n": COUNT}}
    assert listed(tool("a", schema)).findings == []


def test_what_a_host_cuts():
    audit = listed(
        tool("fits", of_size(5000), description="a" * 1000),
        tool("large", of_size(5001)),
        tool("untyped", fields(a=fields(b={"description": "Anything."}))),
        tool("long", description="é" * 2100),
        instructions="a" * 2049,
    )
    assert {each.tool: (each.impact, each.message) for each in audit.findings} == {
        None: (
            "style",
            "the instructions are 2,049 bytes, cut at 1,000 by Codex CLI for a plugin; "
            + "the instructions are 2,049 characters, cut at 2,048 by Claude Code",
        ),
        "large": (
            "misleads",
            "in Codex CLI, the schema is 5,001 bytes, over 5,000, and loses every description",
        ),
        "untyped": ("misleads", "Codex CLI drops the description of a.b, for want of a type"),
        "long": ("style", "the description is 4,200 bytes, cut at 1,000 by Codex CLI for a plugin"),
    }
    assert audit.passed


@pytest.mark.parametrize("folder", ["spec/agentnet", "spec/marketnow", "examples/gitea"])
def test_our_specs_lose_nothing(folder):
    audit = audit_of(load_spec(ROOT / folder / "tools.yaml"))
    assert [result.status for result in audit.results] == ["PASS", "PASS"]


def test_a_new_project_loses_nothing(tmp_path):
    toolcast("init", "notes", cwd=tmp_path)
    audit = audit_of(load_spec(tmp_path / "notes" / "tools.yaml"))
    assert [result.status for result in audit.results] == ["PASS", "PASS"]


def test_declared_fields_of_any_shape_say_their_constraints():
    declared = from_yaml("""
        n: {type: [number, 'null'], exclusiveMinimum: 2, multipleOf: 0.5, description: N.}
        rows:
          type: array
          maxItems: 3
          items: {type: object, fields: {day: {type: string, format: date, description: When.}}}
        grid: {type: array, items: {type: array, maxItems: 2, items: {type: integer, maximum: 9}}}
    """)
    spec = spec_of({"a": {"does": "A.", "effect": "read", "open_world": False, "input": declared}})
    assert audit_of(spec).findings == []
