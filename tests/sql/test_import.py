"""`toolcast import DATABASE_URL`."""

import pytest
import yaml

from tests.sql.databases import Database, walk
from tests.support.processes import toolcast
from tests.support.specs import contract_of
from toolcast.pipeline import build
from toolcast.spec import load_spec
from toolcast.testing import Client

AWKWARD = """
    CREATE TABLE "Order Items" (
        "Order" INTEGER, "line:no" INTEGER, "limit" TEXT CHECK ("limit" IN ('a''b', '{c}')),
        "a""b; --" TEXT, "größe" REAL, "名前" TEXT, password_hash TEXT, "select" BIGINT,
        PRIMARY KEY ("Order", "line:no")
    );
    INSERT INTO "Order Items" VALUES
        (1, 1, 'a''b', 'x', 1.5, 'y', 'swordfish', 9007199254740993),
        (1, 2, '{c}', NULL, NULL, NULL, 'swordfish', NULL);
    CREATE TABLE order_items (note TEXT);
    INSERT INTO order_items VALUES ('same'), ('same'), (NULL);
    CREATE VIEW lines AS SELECT "Order", "line:no" AS line, random() AS unsteady FROM "Order Items";
"""


def imported(database, folder, *flags, status=0):
    done = toolcast(
        "import", database.address, "--name", "shop", "--out", "a.yaml", *flags, cwd=folder
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def client_of(database, folder):
    """For a spec that has been generated and has passed `verify`."""
    spec, env = load_spec(folder / "a.yaml"), {"SHOP_DATABASE_URL": database.address}
    done = toolcast("verify", "a.yaml", cwd=folder, env=env)
    assert done.returncode == 0 and build(spec).files, done.stdout
    assert database.address not in (folder / "a.yaml").read_text()
    return Client(contract_of(spec), config={"database_url": database.address})


def test_awkward_tables_page_to_their_ends(shop, tmp_path):
    reader = shop.run(AWKWARD)
    if shop.is_postgres:
        reader = shop.as_role("SELECT ON ALL TABLES IN SCHEMA public")
    tables = (
        part for name in ("Order Items", "order_items", "LINES") for part in ("--table", name)
    )
    assert "password_hash" in imported(reader, tmp_path, *tables)
    with client_of(reader, tmp_path) as client:
        first, second = walk(client, "list_order_items", [1])
        assert list(first.values()) == [1, 1, "a'b", "x", 1.5, "y", "9007199254740993"]
        assert walk(client, "list_order_items", limit_2="{c}") == [second]
        assert client.call("get_order_items", order=1, line_no=2).items() >= second.items()
        assert walk(client, "list_order_items_2", [1]) == [{"note": "same"}] * 2 + [{}]
        assert [row["line"] for row in walk(client, "list_lines", [1])] == [1, 2]


def test_types_enums_lengths_and_comments_come_from_postgres(pg, tmp_path):
    pg.run("""
        CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN code AS varchar(5);
        CREATE TABLE t (id uuid PRIMARY KEY, m mood NOT NULL, c code, l mood[], n numeric(6, 2),
            until timestamptz NOT NULL, j jsonb NOT NULL, s varchar(9) CHECK (s IN ('a', 'b')));
        COMMENT ON TABLE t IS 'Things, {not} a tool.'; COMMENT ON COLUMN t.c IS 'A {get_t}: #1';
        INSERT INTO t VALUES (gen_random_uuid(), 'sad', 'x', '{glad,NULL}', 1,
            'infinity', 'null', 'a');
        CREATE TABLE parts (n int) PARTITION BY LIST (n);
        CREATE TABLE part_1 PARTITION OF parts FOR VALUES IN (1);
        CREATE TABLE part_2 PARTITION OF parts DEFAULT;
        INSERT INTO parts VALUES (1), (2), (1);
        CREATE TABLE half (id int PRIMARY KEY, salary int); CREATE TABLE closed (id int);
    """)
    reader = pg.as_role("SELECT ON t, parts, part_1", "SELECT (id) ON half")
    assert "skipped closed: permission denied" in imported(reader, tmp_path)
    types = yaml.safe_load((tmp_path / "a.yaml").read_text())["types"]
    assert list(types) == ["half_row", "parts_row", "t_row"]
    fields = types["t_row"]["fields"]
    assert list(types["half_row"]["fields"]) == ["id"]
    assert (fields["m"], fields["s"]["enum"]) == (
        {"type": "string", "enum": ["sad", "glad"]},
        ["a", "b"],
    )
    with client_of(reader, tmp_path) as client:
        tool = client.dispatcher.contract.by_name["shop_get_t"]
        code = tool.output.schema["properties"]["c"]
        assert code["maxLength"] == 5 and code["description"].startswith("A {get_t}: #1")
        assert "Things, {not} a tool." in tool.description
        (row,) = walk(client, "list_t")
        assert (row["l"], row["n"], row["until"]) == (["glad", None], "1.00", "infinity")
        assert len(walk(client, "list_parts", [1])) == 3


def test_another_schemas_table_is_named_with_it(pg, tmp_path):
    pg.run('CREATE SCHEMA "Sales"; CREATE TABLE "Sales".t AS SELECT 1 AS id')
    assert "SCHEMA.NAME" in imported(pg, tmp_path, "--table", "t", status=2)
    imported(pg, tmp_path, "--table", "Sales.t")
    with client_of(pg, tmp_path) as client:
        assert walk(client, "list_t") == [{"id": 1}]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--table", "order_item"], "Did you mean order_items?"),
        (["--update"], "toolcast verify"),
        (["--out", "shop.db", "--force"], "it is a database"),
    ],
)
def test_a_wrong_command_says_why_and_loses_nothing(lite, tmp_path, flags, said):
    assert said in " ".join(
        imported(lite.run(AWKWARD), tmp_path, *flags, status=2).replace("│", "").split()
    )
    assert lite.one("SELECT count(*) FROM order_items") == 3 and not (tmp_path / "a.yaml").exists()


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://nobody:swordfish@127.0.0.1:{}/a",
        "mysql://a:swordfish@b/c",
        "jdbc:postgresql://127.0.0.1:{}/a?password=swordfish",
        "postgresql://a:swordfish@127.0.0.1:{}/a?schema=public",
    ],
)
def test_an_address_that_fails_keeps_its_password(cluster, tmp_path, address):
    said = imported(Database(address.format(cluster.port)), tmp_path, status=2)
    assert "unreachable" in said and "swordfish" not in said


