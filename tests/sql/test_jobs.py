"""Tools with `sql` that run as jobs."""

from tests.sql.databases import INTEGER, paged, write


def result_of(client, tool, **arguments):
    job = client.call(tool, **arguments)
    return client.call("get_job", job_id=job["job_id"])["result"]


def test_a_write_happens_once_and_each_page_is_a_job(shop):
    shop.run("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t VALUES (1)")
    job = {"job": {"wait": "0s"}}
    add = write("INSERT INTO t VALUES (2)") | job | {"idempotency": {"key": "required"}}
    rows = paged("SELECT * FROM t", ["id"], {"id": INTEGER}) | job
    with shop.client({"add": add, "list": rows}) as client:
        assert len({str(result_of(client, "add", idempotency_key="k")) for _ in range(2)}) == 1
        first = result_of(client, "list", limit=1)
        second = result_of(client, "list", cursor=first["next_cursor"])
    assert first["rows"] + second["rows"] == [{"id": 1}, {"id": 2}]
