"""Every route of the hub, with its placeholders filled from one store's rows."""

import re

from django.urls import URLResolver, get_resolver

from freshlane_hub.accounts.models import User
from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.evaluations.models import Evaluation
from freshlane_hub.events.models import RejectedRecord
from freshlane_hub.releases.signing import public_key


def rows_of(store):
    """By the word before the placeholder."""
    own_item = store.listings.filter(item__store=store).first().item_id
    rows = {
        "audit": AuditEntry.objects.filter(store=store),
        "doubts": store.review_items,
        "evaluations": Evaluation.objects.filter(stores=store),
        "events": store.events,
        "examples": store.examples,
        "interventions": store.interventions,
        "jobs": store.jobs,
        "lanes": store.lanes,
        "listings": store.listings,
        "models": store.trained_models,
        "people": User.objects.filter(stores=store),
        "prototypes": store.prototypes,
        "rejected-records": RejectedRecord.objects.filter(store=store),
        "releases": store.releases,
        "rollouts": store.rollouts,
        "users": User.objects.filter(stores=store),
    }
    return {word: some.earliest("pk").pk for word, some in rows.items()} | {
        "items": own_item,
        "parts": store.release.model.signed.verify(public_key()).parts["whitening"].sha256,
        "pictures": own_item,
        "regions": store.region_id,
        "sign-in": "spent",
        "stores": store.code,
    }


def templates(patterns=None, prefix="/"):
    """Such as `/api/v1/stores/{}/report`."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub(r"\(\?P<\w+>[^)]*\)|<[\w:]+>", "{}", str(entry.pattern)).strip("^$")
        yield from templates(entry.url_patterns, path) if isinstance(entry, URLResolver) else [path]


def filled(template, rows):
    return re.sub(r"([\w-]+)/{}", lambda found: f"{found[1]}/{rows[found[1]]}", template)


def is_page(template):
    return not re.match("/(api/|livez|healthz|metrics|sign-out|sign-in/)", template)