def test_what_is_named_like_a_secret_stays_out(lite, tmp_path):
    lite.run("""CREATE TABLE django_session (session_key TEXT PRIMARY KEY, session_data TEXT);
        CREATE TABLE access_token (id INTEGER PRIMARY KEY, token TEXT, token_salt TEXT, key TEXT,
            token_type TEXT, tokens_left INTEGER);
        CREATE TABLE commits (key TEXT PRIMARY KEY, commit_hash TEXT, passenger TEXT,
            "ApiKey" TEXT)""")
    assert "skipped django_session: its key session_key" in imported(lite, tmp_path)
    types = yaml.safe_load((tmp_path / "a.yaml").read_text())["types"]
    kept = [name for each in types.values() for name in each["fields"]]
    assert kept == ["id", "token_type", "tokens_left", "key", "commit_hash", "passenger"]
    assert "agents can read it" in imported(lite, tmp_path, "--table", "django_session", "--force")


ODD_TABLES = (
    """CREATE TABLE a (k TEXT PRIMARY KEY, p POINT, c TEXT COLLATE NOCASE CHECK (c IN ('a', 'b')));
    INSERT INTO a VALUES (NULL, '(1 2)', 'A'), (NULL, '(3 4)', 'b');
    CREATE VIRTUAL TABLE b USING fts5(rowids); INSERT INTO b VALUES ('x'), ('x');
    CREATE TABLE c (rowid TEXT, n INT); INSERT INTO c VALUES ('x', 1), ('x', 2);
    PRAGMA writable_schema = ON; INSERT INTO sqlite_master
        VALUES ('table', 'gone', 'gone', 0, 'CREATE VIRTUAL TABLE gone USING absent(x)')""",
    """CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN feeling AS mood;
    CREATE TABLE a (id int PRIMARY KEY, c char(3) CHECK (c IN ('a', 'b')), f feeling, l int[][]);
    CREATE TABLE heir () INHERITS (a);
    INSERT INTO a VALUES (1, 'a', 'sad', '{{1}}'); INSERT INTO heir VALUES (1, 'b', 'sad', '{{2}}');
    CREATE TABLE b (k int[] PRIMARY KEY); INSERT INTO b VALUES ('{1}'), ('{1,2}');
    CREATE TABLE c AS SELECT '{}'::json AS j FROM generate_series(1, 2)""",
)


def test_odd_tables_lose_nothing(shop, tmp_path):
    imported(shop.run(ODD_TABLES[shop.is_postgres]), tmp_path)
    with client_of(shop, tmp_path) as client:
        assert [len(walk(client, f"list_{name}", [1])) for name in "abc"] == [2, 2, 2]
        assert not any("b_" in tool.name for tool in client.dispatcher.contract.tools)


def test_a_new_project_has_the_driver(lite, tmp_path):
    imported(lite.run(AWKWARD), tmp_path, "--out", "tools.yaml")
    toolcast("init", ".", cwd=tmp_path).check_returncode()
    assert '"toolcast[postgres]' in (tmp_path / "pyproject.toml").read_text()
