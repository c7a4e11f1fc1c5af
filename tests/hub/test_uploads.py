import base64
import io
import random
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from freshlane_hub.catalog.assortments import delist_item, list_item
from freshlane_hub.events.models import Event, RejectedRecord
from freshlane_hub.use_cases import uploads
from freshlane_vision.recipes import get_recipe
from tests.support.cast import retrain
from tests.support.lanes import FakeLane
from tests.support.pictures import picture, saved


def labels(store):
    taught = store.examples.filter(event__isnull=False, withdrawn_at=None)
    return sorted(taught.values_list("item__name", flat=True))


def test_a_correction_becomes_a_prototype_of_the_next_release(lane, trained):
    receipt = lane.upload(lane.entry(said="Lime", sold="Lemon", outcome={"operator": "op-7"}))
    release = retrain(trained)

    assert (receipt["watermark"], receipt["rejected"]) == (1, [])
    example = trained.prototypes.get(example__is_correction=True).example
    assert (example.item.name, example.trust, example.operator) == ("Lemon", "cashier", "op-7")
    assert example.lane == lane.row
    assert example.event.candidates[0]["name"] == "Lime"
    assert (release.number, release.model.prototype_count) == (2, 13)


def test_sending_twice_changes_nothing(lane, trained):
    entry = lane.entry()
    lane.upload(entry)
    retrain(trained)
    revision = trained.revision

    assert lane.upload(entry, entry, follows=0)["watermark"] == 1

    trained.refresh_from_db()
    assert (Event.objects.count(), labels(trained), trained.revision) == (1, ["Lemon"], revision)


@pytest.mark.parametrize("seed", range(6))
def test_the_highest_revision_wins_in_any_order_and_batching(seed, lane, trained):
    weighed = lane.entry(sold=None)
    picked = lane.revision_of(weighed, sold="Lemon")
    voided = lane.revision_of(picked, sold=None, void=True)
    picked_again = lane.revision_of(voided, sold="Tomato")
    chance = random.Random(seed)
    entries = chance.sample([weighed, picked, voided, picked_again] * 2, 8)

    while entries:
        size = chance.randint(1, 3)
        lane.upload(*entries[:size])
        del entries[:size]

    event = Event.objects.get()
    assert (event.revision, event.sold_name, event.is_void) == (4, "Tomato", False)
    assert labels(trained) == ["Tomato"]


def test_a_late_void_takes_the_lesson_back(lane, trained):
    before = set(trained.release.model.parts.all())
    entry = lane.entry()
    lane.upload(entry)
    assert set(retrain(trained).model.parts.all()) != before

    lane.upload(lane.revision_of(entry, sold=None, void=True))

    assert set(retrain(trained).model.parts.all()) == before
    assert not Event.objects.get().is_correction


def test_the_watermark_does_not_pass_over_what_the_hub_lacks(lane):
    entries = [lane.entry(sold=None) for _ in range(4)]
    assert lane.upload(entries[0])["watermark"] == 1
    assert lane.upload(entries[3], follows=3)["watermark"] == 1
    assert lane.upload(*entries[1:], follows=1)["watermark"] == 4


@pytest.mark.parametrize(
    "fault",
    [
        {"decision": "maybe"},
        {"reference": "nul\x00"},
        {"revision": 2**40},
        {"occurred_at": "0001-01-01T00:00:00+14:00"},
        {"outcome": {"by": "cashier"}},
    ],
)
def test_a_bad_record_is_kept_and_blocks_no_other(fault, lane):
    bad, good = lane.entry(), lane.entry()
    bad["record"] |= fault

    receipt = lane.upload(bad, good)

    assert receipt["watermark"] == 2
    assert next(iter(fault)) in receipt["rejected"][0]["reason"]
    assert bad["record"]["event"] in RejectedRecord.objects.get().body
    assert str(Event.objects.get().uuid) == good["record"]["event"]


@pytest.mark.parametrize("fault", ["short", "nan", "zero", "stale", "not base64"])
def test_a_bad_vector_never_costs_the_label(fault, lane, trained):
    length = get_recipe("fusion").vector_length
    values = {"short": [0.5], "nan": [np.nan] * length, "zero": [0] * length}.get(
        fault, [0.1] * length
    )
    entry = lane.entry()
    entry["evidence"]["vector"] = base64.b64encode(np.array(values, "<f2").tobytes()).decode()
    entry["evidence"] |= {"stale": {"descriptor": "old"}, "not base64": {"vector": "!"}}.get(
        fault, {}
    )

    lane.upload(entry)
    example = trained.examples.get(is_correction=True)
    assert not example.vectors.exists()

    retrain(trained)
    assert trained.prototypes.filter(example=example).exists()


def test_a_crop_is_kept_without_its_metadata(lane, trained):
    exif = Image.Exif()
    exif[0x013B] = "someone"
    entry = lane.entry()
    entry["evidence"]["crop"] = base64.b64encode(
        saved(picture("Lemon"), "JPEG", exif=exif)
    ).decode()
    lane.upload(entry)

    with trained.examples.get(is_correction=True).crop.open() as file:
        assert not Image.open(io.BytesIO(file.read())).getexif()


