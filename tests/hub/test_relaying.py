"""While a store's retrain is stuck in the queue, its corrections go ahead, through the gate."""

from datetime import timedelta

import pytest
from django.utils import timezone

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.releases.parts import open_model
from freshlane_hub.use_cases.pinning import pin
from freshlane_vision.models.corrections import read_corrections
from freshlane_workers.tasks import run_job
from tests.support.cast import first_choice, retrain
from tests.support.pictures import photo


@pytest.fixture
def keep_waiting(trained, south):
    """Return a function that has a worker run another store's job while the north's is overdue."""

    def keep_waiting(seconds=10):
        list_item(store=south, name=f"Item {south.listings.count()}", share=False)
        south.jobs.filter(state="queued").update(due_at=timezone.now())
        overdue = timezone.now() - timedelta(seconds=seconds)
        trained.jobs.filter(state="queued").update(due_at=overdue)
        run_job.apply((south.jobs.get(state="queued").pk,), throw=True)
        trained.refresh_from_db()
        return trained.release

    return keep_waiting


def lime_sold_as_lemon(lane, seed=50):
    return lane.entry(said="Lime", shows="Lime", sold="Lemon", seed=seed)


def test_a_correction_reaches_the_other_lanes_and_the_retrain_follows(lane, trained, keep_waiting):
    lane.upload(lime_sold_as_lemon(lane))
    release = keep_waiting()

    assert (release.number, first_choice(trained, photo("Lime", 50))) == (2, "Lemon")
    assert open_model(release.model).manifest.lane_watermarks == {str(lane.row.pk): 1}
    assert keep_waiting() == release
    assert retrain(trained).model.changes == "Took up the latest picks and reviews."


def test_a_correction_that_was_voided_is_not_passed_on_again(lane, trained, keep_waiting):
    lane.upload(first := lime_sold_as_lemon(lane))
    keep_waiting()
    second = lane.entry(said="Lime", shows="Tomato", sold="Tomato")
    lane.upload(second, lane.revision_of(first, sold=None, void=True))

    (kept,) = read_corrections(open_model(keep_waiting().model))
    assert kept.event == second["record"]["event"]


def test_corrections_that_make_the_model_worse_do_not_pass_the_gate(proven, lane, keep_waiting):
    before = proven.release
    lane.upload(*(lime_sold_as_lemon(lane, seed) for seed in range(100, 460, 9)))
    assert keep_waiting() == before


@pytest.mark.parametrize("case", ["not overdue", "pinned", "a new item", "a shopper's"])
def test_some_corrections_wait_for_the_retrain(case, lane, trained, keep_waiting):
    if case == "pinned":
        pin(trained, by=COMMAND_LINE)
    sale = {"a new item": {"sold": "Plum"}, "a shopper's": {"outcome": {"by": "shopper"}}}
    lane.upload(lane.entry(**sale.get(case, {})))
    assert keep_waiting(-60 if case == "not overdue" else 10).number == 1
