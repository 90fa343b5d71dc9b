"""Values reach each database as they were given, and come back exactly."""

import json

import pytest

from tests.sql.databases import INTEGER, OPTIONAL, TEXT, Database, read, rows, write
from toolcast.schema.values import dumps

ANY = {"v": {}}
NASTY = ["'; DROP TABLE t; --", ':a "b" \\ %s {c},', "NULL", "", "é🙂\n"]
FORMS = {
    "9007199254740993::bigint": "9007199254740993",
    "12345678901234567890.1234567890::numeric": '"12345678901234567890.1234567890"',
    "0.1::float8 + 0.2": "0.30000000000000004",
    "'-Infinity'::real": '"-Infinity"',
    "'2026-03-04 15:00:00.25+01'::timestamptz": '"2026-03-04T14:00:00.25Z"',
    "'1800-03-04 15:00Z'::timestamptz": '"1800-03-04T15:00:00Z"',
    "'infinity'::timestamptz": '"infinity"',
    "'12026-03-04 14:00'::timestamp": '"12026-03-04T14:00:00"',
    "'0044-03-15 BC'::date": '"0044-03-15 BC"',
    "'24:00'::time": '"24:00:00"',
    "'14:00+01'::timetz": '"14:00:00+01:00"',
    "'1 year 2 months -3 days 4:00:05.5'::interval": '"P1Y2M-3DT4H5.5S"',
    """'{"a": [0.1234567890123456789012, null]}'::jsonb""": '{"a":[0.1234567890123456789012,null]}',
    "'\\x00ff'::bytea": '"AP8="',
    "ARRAY[[1, NULL], [3, 4]]": "[[1,null],[3,4]]",
    "ARRAY['a,b', 'NULL', '\"']": '["a,b","NULL","\\""]',
    "ARRAY['sad'::mood]": '["sad"]',
    "ARRAY['2026-03-04 14:00Z'::moment]": '["2026-03-04T14:00:00Z"]',
    "ARRAY['\\x01'::bytea]": '["AQ=="]',
    "int4range(1, 5)": '"[1,5)"',
    "false": "false",
}


def test_postgres_gives_one_form_whatever_its_own_settings(pg):
    name = pg.one("SELECT current_database()")
    odd = "DateStyle = German", "TimeZone = 'Europe/Amsterdam'", "IntervalStyle = sql_standard"
    for setting in (*odd, "bytea_output = escape", "extra_float_digits = 0"):
        pg.run(f"ALTER DATABASE {name} SET {setting}")
    pg.run("CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN moment AS timestamptz")
    tools = {f"t{n}": read(f"SELECT {each} AS v", ANY) for n, each in enumerate(FORMS)}
    with pg.client(tools) as client:
        assert [dumps(client.call(name)["v"]).decode() for name in tools] == list(FORMS.values())


def test_a_field_chooses_how_an_exact_number_is_given(pg):
    query = "SELECT 12.50 AS a, 12.50 AS b, 9007199254740993 AS c, 9007199254740993 AS d"
    output = {"a": TEXT, "b": {"type": "number"}, "c": {"type": ["integer", "string"]}}
    with pg.client({"get": read(query, output | {"d": INTEGER})}) as client:
        assert client.call("get") == {
            "a": "12.50",
            "b": 12.5,
            "c": "9007199254740993",
            "d": 9007199254740993,
            "exact_numbers": {"d": "9007199254740993"},
        }


def test_a_field_says_what_sqlites_values_mean(lite):
    query = """SELECT 1 AS a, '{"b": [1]}' AS b, '2026-03-04 14:00:00' AS c, x'00ff' AS d,
        '{"b": [1]}' AS text, CAST(x'61ff' AS TEXT) AS broken"""
    output = {"a": {"type": "boolean"}, "b": {"type": "object"}, "d": TEXT, "text": TEXT}
    output |= {"c": TEXT | {"format": "date-time"}, "broken": TEXT}
    with lite.client({"get": read(query, output)}) as client:
        assert client.call("get") == {
            "a": True,
            "b": {"b": [1]},
            "c": "2026-03-04T14:00:00Z",
            "d": "AP8=",
            "text": '{"b": [1]}',
            "broken": "a\ufffd",
            "changed_fields": ["broken"],
        }


