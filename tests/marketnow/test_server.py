import asyncio
import json
import re

import mcp
import pytest

from marketnow.catalog.categories import CATEGORIES
from marketnow_contract.registry import CONTRACT
from tests.support.processes import Http, body, call, request, run, script
from toolcast.runtime import fingerprint
from toolcast.testing import check_contract


def test_the_handlers_keep_the_contract(client):
    # These examples name records that a new store lacks. The walk below makes real ones.
    with pytest.warns(match="of marketnow_verify_trust, .*submit_skill, .*lookup_referral came"):
        check_contract(client)


def test_an_agents_whole_path_through_the_sdk(db, github, operate, issue):
    async def walk(session):
        async def use(tool, **arguments):
            result = await session.call_tool(f"marketnow_{tool}", arguments)
            assert not result.is_error, result
            return result.structured_content

        found = (await use("search_skills", query="send a Slack message"))["skills"][0]
        assert (await use("get_skill", skill_id=found["id"].upper()))["sentinel_score"] is None
        install = await use("get_install_command", skill_id=found["slug"])
        assert install["install_command"].startswith("npx -y slack-mcp-server")

        submitted = await use("submit_skill", repo_url=github.put("sea/tides"))
        skill_id = submitted["skill_id"]
        assert (await use("search_skills", query="tide"))["skills"][0]["id"] == skill_id
        code = (await use("mint_referral", agent_id="agent_one"))["ref_code"]

        operate("catalog", "price", skill_id, "2.50")
        card = issue("--skill", skill_id)
        bought = operate(
            "purchase", skill_id, "--tx", "1", "--ref", code, "--card", card["card_id"]
        )
        receipt = await use("verify_receipt", receipt_id=bought["receipt_id"])
        assert receipt == {"success": True, "valid": True, **bought}
        assert (await use("lookup_referral", ref_code=code))["total_earned_usd"] == 0.13

        trusted = await use("verify_trust", card_id=card["card_id"].lower())
        assert (trusted["valid"], trusted["sentinel_review_score"]) == (True, 10)
        assert (await use("verify_atc_spec", atc=card))["trust_decision"] == "TRUST"
        operate("card", "revoke", card["card_id"])
        assert (await use("verify_trust", card_id=card["card_id"]))["reason"] == "revoked"
        refused = await use("verify_atc_spec", atc=card, revocation_status={"revoked": False})
        assert (refused["trust_decision"], refused["controls_failed"]) == ("DENY", ["ATC-007"])

    async def main():
        server = mcp.StdioServerParameters(
            command=script("marketnow-mcp"),
            args=["--db", db],
            env={"MARKETNOW_GITHUB_API": github.api},
        )
        async with mcp.Client(server) as session:
            await walk(session)

    asyncio.run(main())


def piped(message):
    return json.loads(run(script("marketnow-mcp"), input=json.dumps(message)).stdout)


def test_one_line_piped_in_is_answered():
    tools = piped(request("tools/list"))["result"]["tools"]
    assert [tool["name"][:10] for tool in tools] == ["marketnow_"] * 13
    assert len(tools[0]["inputSchema"]["properties"]["category"]["enum"]) == len(CATEGORIES) == 11
    climbing = body(piped(call("marketnow_get_skill", {"skill_id": "../../etc/passwd"})))
    assert climbing["error"] == "INVALID_ARGUMENT"
    unknown = body(piped(call("marketnow_get_skill", {"skill_id": "mn-ai-99999"})))
    assert (unknown["error"], "marketnow_search_skills" in unknown["hint"]) == ("NOT_FOUND", True)


def test_an_error_says_where_to_look_or_what_would_be_valid():
    hint = body(piped(call("marketnow_verify_trust", {"card_id": "ATC-2026-000000"})))["hint"]
    assert "marketnow_verify_atc_spec" in hint
    assert "skill" not in hint
    slash = body(piped(call("marketnow_submit_skill", {"repo_url": "https://github.com/a/b/"})))
    assert 'like "https://github.com/example/weather-mcp"' in slash["message"]


def standings(report):
    return {control["id"]: control["status"] for control in report["controls"]}


def test_the_owasp_report_follows_the_servers_state(db, client, github, operate):
    before = standings(client.call("get_owasp_compliance"))
    assert (len(before), before[7], before[9], before[10]) == (12, *["not_met"] * 3)
    operate("ca", "init")
    client.call("submit_skill", repo_url=github.put("sea/tides"))
    with Http(script("marketnow-mcp"), "--db", db) as server:
        after = standings(server.call("marketnow_get_owasp_compliance"))
    assert (after[6], after[7], after[9], after[10]) == ("not_met", *["partial"] * 3)


def test_a_listings_fingerprint_can_be_worked_out_from_its_record(client):
    report = client.call("get_owasp_compliance", skill_id="fetch")
    record = client.call("get_skill", skill_id="fetch")
    named = report["fingerprint_of"].rpartition("record's ")[2].rstrip(".").split(", ")
    assert report["fingerprint"] == fingerprint({name: record[name] for name in named})
    assert {each["status"] for each in report["capabilities"].values()} == {"unknown"}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["card", "verify", "absent.json"], "No such file"),
        (["catalog", "import", "."], "directory"),
        (["catalog", "price", "fetch", "1.005"], "dollars and cents"),
        (["purchase", "fetch", "--tx", "1"], "ca init"),
        (["referral", "click", "ref_unknown"], "No referral"),
        (["ca", "trust", "other", "AAAA"], "Ed25519"),
    ],
)
def test_an_operators_mistake_gets_a_message(tmp_path, arguments, says):
    done = run(script("marketnow"), *arguments, cwd=tmp_path, env={"COLUMNS": "200"})
    assert (done.returncode, says in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_every_argument_with_a_pattern_has_an_example_that_fits_it():
    fields = [each for tool in CONTRACT.tools for each in tool.input.schema["properties"].values()]
    patterned = [field for field in fields if "pattern" in field]
    assert patterned
    for field in patterned:
        assert re.fullmatch(field["pattern"], field["examples"][0]), field
