from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.chain.stores import add_store
from freshlane_hub.jobs.models import Job
from freshlane_hub.learning import snapshots
from freshlane_hub.learning.models import Snapshot
from freshlane_hub.learning.snapshots import current_snapshot, refresh_snapshot
from freshlane_hub.releases.inputs import read_inputs
from freshlane_hub.releases.parts import open_model
from freshlane_hub.releases.trying import try_photo
from freshlane_hub.use_cases.ageing import age_store
from freshlane_hub.use_cases.undos import plan_undo, undo_learning
from freshlane_vision.models.prior import read_prior
from freshlane_vision.recipes.fusion.inference import load_head
from tests.support.cast import import_folder, retrain
from tests.support.pictures import photo, photo_folder, store_folder


def refresh(**later):
    refresh_snapshot(now=timezone.now() + timedelta(**later))
    return current_snapshot()


@pytest.fixture
def newcomer(trained, south):
    """Sells what the north store sells, and has no photos."""
    for name in ("Tomato", "Lime", "Lemon"):
        list_item(store=south, name=name, share=True)
    retrain(south)
    return south


def test_a_new_store_starts_from_what_others_know(newcomer, trained):
    snapshot = refresh()

    assert retrain(newcomer).model.snapshot == snapshot
    for item in ("Tomato", "Lime", "Lemon"):
        assert try_photo(store=newcomer, photo=photo(item, 9)).candidates[0].item.name == item
    assert retrain(trained).number == 1


def test_a_store_trains_on_no_more_as_the_chain_grows(newcomer, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "EXAMPLES_PER_ITEM", 6)
    borrowed = []
    for code in ("a", "b", "c"):
        store = add_store(code=code)
        import_folder(store, store_folder(tmp_path / code, {"Lime": "Lime"}, 10 * ord(code), 8))
        retrain(store)
        refresh()
        chain = read_inputs(store_id=newcomer.pk, now=timezone.now()).training.chain
        borrowed.append(len(chain))

    assert borrowed == borrowed[:1] * 3


def test_a_model_holds_its_own_photos_one_by_one_and_the_chains_as_centroids(newcomer, trained):
    def held(store):
        taught = load_head(open_model(retrain(store).model)).taught.values()
        return {(len(one.prototypes.counts), one.count) for one in taught}

    refresh()
    assert (held(trained), held(newcomer)) == ({(4, 4)}, {(3, 4)})


def test_taking_up_a_snapshot_does_not_make_another(newcomer):
    refresh()
    retrain(newcomer)
    refresh()
    refresh(days=2)

    assert Snapshot.objects.count() == 1
    assert not Job.objects.filter(state="queued").exists()


def test_a_large_store_cannot_crowd_out_a_small_one(trained, south, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "EXAMPLES_PER_ITEM", 6)
    import_folder(south, photo_folder(tmp_path / "south", ["Lime"], count=20))
    retrain(south)

    limes = refresh().examples.filter(item__name="Lime")
    assert Counter(limes.values_list("store__code", flat=True)) == {"n1": 3, "s1": 3}


def test_shoppers_picks_and_a_stores_own_items_stay_out(lane, trained):
    lane.upload(lane.entry(outcome={"by": "shopper"}), lane.entry(sold="Plum", shows="Plum"))

    assert retrain(trained).model.prototype_count == 14
    assert refresh().examples.count() == 12


def test_a_large_chain_waits_a_day_except_for_an_undo_or_a_new_item(
    lane, trained, tmp_path, monkeypatch
):
    monkeypatch.setattr(snapshots, "SMALL_CHAIN", 0)
    refresh()
    entry = lane.entry()
    lane.upload(entry)
    retrain(trained)
    assert refresh().examples.count() == 12

    import_folder(trained, photo_folder(tmp_path / "plums", ["Plum"], count=2))
    retrain(trained)
    assert refresh().examples.count() == 15

    lane.upload(lane.revision_of(entry, sold=None, void=True))
    assert refresh().examples.count() == 14


def test_stores_take_it_up_in_turn_and_a_stores_own_change_goes_first(newcomer):
    last = add_store(code="z1")
    list_item(store=last, name="Lime", share=True)
    retrain(last)
    refresh()
    assert last.jobs.latest("pk").due_at > timezone.now()

    list_item(store=last, name="Fig", share=True)
    assert last.jobs.latest("pk").due_at <= timezone.now()


def prior_of(store):
    model = open_model(retrain(store).model)
    return dict(zip((item.name for item in model.manifest.items), read_prior(model), strict=True))


def sell(lane, item, count, **outcome):
    sale = {"said": item, "sold": item, "decision": "sure", "outcome": {"by": "auto", **outcome}}
    lane.upload(*(lane.entry(**sale) for _ in range(count)))


def test_what_sells_reaches_the_model_and_a_new_store_and_can_be_undone(newcomer, trained, lane):
    sell(lane, "Lime", 60, operator="a")
    sell(lane, "Lemon", 6, operator="b")
    age_store(retrain(trained).store, now=timezone.now())
    refresh()
    for prior in map(prior_of, (trained, newcomer)):
        assert prior["Lime"] == 0 > prior["Lemon"] > prior["Tomato"]

    undo_learning(trained, plan_undo(store=trained, operator="a"), by=COMMAND_LINE)
    refresh(days=2)
    assert prior_of(trained)["Lemon"] == 0 > prior_of(trained)["Lime"]
    assert list(Snapshot.objects.latest("pk").sales.values()) == [6]
