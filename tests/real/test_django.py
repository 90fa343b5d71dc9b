"""The document that drf-spectacular writes, imported and not edited, at work on a Django app."""

import base64
import re

import pytest
import yaml

from tests.real.compare import compare_reads
from tests.real.imported import Imported, having

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("django")]
ROWS = 47  # its own pages have 15 rows


@pytest.fixture(scope="module")
def seeded(django):
    for number in range(1, ROWS + 1):
        product = {
            "sku": f"sku-{number}",
            "name": f"Thé vert № {number} 🍵",
            "price": f"{number}234567.10",
            "weight": number / 10 if number % 2 else None,
            "attributes": {"sizes": ["S", None, 3], "origin": {"country": "JP"}},
        }
        django.send("POST", "/products/", product)
        order = {
            "lines": [{"product": 1, "quantity": 3}, {"product": number, "quantity": 1}],
            "reference": 2**60 + number,
            "due": "2030-01-02T03:04:05",
        }
        django.send("POST", "/orders/", order)
        payloads = [None, 0, False, "text", [number], {"number": number}]
        django.send("POST", "/events/", {"kind": "seeded", "payload": payloads[number % 6]})
        upload = {"file": (f"note-{number}.bin", b"\xff\x00note")}
        django.send("POST", "/attachments/", data={"order": number}, files=upload)
    return django


def importing(django, folder):
    settings = {"url": django.url, "token_auth": f"Token {django.token}"}
    document = folder / "schema.yaml"
    document.write_bytes(django.api.get("/schema.yaml").content)
    return Imported(folder, document, settings)


@pytest.fixture(scope="module")
def tools(seeded, tmp_path_factory):
    with importing(seeded, tmp_path_factory.mktemp("imported")) as imported:
        yield imported


def by_link(answer):
    page = answer.json()
    return page.get("next") if isinstance(page, dict) else None


def test_every_read_gives_what_django_does(django, tools):
    report = compare_reads(tools, django.api, {"": {"id": 5}}, by_link)
    assert not report.faults
    assert report.confessed == {"orders_unpaid_retrieve": {"incomplete"}}  # called one order
    assert len(report.compared) == 10
    assert report.long_lists == {"products_list", "orders_list", "events_list", "attachments_list"}


def test_prices_times_and_long_numbers_are_exact_both_ways(django, tools):
    product = tools.call("products_create", sku="bullion", name="Gold", price="9999999999.99")
    assert product["added"] == django.get(f"/products/{product['id']}/")["added"]
    lines = [{"product": product["id"], "quantity": 3}]
    order = tools.call("orders_create", lines=lines, reference=str(2**63 - 1))
    assert (str(order["total"]), order["reference"]) == ("29999999999.97", str(2**63 - 1))
    assert int(django.get(f"/orders/{order['id']}/")["reference"]) == 2**63 - 1
    tools.call("products_partial_update", id=product["id"], price="0.10")
    assert django.get(f"/products/{product['id']}/")["price"] == "0.10"


def test_each_refused_field_is_named_with_its_reason(django, tools):
    error = tools.error("products_create", sku="sku-1", name="Again", price="1.00")
    assert "product with this sku already exists" in str(error)
    lines = [{"product": 1, "quantity": 1}, {"product": 9999, "quantity": 1}]
    before = django.get("/orders/")["count"]
    error = str(tools.error("orders_create", lines=lines))
    assert "product" in error and "9999" in error and "does not exist" in error
    assert django.get("/orders/")["count"] == before


def test_an_upload_arrives_whole_and_comes_back(django, tools):
    content = bytes(range(256))
    made = tools.call("attachments_create", order=1, file=base64.b64encode(content).decode())
    assert django.api.get(f"/attachments/{made['id']}/download/").content == content
    block = tools.send("attachments_download_retrieve", {"id": made["id"]})["content"][0]
    assert base64.b64decode(block["resource"]["blob"]) == content


def test_an_answer_that_the_document_does_not_describe_arrives(django, tools):
    paid = tools.call("orders_pay_create", id=2)
    assert django.get("/orders/2/")["state"] == "paid"
    assert f"'receipt': {django.get('/events/')['results'][0]['id']}" in str(paid)


def test_verify_makes_a_paged_list_of_the_action_that_is_described_as_one_order(seeded, tmp_path):
    def written(key, finding):
        return yaml.safe_load(re.search(f"`{key}: (.*?)`", finding["edit"])[1])

    with importing(seeded, tmp_path) as tools:
        output, paging = tools.verify()["orders_unpaid_retrieve"]["findings"]
        unpaid = tools.spec["tools"]["orders_unpaid_retrieve"]
        unpaid |= {"output": written("output", output), "paginate": written("paginate", paging)}
        unpaid["http"]["paging"] = written("paging", paging)
        tools.save()
        assert not having(tools.verify(), "fails", "loses")
        assert len(tools.rows("orders_unpaid_retrieve")) == seeded.get("/orders/unpaid/")["count"]
