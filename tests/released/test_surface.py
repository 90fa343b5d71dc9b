"""Programs and specs that were written against a release keep working."""

import datetime
import json

import pytest

from tests.released.surface import SERVERS, SPECS, facts, signature_facts
from tests.support.processes import ROOT
from toolcast.compat import compare
from toolcast.spec import load_spec


def test_nothing_public_has_gone_or_changed():
    released = (SPECS.parent / "surface.txt").read_text().splitlines()
    assert sorted(set(released) - set(facts())) == []


@pytest.mark.parametrize(
    ("later", "is_kept"),
    [
        (lambda a, b=1, c=2, *, d=3: None, True),
        (lambda a, c=2, b=1: None, False),
        (lambda a, b=2: None, False),
        (lambda a, b=1, *, c: None, False),
        (lambda x, b=1: None, False),
        (lambda a, *, b=1: None, False),
    ],
)
def test_only_a_new_optional_parameter_keeps_a_signature(later, is_kept):
    assert (
        set(signature_facts("f", lambda a, b=1: None)) <= set(signature_facts("f", later))
    ) == is_kept


@pytest.mark.parametrize("server", SERVERS)
def test_the_shipped_servers_still_serve_the_callers_of_the_release(server):
    old, new = load_spec(SPECS / f"{server}.yaml"), load_spec(ROOT / "spec" / server / "tools.yaml")
    assert [c.id for c in compare(old, new, datetime.date.today()) if c.severity != "notice"] == []


def test_a_released_spec_publishes_what_it_did():
    released = json.loads((SPECS.parent / "diary_contract" / "tools.json").read_text("utf-8"))
    assert [tool.published for tool in load_spec(SPECS / "diary.yaml").tools] == released["tools"]