def test_text_stays_text(shop):
    shop.run("CREATE TABLE t (a TEXT)")
    texts = {"texts": {"type": "array", "items": TEXT} | OPTIONAL}
    found = {"found": {"type": "array", "items": TEXT, "maxItems": 9}}
    tools = {
        "add": write("INSERT INTO t VALUES (:a::text)", None, {"a": TEXT}),
        "among": read("SELECT a FROM t WHERE a IN :texts", found, texts),
        "others": read("SELECT a FROM t WHERE a NOT IN (:texts) AND a <> ':x'", found, texts),
    }
    with shop.client(tools) as client:
        assert [client.call("add", a=each) for each in NASTY] == [{"row_count": 1}] * 5
        assert [a for (a,) in shop.all("SELECT a FROM t")] == NASTY
        for count in range(6):
            assert client.call("among", texts=NASTY[:count])["found"] == NASTY[:count]
            assert client.call("others", texts=NASTY[:count])["found"] == NASTY[count:]
        assert (client.call("among"), client.call("others")) == ({"found": []}, {"found": NASTY})
        assert client.error("add", a="a\0b")["error"] == "INVALID_ARGUMENT"


def test_inputs_have_the_types_of_their_schemas(pg):
    pg.run("""
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE TABLE t (m mood, u uuid, at timestamptz, n numeric, j jsonb, l text[], b bytea)
    """)
    inputs = {"m": TEXT, "u": TEXT, "at": TEXT | {"format": "date-time"}, "n": {"type": "number"}}
    inputs |= {"j": {"type": "object"}, "l": {"type": "array", "items": TEXT}}
    inputs |= {"b": TEXT | {"contentEncoding": "base64"}}
    moods = {"m": TEXT | OPTIONAL, "ms": {"type": "array", "items": TEXT} | OPTIONAL}
    find = "SELECT count(*) AS v FROM t WHERE (:m IS NULL OR m = :m) AND m NOT IN :ms"
    tools = {
        "add": write(
            "INSERT INTO t VALUES (:m, :u, :at, :n, :j, :l, :b) RETURNING *", None, inputs
        ),
        "find": read(find, ANY, moods),
        "sum": read("SELECT concat(:a * :a, :t) AS v", ANY, {"a": INTEGER, "t": TEXT}),
    }
    given = {"m": "sad", "u": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "j": {"a": [None]}}
    given |= {"at": "2026-03-04T15:00:00+01:00", "l": NASTY, "b": "AP8="}
    with pg.client(tools) as client:
        stored = client.call("add", given, n="0.12345678901234567890123")
        changed = {"at": "2026-03-04T14:00:00Z", "n": "0.12345678901234567890123"}
        assert stored == given | changed | {"untrusted_fields": ["[]"]}
        calls = ({}, {"m": "sad"}, {"m": "glad"}, {"ms": ["sad"]})
        assert [client.call("find", each)["v"] for each in calls] == [1, 1, 0, 0]
        assert client.call("sum", a=1000, t="!") == {"v": "1000000!"}
        refused = client.error("add", given, n=1, u="no uuid")
        assert refused["error"] == "INVALID_ARGUMENT" and "read u:" in refused["message"]


def test_sqlite_compares_a_time_in_its_own_form_and_rounds_no_number(lite):
    inputs = {"at": TEXT | {"format": "date-time"}, "n": {"type": "number", "default": 0}}
    tool = read("SELECT :at = datetime('2026-03-04 14:00') AS v, :n", ANY, inputs)
    with lite.client({"same": tool}) as client:
        assert client.call("same", at="2026-03-04T15:00:00+01:00") == {"v": 1}
        for long in (2**63 + 1, "0.12345678901234567890123"):
            assert "digits" in client.error("same", at="2026-03-04T15:00:00Z", n=long)["message"]


def test_one_row_is_exactly_one(shop):
    shop.run("CREATE TABLE t (id INTEGER, n INTEGER); INSERT INTO t VALUES (1, 0), (2, 0), (2, 0)")
    change, inputs = "UPDATE t SET n = n + 1 WHERE id = :id", {"id": INTEGER}
    tools = {
        "get": read("SELECT n FROM t WHERE id = :id", {"n": INTEGER}, inputs),
        "returning": write(f"{change} RETURNING n", {"n": INTEGER}, inputs),
        "counting": write(change, None, inputs, rows="one"),
        "misfit": write(f"{change} RETURNING n", {"n": {"type": "object"}}, inputs),
        "any": write(f"WITH a AS (SELECT 1) {change}", {"row_count": INTEGER}, inputs),
    }
    with shop.client(tools) as client:
        for tool in ("get", "returning", "counting"):
            codes = [client.error(tool, id=id)["error"] for id in (3, 2)]
            assert codes == ["NOT_FOUND", "UPSTREAM_BAD_ANSWER"]
        assert client.error("misfit", id=1)["error"] == "UPSTREAM_BAD_ANSWER"
        assert shop.one("SELECT sum(n) FROM t") == 0
        assert client.call("returning", id=1) == client.call("get", id=1) == {"n": 1}
        assert [client.call("any", id=id)["row_count"] for id in (2, 3)] == [2, 0]