@pytest.mark.parametrize(
    "unchecked",
    [{"decision": "sure", "said": "Lemon"}, {"outcome": {"by": "auto"}}, {"sold": None}],
)
def test_what_no_person_checked_teaches_nothing(unchecked, lane, trained):
    lane.upload(lane.entry(**unchecked))

    assert (Event.objects.count(), labels(trained)) == (1, [])
    assert trained.jobs.filter(state="queued").count() == 0


def test_a_cashier_who_names_a_new_item_adds_it_to_that_store_alone(lane, trained):
    lane.upload(
        lane.entry(sold="Plum", shows="Plum"), lane.entry(sold="Figs", outcome={"by": "shopper"})
    )

    assert trained.listings.get(name="Plum").item.store == trained
    assert labels(trained) == ["Plum"]
    assert Event.objects.get(sold_name="Figs").item is None


def test_a_code_is_matched_however_it_is_padded_and_kept_when_unknown(lane, trained):
    list_item(store=trained, name="Lemon", share=True, codes=["4053"])
    lane.upload(*(lane.entry(sold=None, outcome={"code": code}) for code in ("0004053", "9999")))

    assert labels(trained) == ["Lemon"]
    assert Event.objects.get(item=None).sold_code == "9999"


def test_a_late_sale_does_not_bring_back_a_delisted_item(lane, trained):
    entry = lane.entry()
    delist_item(trained.listings.get(name="Lemon"))
    lane.upload(entry)

    assert labels(trained) == ["Lemon"]
    assert not trained.listings.filter(name="Lemon").exists()


def test_a_lane_cannot_touch_another_stores_events_or_items(lane, south):
    entry = lane.entry()
    lane.upload(entry)
    own = list_item(store=south, name="Secret", share=False).item
    FakeLane(south).upload({**entry, "record": entry["record"] | {"revision": 2, "void": True}})
    lane.upload(lane.entry(sold=None, outcome={"item_id": str(own.pk)}))

    assert not lane.row.events.filter(is_void=True).exists()
    assert not Event.objects.filter(item=own).exists()


def test_a_clock_that_runs_ahead_makes_no_example_from_the_future(lane, trained):
    lane.upload(lane.entry(occurred_at=(timezone.now() + timedelta(days=400)).isoformat()))

    assert trained.examples.get(is_correction=True).seen_at <= timezone.now()


def test_a_mistyped_name_goes_when_its_sale_is_put_right(lane, trained):
    entry = lane.entry(sold="Lmie", outcome={"group": "Citrus"})
    lane.upload(entry)
    assert trained.listings.get(name="Lmie").group == "Citrus"

    lane.upload(lane.revision_of(entry, sold="Lime"))
    assert not trained.listings.filter(name="Lmie").exists()


def test_an_ambiguous_name_adds_no_item(lane, trained):
    for group in ("Onion", "Pepper"):
        list_item(store=trained, name="Red", group=group, share=True)
    lane.upload(lane.entry(sold=None, outcome={"name": "Red"}))

    assert (Event.objects.get().item, trained.listings.count()) == (None, 5)


def test_an_id_that_now_means_another_item_gives_way_to_the_name(lane, trained):
    entry = lane.entry(sold="Lemon", outcome={"item_id": lane.item_id("Tomato")})
    delist_item(trained.listings.get(name="Tomato"))
    entry_of_new_item = lane.entry(
        sold="Plum", outcome={"item_id": entry["record"]["outcome"]["item_id"]}
    )
    lane.upload(entry, entry_of_new_item)

    assert labels(trained) == ["Lemon", "Plum"]


def test_a_confirmation_waits_for_company_and_a_correction_does_not(lane, trained):
    lane.upload(lane.entry(said="Lemon"))
    assert trained.jobs.latest("pk").due_at > timezone.now()

    lane.upload(lane.entry())
    assert trained.jobs.latest("pk").due_at <= timezone.now()


def test_a_record_that_the_hub_chokes_on_is_kept_and_blocks_no_other(lane, monkeypatch):
    fields_of = uploads._fields_of

    def choking(record, *rest):
        if record.reference == "poison":
            raise OverflowError
        return fields_of(record, *rest)

    monkeypatch.setattr(uploads, "_fields_of", choking)
    receipt = lane.upload(*(lane.entry(reference=one) for one in ("a", "b", "poison", "c")))

    assert (receipt["watermark"], [one["sequence"] for one in receipt["rejected"]]) == (4, [3])
    assert (Event.objects.count(), lane.store.days.get().weighings) == (3, 3)


def test_a_restored_lane_that_uses_a_revision_again_is_still_heard(lane):
    weighed = lane.entry(sold=None)
    lane.upload(weighed, lane.revision_of(weighed, sold="Lemon"))
    lane.upload(lane.revision_of(weighed, sold="Tomato"))

    assert Event.objects.get().sold_name == "Tomato"


def test_a_late_sale_under_the_stores_own_name_does_not_bring_back_a_delisted_item(lane, trained):
    trained.listings.filter(name="Lemon").update(name="Zitrone", key="/zitrone")
    entry = lane.entry(sold="Zitrone", model=trained.release.model_id)
    delist_item(trained.listings.get(name="Zitrone"))
    lane.upload(entry)

    assert (labels(trained), trained.listings.count()) == (["Lemon"], 2)
