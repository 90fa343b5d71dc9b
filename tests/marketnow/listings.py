"""Making registry entries, and reading what a search finds."""


def entry(
    name,
    description="Counts sheep.",
    latest=True,
    status="active",
    day=1,
    namespace="io.github.acme",
    **server,
):
    state = {"status": status, "isLatest": latest, "publishedAt": f"2025-01-{day:02}T00:00:00Z"}
    return {
        "server": {"name": f"{namespace}/{name}", "description": description, **server},
        "_meta": {"io.modelcontextprotocol.registry/official": state},
    }


def slugs(client, **arguments):
    return [skill["slug"] for skill in client.call("search_skills", arguments)["skills"]]
