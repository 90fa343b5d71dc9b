"""Mistakes that `generate` finds with no database, and what it writes for each database."""

import pytest

from tests.sql.databases import INTEGER, OPTIONAL, TEXT, paged, read, rows, spec_with, write
from tests.support.specs import spec_of
from toolcast.spec import InputError, parse_spec

ID = {"id": INTEGER}
LIST = {"ids": {"type": "array", "items": INTEGER}}
MISTAKES = {
    "unknown-input: :ids is not an input": read("SELECT :id + :ids", None, ID),
    "unknown-input: :limit": paged("SELECT id FROM t LIMIT :limit", ["id"], ID),
    "unused-input: the query does not use id": read("SELECT ':id' -- :id", None, ID),
    "unused-input: the query does not use me": read(
        "SELECT 1", None, {"me": TEXT | {"from_claim": "sub"}}
    ),
    "unbounded-list": read("SELECT id FROM (SELECT id FROM t LIMIT 5) AS a, b", rows(ID)),
    "nothing bounds": read("SELECT id FROM t LIMIT ALL", rows(ID)),
    "paging needs an order": read("SELECT id FROM t", rows(ID)) | {"paginate": {"items": "rows"}},
    "`order` is for paging": read("SELECT id FROM t LIMIT 3", rows(ID), order=["id"]),
    "this is not a column": paged("SELECT id FROM t", ["t.id; DROP TABLE t"], ID),
    "no column named made": paged("SELECT id FROM t", ["made desc", "id"], ID),
    "no column named id": read("SELECT t.id AS number FROM t", ID),
    "several columns named id": read("SELECT a.id, b.id FROM a, b", ID),
    "It gives row_count": write("DELETE FROM t", ID),
    "more than one statement": read("SELECT 1; DELETE FROM t"),
    "cannot DELETE": read("WITH gone AS (DELETE FROM t RETURNING id) SELECT id FROM gone", ID),
    "cannot UPDATE": read(["UPDATE t SET id = 1", "SELECT 1"]),
    "starts with one of": write(["COMMIT", "SELECT 1"]),
    "neither the schema nor the modes": write("/* SELECT */ PRAGMA journal_mode = WAL"),
    "does not end": read("SELECT 'a"),
    "a parameter has a name": read("SELECT $1"),
    "IN needs a list": read("SELECT 1 WHERE 1 IN :id", None, ID),
    "IN needs plain values": read("SELECT 1 WHERE 1 IN :ids", None, {"ids": {"type": "array"}}),
    "cannot be an item": read("SELECT 1 WHERE 1 NOT IN (7, :ids)", None, LIST),
    "sorts nothing": read("SELECT id FROM t ORDER BY n, :id DESC", ID, ID),
    "would make a table": write("SELECT 1 AS a INTO other"),
    "this lock would stay": read("SELECT pg_try_advisory_lock(1)"),
    "this setting would stay": write("SELECT set_config('app.user', 'a', false)"),
    "does not count rows": write("CALL tidy()", {"row_count": INTEGER}),
    "Add RETURNING": write("DELETE FROM t", rows(ID, maxItems=5)),
    "`output` is one list": read("SELECT id FROM t LIMIT 1", rows(ID) | ID, rows="many"),
    "is for its rows": read("SELECT 1", rows="none"),
    "NOPE": write("DELETE FROM t", errors={"c": "NOPE"}),
    "no upstream is named other": read("SELECT 1", upstream="other"),
    "rows are JSON alone": read("SELECT 1") | {"content": {"text": {}}},
}


@pytest.mark.parametrize("said", MISTAKES)
def test_a_mistake_has_a_place_and_a_hint(said):
    with pytest.raises(InputError) as caught:
        spec_with({"tool": MISTAKES[said]})
    (found,) = caught.value.diagnostics
    assert said in str(found) and found.place.line and found.hint


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mistake_is_shown_at_its_word(newline):
    lines = [
        "format: 1",
        "server: {name: a, version: '1'}",
        "upstream: {database: a.db}",
        "tools:",
        "  get:",
        "    input: {status: {type: string}}",
        "    sql:",
        "      query: |",
        "        SELECT id FROM t",
        "        WHERE a = :status AND b = :statu",
    ]
    with pytest.raises(InputError) as caught:
        parse_spec(newline.join(lines))
    (found,) = caught.value.diagnostics
    assert (found.place.line, found.place.column, found.hint) == (10, 35, "Did you mean status?")


@pytest.mark.parametrize(
    ("query", "postgresql"),
    [
        ("SELECT :id::text, a[1:id], b[:id];", "SELECT $1::text, a[1:id], b[$2]"),
        ("SELECT ':a', E'\\':b', $$ :c; $$, :id -- :d", "SELECT ':a', E'\\':b', $$ :c; $$, $1"),
        ('SELECT "a:b", /* :e */ f(x := :id)', 'SELECT "a:b", /* :e */ f(x := $1)'),
        (
            "SELECT CAST(call AS text) ORDER BY f(a, :id)",
            "SELECT CAST(call AS text) ORDER BY f(a, $1)",
        ),
        ("SELECT 1 LIMIT:id", "SELECT 1 LIMIT $1"),
        ("SELECT j ? 'k', '%s' WHERE a%:id = 0", "SELECT j ? 'k', '%s' WHERE a%$1 = 0"),
    ],
)
def test_only_a_parameter_is_rewritten(query, postgresql):
    (tool,) = spec_with({"tool": read(query, None, ID)}).tools
    assert tool.sql.statements[0].postgresql == postgresql


def test_rows_follow_from_the_output_and_the_statement():
    tools = {
        "many": read("SELECT id FROM t", rows(ID, maxItems=9)),
        "one": write("DELETE FROM t WHERE id IN :ids RETURNING id", {"id": OPTIONAL}, LIST),
        "none": write("WITH a AS (SELECT 1) DELETE FROM t"),
    }
    assert [tool.sql.rows for tool in spec_with(tools).tools] == list(tools)


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("postgresql://me:hunter2@db/shop", "a password cannot be written here"),
        ("host=db password={url}", "a password cannot be written here"),
        ("mysql://db/shop", "PostgreSQL and SQLite"),
        ("{ulr}", "no setting is named ulr"),
    ],
)
def test_a_wrong_address_is_refused(address, said):
    with pytest.raises(InputError, match=said):
        spec_with({"tool": read("SELECT 1")}, upstreams={"shop": {"database": address}})


def test_what_may_hold_a_password_is_a_secret_and_is_encoded():
    config = {"url": TEXT, "file": TEXT | {"default": "a.db"}, "word": TEXT, "host": TEXT}
    texts = {"a": "{url}", "b": "{file}", "c": "postgresql://me:{word}@{host}/shop"}
    upstreams = {name: {"database": text} for name, text in texts.items()}
    spec = spec_of({"t": read("SELECT 1", upstream="a")}, config=config, upstreams=upstreams)
    assert set(spec.config.secrets) == {"url", "word"}
    address = spec.upstreams["c"].address({"word": "a@b/c", "host": "db:5433"})
    assert address == "postgresql://me:a%40b%2Fc@db:5433/shop"
