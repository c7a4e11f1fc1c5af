"""Every change that a person makes through the API is audited, in the change's own transaction."""

import itertools
from contextlib import contextmanager, suppress

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from freshlane.first_run import ensure_administrator, ensure_starter_store
from freshlane_hub.audit.log import COMMAND_LINE, audit
from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.catalog.models import Item
from freshlane_hub.use_cases.evaluations import start_evaluation
from freshlane_hub.use_cases.pinning import pin
from freshlane_hub.use_cases.reviews import review
from freshlane_hub.use_cases.rollouts import start_rollout
from freshlane_hub.use_cases.stores import close_store
from tests.support.cast import api_as, retrain
from tests.support.pictures import photo
from tests.support.routes import filled, templates

API = "/api/v1/"
CHANGES_NOTHING = {"POST stores/{}/recognitions", "POST interventions/undos/preview"}

BODIES = {
    "POST regions": {"name": "East"},
    "POST stores": {"code": "n2", "copy_from": "n1"},
    "PUT stores/{}": {"name": "High Street"},
    "PATCH stores/{}": {"mode": "silent"},
    "PUT stores/{}/closure": {},
    "DELETE stores/{}/closure": {},
    "PUT stores/{}/pin": {},
    "DELETE stores/{}/pin": {},
    "POST stores/{}/invitations": {},
    "POST items": {"name": "Fig"},
    "PUT items/{}": {"name": "Key lime"},
    "PATCH items/{}": {"codes": ["4048"]},
    "POST items/{}/merge": lambda store: {"into": Item.objects.get(name="Lemon").pk},
    "POST listings": {"store": "n1", "name": "Fig"},
    "PUT listings/{}": {"first_month": 3},
    "PATCH listings/{}": {"codes": ["4048"]},
    "DELETE listings/{}": {},
    "POST listings/{}/separation": {},
    "PUT lanes/{}": {"name": "Express"},
    "PATCH lanes/{}": {"mode": "off"},
    "DELETE lanes/{}": {},
    "POST lanes/{}/rotation": {},
    "POST examples": lambda store: {
        "store": "n1",
        "item": "Plum",
        "image": SimpleUploadedFile("plum.png", photo("Plum", 9)),
    },
    "POST teachings": {"store": "n1", "name": "Fig"},
    "POST catalog/imports": lambda store: {
        "store": "n1",
        "file": SimpleUploadedFile("codes.csv", b"PLU,Name\n4040,Plum\n"),
    },
    "POST catalog/variants": lambda store: {
        "item": Item.objects.get(name="Lime").pk,
        "code": "48",
        "price": 2,
    },
    "PUT catalog/barcodes": {"patterns": ["2XIIIIIWWWWWC"]},
    "POST catalog/picture": lambda store: {
        "item": Item.objects.get(name="Lime").pk,
        "image": SimpleUploadedFile("lime.png", photo("Lime", 9)),
    },
    "DELETE catalog/picture": {},
    "POST catalog/pictures": lambda store: {
        "images": [SimpleUploadedFile("48.png", photo("Lime"))]
    },
    "POST bulk-changes": {"stores": ["n1", "s1"], "change": "mode", "mode": "off"},
    "POST interventions/reviews": lambda store: {
        "examples": [store.examples.earliest("pk").pk],
        "verdict": "discard",
    },
    "POST interventions/undos": {"store": "n1", "since": "2020-01-01T00:00"},
    "POST interventions/{}/revert": {},
    "POST releases/{}/rollback": {},
    "POST jobs/{}/retry": {},
    "POST jobs/{}/cancel": {},
    "POST rollouts": {"recipe": "rocha", "stores": ["n1"]},
    "POST rollouts/{}/halt": {},
    "POST evaluations": {},
    "POST evaluations/{}/cancel": {},
    "POST users": {"email": "new@example.com", "role": "viewer"},
    "PUT users/{}": {"email": "viewer@example.com", "role": "store-manager"},
    "PATCH users/{}": {"stores": ["s1"]},
    "POST users/{}/links": {},
    "POST token": {},
    "DELETE token": {},
}
MULTIPART = {
    "POST examples",
    "POST teachings",
    "POST catalog/imports",
    "POST catalog/picture",
    "POST catalog/pictures",
}


class AuditFailedError(Exception):
    pass


def prepare(route, store):
    """Put the store in the state that a route needs, and return the rows that this adds."""
    by, now = COMMAND_LINE, timezone.now()
    match route:
        case "DELETE stores/{}/closure":
            close_store(store, by=by)
        case "DELETE stores/{}/pin":
            pin(store, by=by)
        case "POST releases/{}/rollback":
            list_item(store=store, name="Fig", share=True)
            retrain(store)
        case "POST catalog/variants" | "POST catalog/pictures":
            Item.objects.get(name="Lime").codes.create(value="48", key="48")
        case "DELETE catalog/picture":
            Item.objects.get(name="Lime").pictures.create(jpeg=b"jpeg", sha256="0")
        case "POST jobs/{}/retry":
            return {"jobs": store.jobs.create(kind="age", state="failed", due_at=now).pk}
        case "POST jobs/{}/cancel":
            return {"jobs": store.jobs.create(kind="age", due_at=now).pk}
        case "POST interventions/{}/revert":
            examples = [store.examples.earliest("pk")]
            made = review(examples=examples, verdict="discard", item=None, by=by)
            return {"interventions": made.pk}
        case "POST rollouts/{}/halt":
            return {"rollouts": start_rollout(recipe="rocha", stores=[store], now=now, by=by).pk}
        case "POST evaluations/{}/cancel":
            return {"evaluations": start_evaluation(stores=store.region.stores.all(), by=by).pk}
    return {}


