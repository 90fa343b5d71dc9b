import pytest

from tests.marketnow.listings import entry, slugs

FLOCK = "https://github.com/acme/flock"


def listing(name, description="Counts sheep.", package=None, folder="", url=FLOCK, **more):
    packages = [{"registryType": "npm", "identifier": package}] if package else []
    repository = {"url": url, "subfolder": folder}
    return entry(name, description, repository=repository, packages=packages, **more)


def shown(client):
    return sorted(slugs(client, query="sheep"))


def test_a_duplicate_leaves_search_but_keeps_its_id_and_its_own_record(client, load, operate):
    load(listing("copy", "Counts sheep and alpacas.", "flock", namespace="org.other"))
    before = client.call("get_skill", skill_id="other-copy")
    total = client.call("get_manifest")["total_skills"]
    assert (
        load(listing("flock", package="flock", url="https://github.com/Acme/Flock.git"))[
            "duplicates"
        ]
        == 1
    )
    original = client.call("get_skill", skill_id="acme-flock")
    assert shown(client) == ["acme-flock"]
    assert slugs(client, query="alpaca") == []  # a stranger cannot add words to the listing
    assert client.call("get_manifest")["total_skills"] == total
    after = client.call("get_skill", skill_id=before["id"])
    assert after == before | {"duplicate_of": original["id"]}

    operate("catalog", "remove", "acme-flock")
    assert client.call("get_skill", skill_id=before["id"]) == before
    assert shown(client) == ["other-copy"]


def test_importing_again_changes_nothing_and_a_withdrawal_brings_the_duplicate_back(client, load):
    both = listing("flock"), listing("copy", namespace="org.other")
    load(*both)
    assert (load(*both)["unchanged"], shown(client)) == (2, ["acme-flock"])
    load(listing("flock", status="deprecated"))
    assert shown(client) == ["other-copy"]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        pytest.param([listing("old"), listing("renamed")], ["acme-old"], id="renamed"),
        pytest.param(
            [listing(f"acme-flock{n}", f"Sheep {n}.", namespace="ai.host") for n in (1, 2)],
            ["host-acme-flock1"],
            id="hosted twice",
        ),
        pytest.param(
            [listing(f"acme-{n}", f"Sheep {n}.", n, namespace="io.github.alice") for n in "ab"],
            ["alice-acme-a", "alice-acme-b"],
            id="a member's two packages",
        ),
        pytest.param(
            [listing("a", "Counts sheep."), listing("b", "Shears sheep.")],
            ["acme-a", "acme-b"],
            id="two servers",
        ),
        pytest.param(
            [
                *(listing("a", folder="a"), listing("b", folder="b")),
                listing("acme-b", folder="./b/", namespace="ai.host"),
                listing("acme-c", folder="c", namespace="ai.host"),
            ],
            ["acme-a", "acme-b", "host-acme-c"],
            id="folders",
        ),
        pytest.param(
            [listing("a", package="a"), listing("b", package="b", namespace="com.acme")],
            ["acme-a", "acme-b"],
            id="two packages",
        ),
        pytest.param(
            [listing("sheep", "Work in progress"), listing("b", namespace="org.other")],
            ["acme-sheep", "other-b"],
            id="the owner's is a placeholder",
        ),
    ],
)
def test_which_listings_of_a_repository_are_one_server(client, load, entries, expected):
    load(*entries)
    assert shown(client) == expected


def test_a_starter_stands_for_its_repository_unless_that_holds_several_servers(client, load):
    report = load(
        listing("a", url="https://github.com/grafana/mcp-grafana"),
        listing("b", url="https://github.com/modelcontextprotocol/servers"),
    )
    assert (report["duplicates"], shown(client)) == (1, ["acme-b"])
    assert "duplicate_of" in client.call("get_skill", skill_id="acme-a")


@pytest.mark.parametrize("namespace", ["io.github.rival", "com.rival.acme", "xyz.acme"])
def test_naming_a_repository_displaces_nobody(client, load, namespace):
    load(listing("flock", package="flock", namespace=namespace))
    load(listing("flock", package="flock", namespace="dev.honest"))
    assert "honest-flock" in shown(client)


def test_a_submission_displaces_nobody_and_gives_way_to_the_owner(client, load, github):
    github.put("acme/flock", description="Counts sheep.")
    load(listing("flock", namespace="com.rival.acme"))
    submitted = client.call("submit_skill", repo_url=FLOCK)
    assert (submitted["status"], len(shown(client))) == ("listed", 2)
    load(listing("own"))
    assert shown(client) == ["acme-own"]
    assert client.call("get_skill", skill_id=submitted["skill_id"])["sentinel_score"] == 10
