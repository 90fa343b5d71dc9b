"""A tool with `sql`: the CPU time of a one-row read, and the cost of a late page."""

import contextlib
import sys
import time
from statistics import median

from tests.benchmarks.harness import cpu_seconds, environment, greet, table
from tests.sql.databases import MILLION, Database, spec_with
from tests.support import postgres
from tests.support.processes import Stdio
from tests.support.specs import generate

ROUNDS = 21
CALLS = 100
ORDER = {"id": {"type": "integer"}, "status": {"type": "string"}}
ORDER |= {"total": {"type": "integer"}, "note": {"type": "string"}}
ORDERS = {"by_id": ["id"], "by_status": ["status", "id"], "by_total": ["total desc", "id"]}
QUERY = "SELECT id, status, total, note FROM orders"


def tools():
    get = {"effect": "read", "sql": {"query": f"{QUERY} WHERE id = :id"}}
    paged = {"effect": "read", "paginate": {"items": "rows", "max": 5000, "page_bytes": 10**6}}
    paged |= {"max_result_chars": 10**6}
    paged["output"] = {"rows": {"type": "array", "items": {"type": "object", "fields": ORDER}}}
    lists = {name: paged | {"sql": {"query": QUERY, "order": ORDERS[name]}} for name in ORDERS}
    return {"get_order": get | {"input": {"id": {"type": "integer"}}, "output": ORDER}, **lists}


def cpu_per_read(server):
    before = cpu_seconds(server)
    for id in range(1, CALLS + 1):
        assert server.call("get_order", {"id": id})["id"] == id
    return (cpu_seconds(server) - before) / CALLS


def reads(servers):
    rounds = [[cpu_per_read(each) for each in servers] for _ in range(ROUNDS + 3)][3:]
    own, *peers = (median(each[n] for each in rounds) * 1e6 for n in range(len(servers)))
    ratios = (median(each[n] / each[0] for each in rounds) for n in (1, 2))
    return [f"{own:,.0f}", *(f"{a:,.0f} ({b:.2f}x)" for a, b in zip(peers, ratios, strict=True))]


def seconds(server, tool, cursor):
    start = time.perf_counter()
    assert len(server.call(tool, {"cursor": cursor})["rows"]) == 20
    return time.perf_counter() - start


def pages(server, tool):
    """Walks to the last 20 rows. The time includes the database's."""
    cursor, left, memory = "", 10**6 - 20, []
    while left:
        page = server.call(tool, {"cursor": cursor, "limit": min(left, 5000)})
        cursor, left = page["next_cursor"], left - len(page["rows"])
        memory.append(server.memory())
    assert "next_cursor" not in server.call(tool, {"cursor": cursor})
    pairs = [(seconds(server, tool, ""), seconds(server, tool, cursor)) for _ in range(300)]
    first, last = (median(each[n] for each in pairs) * 1e3 for n in (0, 1))
    grown = (memory[-1] - memory[10]) / 2**20
    return [f"{first:.2f}", f"{last:.2f} ({median(b / a for a, b in pairs):.2f}x)", f"{grown:+.1f}"]


def report(folder):
    generate(spec_with(tools()), folder)
    one_row, paging = [], []
    with contextlib.closing(postgres.Cluster(fsync="off")) as cluster:
        addresses = {"PostgreSQL": cluster.new_database(), "SQLite": str(folder / "million.db")}
        for name, address in addresses.items():
            Database(address).run(MILLION)
            env = environment(folder) | {"DEMO_URL": address}
            peer = "tests.benchmarks.peers.database"
            commands = (["demo_contract"], [peer, "sqlalchemy", address], [peer, "driver", address])
            with contextlib.ExitStack() as stack:
                started = (Stdio(sys.executable, "-m", *each, env=env) for each in commands)
                servers = list(map(stack.enter_context, started))
                for each in servers:
                    greet(each)
                one_row.append([name, *reads(servers)])
                for tool, order in ORDERS.items():
                    paging.append([f"{name}, `[{', '.join(order)}]`", *pages(servers[0], tool)])
    peers = ["FastMCP with SQLAlchemy", "FastMCP with one bare connection"]
    header = ["A page of a million rows", "First, ms", "Last, ms", "MiB gained in the walk"]
    return "\n\n".join(
        [table(["µs of CPU for one row", "toolcast", *peers], one_row), table(header, paging)]
    )
