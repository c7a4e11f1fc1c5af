"""A simulated lane that speaks to the hub's API with hand-made records."""

import itertools
import uuid
from datetime import timedelta

from django.utils import timezone
from rest_framework.test import APIClient

from freshlane_hub.lanes.enrollment import invite_lane
from freshlane_hub.lanes.models import Lane
from freshlane_hub.use_cases.lanes import enroll_lane
from freshlane_protocol import paths
from freshlane_protocol.enrollment import EnrollmentRequest
from freshlane_protocol.records import Evidence
from freshlane_vision.arrays import pack_vector
from freshlane_vision.imaging.cropping import look_at
from freshlane_vision.imaging.photos import encode_jpeg
from freshlane_vision.recipes import get_recipe
from tests.support.pictures import picture

_events = itertools.count(1)


def restart_event_ids():
    """An id decides whether its event is held out, so no test may inherit another's count."""
    global _events
    _events = itertools.count(1)


class FakeLane:
    def __init__(self, store):
        self.store = store
        self.enrollment = enroll_lane(EnrollmentRequest(code=invite_lane(store=store)))
        self.client = APIClient(headers={"Authorization": f"Bearer {self.enrollment.token}"})
        Lane.objects.filter(pk=self.enrollment.lane).update(
            enrolled_at=timezone.now() - timedelta(days=400)
        )
        self._sequences = itertools.count(1)

    @property
    def row(self):
        return Lane.objects.get(pk=self.enrollment.lane)

    def item_id(self, name):
        listing = self.store.listings.filter(name=name).first()
        return listing and str(listing.item_id)

    def entry(self, *, said="Lime", sold="Lemon", shows="Lemon", seed=50, outcome=None, **record):
        view, recipe = look_at(picture(shows, seed)), get_recipe(self.store.recipe)
        evidence = Evidence(
            crop=encode_jpeg(view.crop),
            descriptor=recipe.descriptor,
            vector=pack_vector(recipe.describe(view)),
        )
        sale = {"item_id": self.item_id(sold), "name": sold, "by": "cashier", **(outcome or {})}
        return {
            "sequence": next(self._sequences),
            "record": {
                "event": str(uuid.UUID(int=next(_events))),
                "revision": 1,
                "reference": "till-1",
                "occurred_at": timezone.now().isoformat(),
                "model": None,
                "decision": "shortlist",
                "candidates": [{"item_id": self.item_id(said), "name": said, "probability": 0.6}],
                "outcome": sale if sold or outcome else None,
                **record,
            },
            "evidence": evidence.model_dump(mode="json"),
        }

    def revision_of(self, entry, **changes):
        earlier = entry["record"]
        return self.entry(event=earlier["event"], revision=earlier["revision"] + 1, **changes)

    def confirmations(self, count, *, first_seed=100, **options):
        """Of shortlists, for each of the store's first three items in turn."""
        names = itertools.cycle(("Tomato", "Lime", "Lemon"))
        checked = {"check": {"reason": "shortlist", "probability": 1}} | options
        return [
            self.entry(said=name, sold=name, shows=name, seed=seed, **checked)
            for seed, name in zip(range(first_seed, first_seed + count), names, strict=False)
        ]

    def upload(self, *entries, follows=None, **heartbeat):
        follows = self.row.watermark if follows is None else follows
        # Tests date records in the past, as a lane would that had been offline since it enrolled.
        Lane.objects.filter(pk=self.enrollment.lane).update(synced_at=None)
        body = {
            "entries": entries,
            "follows": follows,
            "model": None,
            "pending_events": 0,
            "sent_at": timezone.now().isoformat(),
            "version": "simulated",
            "latency_ms": None,
            "problem": None,
        }
        response = self.client.post(f"/{paths.UPLOADS}", body | heartbeat, format="json")
        assert response.status_code == 200, response.content
        return response.json()
