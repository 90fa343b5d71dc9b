"""The rules on what a host refuses, leaves out or replaces."""

from dataclasses import replace

import pytest

from tests.support.awkward import TEXT, fields, tool
from tests.support.specs import spec_of
from toolcast.rules import Subject, run_rules
from toolcast.rules.outcomes import judge
from toolcast.rules.probes import derive_probes
from toolcast.rules.score import Summary
from toolcast.spec import spec_of_listing


def result_of(spec, rule="host-refusal", probes=None):
    results = run_rules(Subject(spec, probes)).results
    return next((each for each in results if each.rule.id == rule), None)


def listed(*tools, **more):
    return replace(spec_of_listing(list(tools), "", "s"), **more)


@pytest.mark.parametrize(
    ("entry", "where"),
    [
        (tool("b", fields(any=True)), "b.inputSchema.properties.any"),
        (tool("b", outputSchema=fields(any=True)), "b.outputSchema.properties.any"),
        (tool("b", annotations=None), "b.annotations"),
        (tool("b", {"properties": {}}), "b.inputSchema"),
    ],
)
def test_one_tool_can_cost_a_server_all_of_them(entry, where):
    spec = listed(tool("a"), entry)
    (found,) = result_of(spec).findings
    assert (found.tool, found.status, found.impact) == ("b", "WARN", "breaks")
    assert found.message.startswith(
        f"Gemini CLI offers no tool of this server, because of {where}:"
    )
    assert "host-refusal" in [c.rule.id for c in Summary(run_rules(Subject(spec))).fix_first]


def test_nulls_in_a_saved_list_are_one_finding_since_the_saving_may_have_added_them():
    spec = listed(*(tool(name, annotations=None) for name in "abc"), is_saved_list=True)
    result = result_of(spec)
    (found,) = result.findings
    assert found.message.endswith("null as a.annotations and 2 more")
    assert "audit the server itself" in found.hint
    assert not result.tally["PASS"]


def test_a_2026_list_does_not_tell_what_a_2025_host_is_sent():
    assert result_of(listed(tool("a", fields(any=True)), is_modern=True)).status == "NOT CHECKED"
    assert result_of(listed(tool("a"), is_modern=True)).status == "PASS"


def test_a_spec_may_have_true_as_a_field():
    spec = spec_of({"a": {"description": "A.", "input_schema": fields(any=True)}})
    assert result_of(spec).status == "PASS"


def test_a_tool_that_is_left_out_only_in_one_mode_is_style():
    spec = listed(
        *map(tool, ["a/b", "a_b", "write_file", "sound"]),
        tool("huge", fields(a={"enum": ["x" * 9000]})),
        tool("for_apps", _meta={"ui": {"visibility": ["app"]}}),
    )
    impacts = {each.tool: each.impact for each in result_of(spec).findings}
    assert impacts == {"a/b": "breaks", "write_file": "style", "huge": "style"}


@pytest.mark.parametrize(
    ("texts", "output", "status"),
    [
        (['{"error": "BAD_ARGUMENT"}'], fields() | {"required": ["row"]}, "WARN"),
        (['{"error": "BAD_ARGUMENT"}'], fields(), "PASS"),
        (["It failed:", '{"error": "BAD_ARGUMENT"}'], fields() | {"required": ["row"]}, "PASS"),
        (['{"error": "BAD_ARGUMENT"}'], None, None),
    ],
)
def test_an_error_is_replaced_if_it_starts_with_json_that_is_no_result(texts, output, status):
    spec = listed(tool("a", fields(id=TEXT), outputSchema=output))
    constraint = next(derive_probes(spec.tools[0], spec.tools[0].input.shape))
    result = {"isError": True, "content": [{"type": "text", "text": text} for text in texts]}
    probes = {"a": [judge(constraint, constraint.probes[0], {"result": result})]}
    found = result_of(spec, "error-arrives", probes)
    assert (found and found.status) == status
    assert result_of(spec, "coded-errors", probes).status == "PASS"
