"""What the full schema takes can be sent under each profile, and arrives unchanged."""

import copy
from itertools import islice

import pytest

from tests.support.random_schemas import random_input
from tests.support.strict import spellings
from toolcast.rules import Subject, run_rules
from toolcast.rules.hosts import under_profile
from toolcast.schema.profiles import PROFILES, form_of, forms_of
from toolcast.schema.samples import samples
from toolcast.schema.validation import Input
from toolcast.schema.values import canonical
from toolcast.sources import Source
from toolcast.spec.lists.tools import spec_of_listing

SEEDS = 200


def check_round_trip(schema, form, values):
    full = Input(schema)
    for value in values:
        # In a union there may be several ways, some of them for a branch that was not meant.
        ways = spellings(form.schema, value)
        arrivals = filter(full.shape.accepts, map(form.read, ways))
        arrived = [canonical(full.accept(each)) for each in arrivals]
        assert canonical(full.accept(value)) in arrived, f"{value} as {ways} for {schema}"


def strict_findings(spec, name):
    audit = run_rules(Subject(spec, strict=[name]))
    return [each for each in audit.failures if each.rule.id == "strict-mode" and each.tool]


@pytest.mark.parametrize("name", PROFILES)
def test_random_schemas(name):
    tools, tried = [], 0
    for seed in range(SEEDS):
        schema, make = random_input(seed)
        before = copy.deepcopy(schema)
        form = form_of(schema, PROFILES[name])
        assert schema == before
        is_valid = Input(schema).shape.accepts
        values = list(filter(is_valid, (make() for _ in range(5))))
        check_round_trip(schema, form, values)
        tried += len(values)
        tools.append({"name": f"t{seed}", "inputSchema": form.schema})
    assert tried > 2 * SEEDS
    spec = spec_of_listing(tools, "", "random")
    assert (list(spec.invalid), strict_findings(spec, name)) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "passing"), [("openai", 728), ("anthropic", 728), ("gemini", 666)]
)
def test_the_tools_of_real_servers(data, name, passing):
    passed = 0
    for path in sorted((data / "servers").glob("*.json")):
        with Source(str(path)).open() as (spec, _):
            forms = forms_of([tool.input.schema for tool in spec.tools], PROFILES[name])
        for tool, form in zip(spec.tools, forms, strict=True):
            root = tool.input.shape
            values = (each for each in samples(root) if each.keys() <= root.properties.keys())
            check_round_trip(tool.input.schema, form, islice(values, 3))
        failures = strict_findings(under_profile(spec, name), name)
        assert all("the argument name" in each.message for each in failures)
        passed += len(spec.tools) - len(failures)
    assert passed == passing
