"""`toolcast verify`, on `examples/shop` and on databases that have moved on."""

import json
import shutil

import pytest
import yaml

from tests.sql.databases import INTEGER, TEXT, Database, paged, read, spec_with, write
from tests.support.processes import ROOT, toolcast
from tests.support.specs import contract_of
from toolcast.pipeline import build
from toolcast.spec import load_spec
from toolcast.testing import Client

EXAMPLE = ROOT / "examples" / "shop"
SCHEMA = (EXAMPLE / "schema.sql").read_text()


def verify(database, spec=EXAMPLE / "tools.yaml", *flags):
    env = dict.fromkeys(("SHOP_DATABASE_URL", "DEMO_URL"), database.address)
    done = toolcast("verify", spec, *flags, env=env)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def findings(database, spec=EXAMPLE / "tools.yaml"):
    done = verify(database, spec, "--format", "json")
    tools = [each for each in json.loads(done.stdout)["tools"] if each["status"] != "ok"]
    assert done.returncode == bool(tools)
    return {each["tool"]: " ".join(found["what"] for found in each["findings"]) for each in tools}


def saved(folder, tools, **more):
    (path := folder / "tools.yaml").write_text(
        json.dumps(spec_with(tools, **more).document.root.value)
    )
    return path


def test_the_example_has_no_python_and_passes_with_no_waiver():
    spec = load_spec(EXAMPLE / "tools.yaml")
    assert spec.enforce and not spec.handlers and build(spec).audit.passed
    assert not any(tool.waive for tool in spec.tools)


def test_the_example_lists_refunds_and_cancels(shop):
    assert findings(shop.run(SCHEMA)) == {}
    contract, config = (
        contract_of(load_spec(EXAMPLE / "tools.yaml")),
        {"database_url": shop.address},
    )
    refund = {"order_id": 2, "cents": 1000, "reason": "late", "idempotency_key": "k"}
    with Client(contract, config=config, answers={"confirm": False}) as client:

        def listed(**filters):
            return [each["id"] for each in client.call("list_orders", filters)["orders"]]

        assert listed() == [4, 2, 3, 1] and listed(customer_id=1, statuses=["paid", "new"]) == [3]
        assert listed(since="2026-03-06T00:00:00Z") == [4]
        assert len(client.call("list_customers", email="BOOKS@example.com")["customers"]) == 1
        for _ in range(2):
            assert client.call("refund_order", refund) == {"number": 1, "cents": 1000}
        for id, code in ((2, "TOO_MUCH"), (4, "NOT_PAID"), (9, "NOT_FOUND")):
            again = refund | {"order_id": id, "idempotency_key": "other"}
            assert client.error("refund_order", again)["error"] == code
        assert client.call("get_order", order_id=2)["refunded_cents"] == 1000
        assert client.error("cancel_order", order_id=4)["error"] == "DECLINED"
        client.answers = {"confirm": True}
        assert "No unpaid order" in client.error("cancel_order", order_id=2)["hint"]
        assert listed(statuses=["cancelled"]) == []
        assert client.call("cancel_order", order_id=4) == {"id": 4, "status": "cancelled"}
    assert shop.all("SELECT * FROM refunds") == [(2, 1, 1000, "late")]


def test_a_dropped_column_is_found(shop):
    found = findings(shop.run(SCHEMA).run("ALTER TABLE orders DROP COLUMN note"))
    assert found.keys() == {"list_orders", "get_order"} and "note" in found["get_order"]


def test_a_changed_type_is_found(shop):
    changed = SCHEMA.replace("    cents INTEGER", "    cents NUMERIC(9, 2)")
    found = findings(
        shop.run(
            changed.replace("name VARCHAR(200) NOT NULL", "name REAL")
            .replace("'Corner Bakery'", "1")
            .replace("'Harbour Books'", "2")
        )
    )
    assert found.keys() == {"refund_order", "list_customers"}
    assert "cents is numeric(9" in found["refund_order"].lower()


def test_a_revoked_grant_is_found(pg):
    role = pg.run(SCHEMA).as_role("SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public")
    assert findings(role) == {}
    pg.run(
        f"REVOKE INSERT ON refunds FROM {role.role}; REVOKE SELECT ON customers FROM {role.role}"
    )
    assert findings(role) == {
        "list_customers": "The database says: permission denied for table customers.",
        "refund_order": "The database says: permission denied for table refunds.",
    }


