"""Databases that are not toolcast's, reached by their own drivers, and servers in front of them."""

import contextlib
import sqlite3
import uuid

import psycopg

from tests.support.specs import contract_of, spec_of
from toolcast.testing import Client

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
OPTIONAL = {"optional": True}
# `status` has three long runs of ties that follow `id`, which tempts a planner to scan by `id`.
MILLION = """
    CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, total INTEGER, note TEXT);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
    INSERT INTO orders SELECT i,
        CASE WHEN i < 300000 THEN 'shipped' WHEN i < 700000 THEN 'paid' ELSE 'new' END,
        i % 9973 * 7 % 1000, 'A note on order ' || i FROM n;
    CREATE INDEX by_status ON orders (status, id);
    CREATE INDEX by_total ON orders (total DESC, id);
    ANALYZE;
"""


def spec_with(tools, **more):
    config = {"url": TEXT} | more.pop("config", {})
    upstreams = {"shop": {"database": "{url}"}} | more.pop("upstreams", {})
    return spec_of(tools, config=config, upstreams=upstreams, **more)


def read(query, output=None, inputs=None, **sql):
    tool = {"effect": "read", "sql": {"query": query, **sql}, "input": inputs or {}}
    return tool | ({"output": output} if output else {})


def write(query, output=None, inputs=None, **sql):
    keyed = {"effect": "write", "idempotency": {"key": "optional"}}
    return read(query, output, inputs, **sql) | keyed


def rows(fields, **more):
    return {"rows": {"type": "array", "items": {"type": "object", "fields": fields}, **more}}


def paged(query, order, fields, inputs=None):
    return read(query, rows(fields), inputs, order=order) | {"paginate": {"items": "rows"}}


def walk(client, tool, limits=(100,), **arguments):
    found, cursor = [], ""
    for number in range(10**5):
        page = client.call(tool, arguments, cursor=cursor, limit=limits[number % len(limits)])
        assert page["rows"] or not cursor, "a cursor led to an empty page"
        assert not page.keys() & {"incomplete", "invalid_fields"}, page
        found += page["rows"]
        if not (cursor := page.get("next_cursor")):
            return found
    raise AssertionError("it never ends")


class Database:
    def __init__(self, address):
        self.address, self.is_postgres = address, "://" in address

    def connect(self):
        if self.is_postgres:
            return psycopg.connect(self.address, autocommit=True)
        return contextlib.closing(sqlite3.connect(self.address, isolation_level=None))

    def run(self, script):
        with self.connect() as connection:
            (connection.execute if self.is_postgres else connection.executescript)(script)
        return self

    def all(self, query):
        with self.connect() as connection:
            return connection.execute(query).fetchall()

    def one(self, query):
        return self.all(query)[0][0]

    def as_role(self, *grants):
        """The same PostgreSQL database for a new role, which has only these privileges."""
        role = f"role_{uuid.uuid4().hex}"
        self.run(f"CREATE ROLE {role} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        for each in grants:
            self.run(f"GRANT {each} TO {role}")
        limited = Database(self.address.replace("://test@", f"://{role}@"))
        limited.role = role
        return limited

    def client(self, tools, handlers=None, spec={}, config={}, **options):  # noqa: B006
        contract = contract_of(spec_with(tools, **spec))
        return Client(contract, handlers, config={"url": self.address, **config}, **options)