@pytest.fixture
def request_to(trained, lane, south, administrator, north_viewer):
    """Prepare a route, and return a function that calls it as the administrator."""
    client, lime = api_as(administrator), trained.listings.get(name="Lime")
    rows = {
        "stores": trained.code,
        "items": lime.item_id,
        "listings": lime.pk,
        "lanes": lane.row.pk,
        "releases": trained.release_id,
        "users": north_viewer.pk,
    }

    def request_to(route, body=None):
        method, template = route.split()
        url = API + filled(template, rows | prepare(route, trained))
        url += f"?item={lime.item_id}" * (route == "DELETE catalog/picture")
        body = body or BODIES[route]

        def send():
            data = body(trained) if callable(body) else body
            form = "multipart" if route in MULTIPART else "json"
            response = getattr(client, method.lower())(url, data, form)
            assert response.status_code < 300, response.text

        return send

    return request_to


def all_rows():
    models = apps.get_models(include_auto_created=True)
    return {model: list(model._base_manager.order_by("pk").values()) for model in models}


@contextmanager
def failing_audit(*, after):
    """Let this many writes to the audit log through, and fail the next."""
    writes = itertools.count()

    def execute(run, sql, *arguments):
        if sql.startswith(f'INSERT INTO "{AuditEntry._meta.db_table}"') and next(writes) == after:
            raise AuditFailedError
        return run(sql, *arguments)

    with connection.execute_wrapper(execute):
        yield


def test_every_changing_route_is_tested_here(db):
    routes = {
        f"{method} {template.removeprefix(API)}"
        for template in templates()
        if template.startswith(API) and not template.startswith(f"{API}lane/")
        for method in Client().options(template.replace("{}", "1"))["Allow"].split(", ")
        if method not in ("GET", "HEAD", "OPTIONS")
    }
    assert routes - CHANGES_NOTHING == set(BODIES)


@pytest.mark.parametrize("route", BODIES)
def test_a_change_and_its_audit_entries_are_saved_together_or_not_at_all(
    route, request_to, administrator
):
    send = request_to(route)
    before = all_rows()

    # Fail each of the request's audit writes in turn, until there is none left to fail.
    for after in itertools.count():
        with suppress(AuditFailedError), failing_audit(after=after):
            send()
            break
        assert all_rows() == before

    assert AuditEntry.objects.filter(by=administrator.email).exists()
    assert {model for model, rows in all_rows().items() if rows != before[model]} > {AuditEntry}


@pytest.mark.parametrize(
    ("route", "old", "new"),
    [
        ("PUT stores/{}", {"name": "North Street"}, {"name": "High Street"}),
        ("PATCH stores/{}", {"mode": "active"}, {"mode": "silent"}),
        ("PUT items/{}", {"name": "Lime"}, {"name": "Key lime"}),
        ("PATCH items/{}", {"codes": []}, {"codes": ["4048"]}),
        ("PUT listings/{}", {"first_month": 1}, {"first_month": 3}),
        ("PATCH listings/{}", {"codes": []}, {"codes": ["4048"]}),
        ("PUT lanes/{}", {"name": "Lane 1"}, {"name": "Express"}),
        ("PATCH lanes/{}", {"mode": ""}, {"mode": "off"}),
        ("PUT users/{}", {"role": "viewer"}, {"role": "store-manager"}),
        ("PATCH users/{}", {"stores": ["n1"]}, {"stores": ["s1"]}),
        ("POST bulk-changes", {"mode": "active"}, {"mode": "off"}),
    ],
)
def test_an_edit_records_the_old_and_new_values_of_what_changed(route, old, new, request_to):
    request_to(route)()

    entry = AuditEntry.objects.latest("pk")
    assert (entry.old, entry.new) == (old, new)


@pytest.mark.parametrize("route", ["POST listings", "POST teachings"])
def test_adding_an_item_again_records_the_values_that_it_replaces(route, request_to):
    request_to(route, {"store": "n1", "name": "Lime", "description": "a green citrus"})()
    request_to(route, {"store": "n1", "name": "lime", "description": "a key lime"})()

    entry = AuditEntry.objects.latest("pk")
    assert (entry.old["description"], entry.new["description"]) == ("a green citrus", "a key lime")


def test_a_new_hubs_first_store_and_administrator_are_audited_once(hub):
    for _ in range(2):
        ensure_starter_store()
        ensure_administrator()

    assert list(AuditEntry.objects.order_by("pk").values_list("text", flat=True)) == [
        "Opened Starter store.",
        "Invited admin@localhost (administrator).",
    ]


def test_an_entry_cannot_be_written_outside_a_transaction(transactional_db):
    with pytest.raises(RuntimeError, match="transaction"):
        audit("Changed something.", by=COMMAND_LINE)
