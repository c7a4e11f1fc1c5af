"""A manager's lists have the same rows, order and cursors however their pages are found."""

import base64
import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.chain.stores import add_store
from freshlane_hub.learning.models import Example, Prototype
from tests.support.cast import api_as


@pytest.fixture
def examples(north, south):
    """Those of four northern stores and the south: mixed, with a long run of one store's."""
    item = list_item(store=north, name="Fig", share=True).item
    second, third, _ = (add_store(code=f"n{n}", region="North") for n in (2, 3, 4))
    owners = random.Random(0).choices([north, second, third, south], k=40)
    owners[20:20] = [second] * 15
    now = timezone.now()
    made = Example.objects.bulk_create(
        Example(store=store, item=item, trust="manager", seen_at=now) for store in owners
    )
    Prototype.objects.bulk_create(
        Prototype(example=one, store=one.store, item=item, uses=1, counted_at=now) for one in made
    )
    return made


def follow(api, url, link):
    """Return the example ids on each page from `url` on, and the address of the last page."""
    pages = []
    while True:
        reply = api.get(url).json()
        pages.append([row.get("example", row)["id"] for row in reply["results"]])
        if not reply[link]:
            return pages, url
        url = reply[link]


@pytest.mark.parametrize("resource", ["examples", "prototypes"])
@pytest.mark.parametrize(("query", "codes"), [("", {"n1", "n2", "n3"}), ("&store=n2", {"n2"})])
def test_pages_give_each_row_once_newest_first_in_both_directions(
    resource, query, codes, examples, north_manager
):
    ids = [one.pk for one in reversed(examples) if one.store.code in codes]
    expected = [ids[start : start + 4] for start in range(0, len(ids), 4)]
    api = api_as(north_manager)

    forwards, last = follow(api, f"/api/v1/{resource}?limit=4{query}", "next")
    backwards, _ = follow(api, last, "previous")

    assert forwards == backwards[::-1] == expected


@pytest.mark.parametrize(
    ("cursor", "status", "count"),
    [("p=x", 404, 0), (f"p={10**30}", 200, 4), (f"p=-{10**30}", 200, 0), ("o=9", 200, 4)],
)
def test_an_odd_cursor_is_refused_or_followed(cursor, status, count, examples, north_manager):
    query = {"limit": 4, "cursor": base64.b64encode(cursor.encode()).decode()}
    reply = api_as(north_manager).get("/api/v1/examples", query)
    assert (reply.status_code, len(reply.json().get("results", []))) == (status, count)


@pytest.mark.parametrize(
    ("address", "is_indexed"),
    [
        ("examples", True),
        ("prototypes", True),
        ("events", True),
        ("events?is_correction=true", True),
        ("events?reference=7", False),
    ],
)
def test_postgresql_reads_a_list_store_by_store_where_it_has_the_index(
    address, is_indexed, north_manager
):
    with CaptureQueriesContext(connection) as queries:
        assert api_as(north_manager).get(f"/api/v1/{address}").status_code == 200
    is_merged = any("unnest(ARRAY(" in query["sql"] for query in queries)
    assert is_merged == (is_indexed and connection.vendor == "postgresql")
