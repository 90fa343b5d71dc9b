"""The same query in a FastMCP tool: python -m ... sqlalchemy|driver ADDRESS

With `sqlalchemy` it has a pool, and a transaction for each call. With `driver` it has the least
that works: one connection that commits by itself.
"""

import sqlite3
import sys

import psycopg
import sqlalchemy as sa
from fastmcp import FastMCP
from typing_extensions import TypedDict

QUERY = "SELECT id, status, total, note FROM orders WHERE id = {}"
way, address = sys.argv[1:]
server, is_postgres = FastMCP("shop"), "://" in address


class Order(TypedDict):
    id: int
    status: str
    total: int
    note: str


if way == "sqlalchemy":
    url = address.replace("://", "+psycopg://") if is_postgres else f"sqlite:///{address}"
    engine, statement = sa.create_engine(url), sa.text(QUERY.format(":id"))

    def fetch(id):
        with engine.connect() as connection:
            return connection.execute(statement, {"id": id}).one()
else:
    if is_postgres:
        connection, text = psycopg.connect(address, autocommit=True), QUERY.format("%s")
    else:
        connection, text = sqlite3.connect(address, check_same_thread=False), QUERY.format("?")

    def fetch(id):
        return connection.execute(text, [id]).fetchone()


@server.tool
def get_order(id: int) -> Order:
    return dict(zip(Order.__annotations__, fetch(id), strict=True))


server.run(show_banner=False, log_level="WARNING")