def test_subtler_drift_is_found_and_nothing_runs(pg, tmp_path):
    pg.run("""CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE TABLE t (id serial, m mood, at timestamp, name varchar(50), l int[], p point)""")
    role, everything = pg.as_role("ALL ON t"), "SELECT * FROM t"
    tools = {
        "sequence": write("INSERT INTO t DEFAULT VALUES"),
        "glad": read(everything, {"m": TEXT | {"enum": ["sad"]}}),
        "format": read(everything, {"at": TEXT | {"format": "date-time"}}),
        "format_duration": read("SELECT at - at AS d FROM t", {"d": TEXT | {"format": "duration"}}),
        "shorter": read(everything, {"name": TEXT | {"maxLength": 20}}),
        "item": read(everything, {"l": {"type": "array", "items": TEXT}}, rows="one"),
        "no_column": read(everything, {"gone": TEXT | {"optional": True}}),
        "any_string": read("SELECT id FROM t WHERE id = :id", {"id": INTEGER}, {"id": TEXT}),
        "operator": read("SELECT id FROM t WHERE name = :n", {"id": INTEGER}, {"n": INTEGER}),
        "can_have_the_name": write("DELETE FROM t", errors={"typo": "NOT_FOUND"}),
        "ordering": paged(everything, ["p"], {"id": INTEGER}),
    }
    found = findings(role, saved(tmp_path, tools))
    assert [name for name in tools if name.replace("_", " ") not in found.get(name, "")] == []
    assert pg.all("SELECT count(*), nextval('t_id_seq') FROM t") == [(0, 1)]


def test_a_tool_with_no_output_is_given_one_that_passes(shop, tmp_path):
    query = "UPDATE orders SET note = :note WHERE id = 2 RETURNING id, note, total_cents AS total"
    tool = write(query, None, {"note": TEXT})
    said = verify(shop.run(SCHEMA), saved(tmp_path, {"edit": tool})).stdout
    block = yaml.safe_load(said.partition("It would be:\n")[2].partition("\n\n")[0])
    assert block["output"]["total"] == {"type": "integer", "optional": True}
    assert block["output"]["note"]["untrusted"] is True
    assert findings(shop, saved(tmp_path, {"edit": tool | block})) == {}
    assert shop.one("SELECT note FROM orders WHERE id = 2")


@pytest.mark.parametrize("kind", ["missing", "text", "role"])
def test_a_database_that_cannot_be_read_is_no_pass(kind, tmp_path, request):
    shutil.copy(EXAMPLE / "schema.sql", tmp_path / "text")
    address = str(tmp_path / kind)
    if kind == "role":
        address = request.getfixturevalue("pg").address.replace("test@", "nobody:swordfish@")
    done = verify(Database(address))
    assert done.returncode == 1 and "The upstream shop cannot be checked" in done.stdout
    assert "swordfish" not in done.stdout + done.stderr


def test_a_grant_is_needed_even_where_a_null_would_skip_the_table(pg, tmp_path):
    role = pg.run(SCHEMA).as_role("SELECT ON orders")
    query = "SELECT id FROM orders WHERE :id IS NULL OR EXISTS (SELECT FROM refunds)"
    found = findings(role, saved(tmp_path, {"get": read(query, {"id": INTEGER}, {"id": INTEGER})}))
    assert "permission denied for table refunds" in found["get"]


def test_a_time_that_its_column_would_misread_is_found(shop, tmp_path):
    shop.run("CREATE TABLE t (unix BIGINT, at TIME, made TIMESTAMPTZ)")

    def since(column, format):
        query = f"WITH a AS (SELECT 1 AS n) DELETE FROM t WHERE t.{column} > :t "
        query += "RETURNING (SELECT n FROM a)"
        return write(query, None, {"t": TEXT | {"format": format}})

    tools = {"unix": since("unix", "date-time"), "at": since("at", "time")}
    tools |= {"made": since("made", "date-time")}
    tools |= {"out": read("SELECT at FROM t", {"at": TEXT | {"format": "time"}})}
    assert findings(shop, saved(tmp_path, tools)).keys() == {"unix", "at", "out"}
