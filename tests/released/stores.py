"""What recording a release's stores and testing them have in common."""

import importlib
import json

import sqlalchemy as sa
from typer.testing import CliRunner

from marketnow import atc
from tests.released import billing
from toolcast.testing import CallError, Client

APPLICANT = ("--name", "Scout", "--owner", "Example", "--score", "9")
APPLICANT += ("--public-key", atc.encode_key(bytes(32)))


def client_of(server, db, api=None, **settings):
    """A client of one of the recorded servers. Billing's requests go to `api`."""
    contract = importlib.import_module(f"{server}_contract.registry").CONTRACT
    if server == "billing":
        return Client(contract, db=db, config=billing.SETTINGS | settings, upstream=api)
    return Client(contract, db=db)


def answer(client, token, tool, arguments):
    """The result or the error object."""
    usual = client.caller
    client.caller = token or usual
    try:
        return client.call(tool, arguments)
    except CallError as error:
        return error.body
    finally:
        client.caller = usual


def operator(server, db, keys):
    """Runs the server's own command, and gives its last line of JSON."""

    def operate(*words):
        app = importlib.import_module(f"{server}.cli").app
        env = {"TOOLCAST_DB": db, "MARKETNOW_KEYS": str(keys)}
        done = CliRunner().invoke(app, words, env=env, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout.splitlines()[-1])

    return operate


def engine_of(db):
    return sa.create_engine(db.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)


def row_counts(db):
    """For each table but those of a search index, which a later version may rebuild."""
    with engine_of(db).connect() as connection:
        return {
            table: connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()
            for table in sorted(sa.inspect(connection).get_table_names())
            if "_index" not in table
        }
