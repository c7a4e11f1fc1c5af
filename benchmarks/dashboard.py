"""Every page and API list, on PostgreSQL, for an administrator and for a manager of 40 stores."""

import argparse
import time
from statistics import quantiles
from urllib.parse import urlsplit

import httpx
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.chain import Chain, insert, sql
from benchmarks.services import Services
from freshlane_vision.recipes import get_recipe

LANES, DAYS = 4, 28
SAMPLES = 20
LONG_LISTS = ("examples", "prototypes", "events")


def fill(stores: int, events: int, prototypes: int) -> None:
    from freshlane_hub.audit.models import AuditEntry
    from freshlane_hub.events.models import Event
    from freshlane_hub.figures.models import LaneDay, StoreDay
    from freshlane_hub.jobs.models import Job
    from freshlane_hub.lanes.models import Lane
    from freshlane_hub.learning.models import ReviewItem, Snapshot
    from freshlane_hub.releases.models import Release, TrainedModel

    chain = Chain(get_recipe("veggievision"))
    chain.add_stores(stores, with_vectors=False, prototypes=prototypes)
    many = "chain_store s, generate_series(1, {}) n".format
    insert(
        Lane,
        many(LANES),
        id="gen_random_uuid()",
        store_id="s.id",
        name="'Lane ' || n",
        token_digest="md5(random()::text)",
        seen_at="now() - (random() < 0.02)::int * interval '1 hour'",
        model="s.id || 'a50'",
    )
    numbers = dict.fromkeys(
        (
            "store_revision",
            "format",
            "vector_length",
            "sure_above",
            "item_count",
            "prototype_count",
        ),
        "n",
    )
    insert(
        TrainedModel,
        many(50),
        id="s.id || 'a' || n",
        store_id="s.id",
        manifest="'{}'",
        has_parts="true",
        changes="'Learned 2 photos.'",
        **numbers,
    )
    insert(Release, many(50), store_id="s.id", number="n", model_id="s.id || 'a' || n")
    sql(
        "UPDATE chain_store s SET release_id = r.id FROM releases_release r WHERE r.store_id = "
        "s.id AND number = 50"
    )
    insert(
        Job,
        many(50),
        store_id="s.id",
        kind="'retrain'",
        state="CASE WHEN n = 1 AND mod(s.id, 9) = 0 THEN 'queued' ELSE 'done' END",
    )
    insert(
        AuditEntry,
        many(50),
        store_id="s.id",
        by="'someone@example.com'",
        text="'Confirmed 3 photos.'",
    )
    insert(
        ReviewItem,
        "learning_example WHERE random() < 20.0 * (SELECT count(*) FROM chain_store) / (SELECT "
        "count(*) FROM learning_example)",
        example_id="id",
        store_id="store_id",
        reason="'implausible'",
    )
    Snapshot.objects.create(built_at=timezone.now(), checked_at=timezone.now())
    sql(
        "INSERT INTO learning_snapshot_examples (snapshot_id, example_id) SELECT 1, id FROM "
        "learning_example WHERE store_id = 2"
    )

    each = events // stores // LANES
    insert(
        Event,
        f"generate_series(1, {each}) n, lanes_lane l",
        uuid="gen_random_uuid()",
        store_id="l.store_id",
        lane_id="l.id",
        revision="2",
        sequence="n",
        occurred_at=f"now() - (1 - n::float / {each}) * interval '{DAYS} days'",
        decision="'sure'",
        candidates="""'[{"item_id": "7", "name": "Lime", "probability": 0.9}]'""",
        item_id="1 + mod(n, 350)",
        chosen_by="'cashier'",
        is_correction="mod(n, 50) = 0",
        first_choice_id="1 + mod(n + (mod(n, 50) = 0)::int, 350)",
        true_item_id="1 + mod(n, 350)",
        is_right="mod(n, 50) > 0",
        is_void="false",
    )
    weighings = max(each * LANES // DAYS, 60)
    sums = {
        "day": "current_date - n + 1",
        "weighings": f"{weighings}",
        "sure": f"{weighings - 30}",
        "automatic": f"{weighings - 35}",
        "sure_checks": "5",
        "sure_weight": "100",
        "sure_weight_squared": "2000",
        "sure_wrong_weight": "20 * (random() < 0.05)::int",
        "other_checks": "30",
        "other_right": "20 + 10 * random()",
    }
    insert(StoreDay, many(90), store_id="s.id", **sums)
    insert(LaneDay, f"lanes_lane l, generate_series(1, {DAYS}) n", lane_id="l.id", **sums)
    sql("VACUUM ANALYZE")


def addresses() -> list[str]:
    from freshlane_hub.api.urls import router
    from tests.support.routes import filled, is_page, templates

    rows = {"stores": "s1", "items": 7, "evaluations": 1, "people": 3}
    pages = [filled(one, rows) for one in templates() if is_page(one)]
    lists = [f"/api/v1/{prefix}" for prefix, _, _ in router.registry]
    others = [
        "overview",
        "overview/export",
        "stores/s1/report",
        "catalog/export?store=s1",
        "events?store=s1",
    ]
    return [
        *pages,
        "/items/7?store=s1",
        "/review?store=s1",
        *lists,
        *(f"/api/v1/{one}" for one in others),
        "/metrics",
    ]


def measure(services: Services, user, address: str) -> tuple[int, int]:
    """Return the 95th percentile of an address's time in ms, and its number of queries."""
    (inside := Client(SERVER_NAME="localhost")).force_login(user)
    with CaptureQueriesContext(connection) as queries:
        inside.get(address)
    count, slowest = (
        len(queries),
        max(queries, key=lambda query: float(query["time"]), default=None),
    )
    cookies = {"sessionid": inside.cookies["sessionid"].value}
    with httpx.Client(
        base_url=services.url, cookies=cookies, trust_env=False, timeout=120
    ) as client:
        times, deadline = [], time.monotonic() + 8
        while len(times) < SAMPLES + 2 and (len(times) < 4 or time.monotonic() < deadline):
            times.append(client.get(address).raise_for_status().elapsed.total_seconds())
    p95 = round(1000 * quantiles(times[2:], n=20, method="inclusive")[-1])
    if p95 > 250 and slowest:
        print("SLOW", slowest["time"], slowest["sql"][-420:])
    return p95, count


def measure_lists(services: Services) -> None:
    """Time the longest lists for managers of the stores with the oldest and the newest rows."""
    from freshlane_hub.accounts.people import invite_user
    from freshlane_hub.chain.models import Store

    stores = list(Store.objects.order_by("pk"))
    print("\n| manager's stores |", *(f"{one} p95 ms | its page 2 |" for one in LONG_LISTS))
    for count in (1, 40, 500):
        for age, theirs in (("oldest", stores[:count]), ("newest", stores[-count:])):
            user = invite_user(email=f"{age}{count}@example.com", stores=theirs)
            (inside := Client(SERVER_NAME="localhost")).force_login(user)
            cells = []
            for name in LONG_LISTS:
                first = f"/api/v1/{name}"
                second = f"{first}?{urlsplit(inside.get(first).json()['next'] or '').query}"
                cells += [measure(services, user, page)[0] for page in (first, second)]
            print(f"| the {len(theirs)} {age} |", *(f"{cell} |" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stores", type=int, default=1000)
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--prototypes", type=int, default=5, help="For each item in each store.")
    arguments = parser.parse_args()
    with Services() as services:
        from freshlane_hub.accounts.people import invite_user
        from freshlane_hub.chain.models import Store
        from freshlane_hub.evaluations.models import Evaluation

        fill(arguments.stores, arguments.events, arguments.prototypes)
        store = Store.objects.get(code="s1")
        people = [
            invite_user(email="a@example.com"),
            invite_user(email="m@example.com", role="regional-manager", regions=[store.region]),
        ]
        invite_user(email="v@example.com", stores=[store])
        Evaluation.objects.create(
            by="schedule", stores_given=1, plan={}, examples={}, task_count=1
        ).stores.set([store])
        services.start_web()
        print(
            "| address | administrator's p95 ms | queries | manager's p95 ms | queries |",
            flush=True,
        )
        for address in addresses():
            cells = []
            for user in people:
                cells += measure(services, user, address)
            print(f"| {address} |", *(f"{cell} |" for cell in cells), flush=True)
        measure_lists(services)


if __name__ == "__main__":
    main()
