import socket

import pytest

from tests.hosts.harness import CODEX, HOSTS
from tests.support.processes import script


@pytest.mark.parametrize("host", HOSTS, ids=str)
def test_a_test_can_be_the_model(host):
    with host.run([script("marketnow-mcp"), "--mock"]) as session:
        assert len(session.tools) == 13
        assert "A skill's ID or slug." in session.tools["marketnow_get_skill"].text
        assert session.instructions.startswith("A marketplace")
        assert "AI/ML" in session.call("marketnow_list_categories", {})
        assert "ref_code" in session.call("marketnow_mint_referral", {"agent_id": "agent_one"})


def test_no_host_starts_where_it_could_reach_a_network(monkeypatch):
    monkeypatch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(RuntimeError, match="network namespace"), CODEX.run(["true"]):
        pass
