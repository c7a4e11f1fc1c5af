import pytest
from django.utils import timezone

from freshlane_hub.accounts.links import sign_in_link
from freshlane_hub.accounts.people import invite_user
from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.jobs.models import Job
from freshlane_hub.learning.snapshots import refresh_snapshot
from freshlane_hub.use_cases.stores import change_store
from freshlane_workers.embedded import run_due_jobs
from tests.support.cast import api_as, retrain
from tests.support.pictures import MARKUP


@pytest.fixture
def sign_in(live_server, page):
    """Return a function that signs someone in, opens a path, and returns the browser's tab."""

    def sign_in(user, path=None):
        page.goto(sign_in_link(user, live_server.url))
        if path:
            page.goto(live_server.url + path)
        return page

    return sign_in


@pytest.fixture
def queue_picks(lane):
    """Return a function that queues photos for review: limes, which a cashier sold as Tomato."""

    def queue_picks(count, said="Lime"):
        pick = {"said": said, "sold": "Tomato", "shows": "Lime", "outcome": {"plausible": False}}
        lane.upload(*(lane.entry(seed=seed, **pick) for seed in range(50, 50 + count)))
        retrain(lane.store)
        assert lane.store.review_items.count() == count

    return queue_picks


@pytest.fixture
def busy(trained, lane, north_manager):
    """The north store with a row of everything, and markup in every name that people type."""
    change_store(trained, by=COMMAND_LINE, name=f"Secret Street {MARKUP}")
    trained.lanes.update(name=f"Secret lane {MARKUP}")
    invite_user(email="secret@example.com", role="viewer", stores=[trained])
    own = f"Secret plum {MARKUP}"
    list_item(
        store=trained, name=own, group=MARKUP, share=False, codes=["7654321"], description=MARKUP
    )
    odd = {"plausible": False, "operator": f"Secret {MARKUP}"}
    wrong = {"decision": "sure", "check": {"reason": "spot_check", "probability": 0.5}}
    lane.upload(
        *lane.confirmations(6),
        *(lane.entry(sold=own, shows="Plum", seed=seed, **wrong) for seed in range(6)),
        lane.entry(sold="Tomato", shows="Lime", outcome=odd),
        lane.entry(sold="Lime", shows="Tomato", outcome=odd | {"by": "shopper"}),
        lane.entry(sold=None, outcome={"code": f"Secret{MARKUP}"}),
        lane.entry(outcome={"operator": f"Secret other {MARKUP}"}),
        lane.entry(decision="Secret"),
        problem=f"Secret fault {MARKUP}",
    )
    retrain(trained)
    refresh_snapshot(now=timezone.now())
    manager = api_as(north_manager)
    for path, body in (
        ("interventions/undos", {"store": "n1", "operator": f"Secret other {MARKUP}"}),
        ("evaluations", {"protocols": ["matrix"]}),
        ("rollouts", {"recipe": "rocha", "stores": ["n1"]}),
    ):
        made = manager.post(f"/api/v1/{path}", body, "json")
        assert made.status_code == 201, made.text
    manager.post(f"/api/v1/rollouts/{made.json()['id']}/halt")
    run_due_jobs()
    Job.objects.create(
        kind="age", store=trained, state="failed", due_at=timezone.now(), error=f"Secret {MARKUP}"
    )
    retrain(trained)
    return trained
