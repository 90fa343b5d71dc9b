"""How often `recommend_skills` has a helpful skill in its top three.

python -m tests.marketnow.relevance tests/marketnow/requests/tuning.toml

It imports the registry in $TOOLCAST_DATA/catalog. The requests and their labels are model-labelled.
Search was tuned on tuning.toml alone, so only the held-out files measure it.
"""

import os
import sys
import tempfile
import tomllib
from pathlib import Path

from marketnow_contract.registry import CONTRACT
from tests.support.processes import ROOT, run, script
from toolcast.testing import Client


def requests_in(file):
    groups = tomllib.loads(Path(file).read_text("utf-8")).values()
    return {task: slugs for group in groups for task, slugs in group.items()}


def misses(client, requests):
    """The top three for each request that has no labelled skill among them."""
    missed = {}
    for task, slugs in requests.items():
        labelled = [client.call("get_skill", skill_id=slug) for slug in slugs]
        # A label on a duplicate is a label on the listing that is shown for it.
        helpful = {skill.get("duplicate_of", skill["id"]) for skill in labelled}
        top = client.call("recommend_skills", task=task, limit=3)["recommendations"]
        if helpful.isdisjoint(skill["id"] for skill in top):
            missed[task] = [skill["name"] for skill in top]
    return missed


def main(files):
    data = Path(os.environ.get("TOOLCAST_DATA", ROOT.parent / "shared" / "data"))
    with tempfile.TemporaryDirectory() as folder:
        db = f"sqlite:///{folder}/store.db"
        done = run(
            script("marketnow"), "--db", db, "catalog", "import", data / "catalog/registry.json"
        )
        if done.returncode:
            sys.exit(done.stderr)
        with Client(CONTRACT, db=db) as client:
            for file in files:
                requests = requests_in(file)
                missed = misses(client, requests)
                hits = len(requests) - len(missed)
                print(f"{file}: {hits} of {len(requests)} ({hits / len(requests):.0%})")
                for task, names in missed.items():
                    print(f"  missed {task!r}: {', '.join(names) or 'nothing'}")


if __name__ == "__main__":
    main(sys.argv[1:])