def test_a_list_says_what_it_lacks(shop):
    shop.run("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1), (NULL), (3), (4)")
    tools = {
        "few": read("SELECT n FROM t WHERE n > 0 ORDER BY n DESC", rows({"n": {}}, maxItems=2)),
        "sure": read("SELECT n FROM t LIMIT 9", rows({"n": INTEGER})),
    }
    with shop.client(tools) as client:
        few, sure = client.call("few"), client.call("sure")
    assert few["rows"] == [{"n": 4}, {"n": 3}] and "first 2 rows" in few["incomplete"]
    assert len(sure["rows"]) == 3 and "rows[].n is missing or null" in sure["incomplete"]


@pytest.mark.parametrize(
    "query", ["SELECT * FROM t", 'SELECT "note" FROM t', "SELECT * FROM u, u v"]
)
def test_a_column_that_is_gone_or_doubled_is_no_null(shop, query):
    shop.run("CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE u AS SELECT 'a' AS note")
    with shop.client({"get": read(query, {"note": TEXT | OPTIONAL})}) as client:
        assert client.error("get")["error"] == "UPSTREAM_CHANGED"


def test_fields_are_found_in_any_case_and_within_json(shop):
    data = json.dumps({"size": {"cm": 3}, "token": "t"}) + "'" + "::jsonb" * shop.is_postgres
    output = {"orderId": INTEGER, "cm": INTEGER | {"from": "data.size.cm"}}
    with shop.client({"get": read(f"SELECT 7 AS orderId, '{data} AS data", output)}) as client:
        assert client.call("get") == {"orderId": 7, "cm": 3}


def test_an_expression_reads_json_alike_and_misses_no_column(shop):
    query = """SELECT * FROM (SELECT '["a", "b"]'{} AS tags, 1 AS "12:30", 5 / :n AS half) t"""
    query, inputs = query.format("::jsonb" * shop.is_postgres), {"n": {"type": "number"}}
    output = {"count": {"from": "length(tags)"}, "12:30": INTEGER, "half": {"type": "number"}}
    gone = {"a": OPTIONAL | {"from": "gone || tags"}}
    with shop.client(
        {"get": read(query, output, inputs), "gone": read(query, gone, inputs)}
    ) as client:
        assert client.call("get", n=2) == {"count": 2, "12:30": 1, "half": 2.5}
        assert client.error("gone", n=2)["error"] == "UPSTREAM_CHANGED"


def test_an_earlier_statement_with_returning_must_find_a_row(shop):
    shop.run("CREATE TABLE t (id INTEGER, n INTEGER); INSERT INTO t VALUES (1, 5)")
    query = ["UPDATE t SET n = n - 2 WHERE id = :id RETURNING n", "UPDATE t SET n = n + 1"]
    with shop.client({"move": write(query, None, {"id": INTEGER})}) as client:
        assert client.error("move", id=2)["error"] == "NOT_FOUND"
        assert client.call("move", id=1) == {"row_count": 1}
    assert shop.one("SELECT n FROM t") == 4


def test_no_count_is_given_where_the_database_has_none(shop):
    shop.run("CREATE TABLE t (n INTEGER)")
    if shop.is_postgres:
        shop.run("CREATE PROCEDURE add() LANGUAGE sql AS 'INSERT INTO t VALUES (1)'")
    else:
        shop.run("""CREATE VIEW v AS SELECT * FROM t;
            CREATE TRIGGER a INSTEAD OF INSERT ON v BEGIN INSERT INTO t VALUES (1); END""")
    query = "CALL add()" if shop.is_postgres else "INSERT INTO v VALUES (1)"
    with shop.client({"add": write(query, rows="one")}) as client:
        assert "row_count" not in client.call("add")
    assert shop.all("SELECT n FROM t") == [(1,)]


def test_json_that_cannot_be_read_is_left_out_and_named(pg):
    with pg.client({"get": read("SELECT 1 AS a, '1e999'::json AS b")}) as client:
        result = client.call("get")
    assert result["a"] == 1 and "b" not in result and result["invalid_fields"]


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_in_another_encoding_gives_the_same_text(pg, encoding):
    name = f"{pg.one('SELECT current_database()')}_{encoding.lower()}"
    pg.run(f"CREATE DATABASE {name} ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    other = Database(f"{pg.address.rpartition('/')[0]}/{name}")
    with other.client({"echo": read("SELECT :v || 'é' AS v", ANY, {"v": TEXT})}) as client:
        assert client.call("echo", v="ü") == {"v": "üé"}
