from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from freshlane_hub.catalog.assortments import assortment_of, delist_item, list_item
from freshlane_hub.catalog.models import Item
from freshlane_hub.releases.models import StoredPart
from freshlane_hub.releases.parts import RELEASES_KEPT_WHOLE, prune_parts
from freshlane_hub.releases.signing import public_key
from freshlane_hub.releases.trying import try_photo
from freshlane_hub.use_cases.retention import prune_examples
from freshlane_hub.use_cases.teaching import import_photos
from freshlane_vision.imaging.folders import find_labelled_photos
from tests.support.cast import first_choice, import_folder, retrain
from tests.support.lanes import FakeLane
from tests.support.pictures import photo, photo_folder

IMPLAUSIBLE = {"said": "Lime", "sold": "Tomato", "shows": "Lime"}


def test_importing_again_changes_nothing(trained, tmp_path):
    assert import_folder(trained, tmp_path / "photos") == {"unchanged": 12}
    assert retrain(trained).number == 1


def test_a_photo_moved_to_another_folder_is_relabelled(trained, tmp_path):
    (tmp_path / "photos/Lime/0.png").rename(tmp_path / "photos/Lemon/moved.png")

    assert import_folder(trained, tmp_path / "photos") == {"unchanged": 11, "relabelled": 1}
    assert trained.examples.filter(item__name="Lemon", withdrawn_at=None).count() == 5


def test_a_photo_in_two_items_folders_is_reported(north, tmp_path):
    folder = photo_folder(tmp_path / "photos", count=1)
    (folder / "Tomato/copy.png").write_bytes(photo("Lime"))
    skipped = {}

    photos = find_labelled_photos([folder], skipped.__setitem__)
    assert import_photos(store=north, photos=photos, on_skip=skipped.__setitem__) == {"added": 3}
    assert "copy of" in skipped[folder / "Tomato/copy.png"]


def test_stores_share_an_item_but_keep_their_own_names_and_codes(north, south):
    list_item(store=north, name="Pink Lady", group="Apple", share=True, codes=["4130"])
    list_item(store=south, name="pink-lady", group="APPLE", share=True)

    assert Item.objects.count() == 1
    assert [(i.name, i.codes) for i in assortment_of(north)] == [("Pink Lady", ("4130",))]
    assert [(i.name, i.codes) for i in assortment_of(south)] == [("pink-lady", ())]


def test_one_implausible_correction_is_offered_but_not_learned(lane, trained):
    lane.upload(lane.entry(**IMPLAUSIBLE, outcome={"plausible": False}))
    retrain(trained)

    answer = try_photo(store=trained, photo=photo("Lime", 50))
    assert (answer.decision, answer.candidates[0].item.name) == ("shortlist", "Lime")
    assert not trained.prototypes.filter(example__is_correction=True).exists()


@pytest.mark.parametrize(
    ("first", "second", "learned"),
    [("cashier", "cashier", "Tomato"), ("shopper", "shopper", "Lime")],
)
def test_a_second_cashier_confirms_it_but_shoppers_cannot(first, second, learned, lane, trained):
    for sender, by in ((lane, first), (FakeLane(trained), second)):
        sender.upload(sender.entry(**IMPLAUSIBLE, outcome={"plausible": False, "by": by}))
    retrain(trained)

    assert first_choice(trained, photo("Lime", 50)) == learned


def test_the_manifest_says_which_of_each_lanes_records_it_considered(lane, trained):
    lane.upload(lane.entry(), lane.entry(sold=None))

    manifest = retrain(trained).model.signed.verify(public_key())
    assert manifest.lane_watermarks == {str(lane.enrollment.lane): 2}


def test_a_delisted_item_leaves_the_model_and_comes_back_with_its_examples(trained):
    delist_item(trained.listings.get(name="Lime"))
    retrain(trained)
    assert first_choice(trained, photo("Lime", 9)) != "Lime"
    prune_examples(trained, now=timezone.now() + timedelta(days=200))

    list_item(store=trained, name="Lime", share=True)
    retrain(trained)
    assert first_choice(trained, photo("Lime", 9)) == "Lime"
    assert not trained.examples.filter(crop="").exists()


def test_a_store_that_sells_nothing_offers_nothing(trained):
    for listing in trained.listings.all():
        delist_item(listing)
    retrain(trained)

    answer = try_photo(store=trained, photo=photo("Lime"))
    assert (answer.decision, answer.candidates) == ("unknown", [])


def test_a_withdrawn_crop_goes_after_the_undo_window(lane, trained):
    entry = lane.entry()
    lane.upload(entry)
    lane.upload(lane.revision_of(entry, sold=None, void=True))
    file = Path(trained.examples.get(is_correction=True).crop.path)

    prune_examples(trained, now=timezone.now() + timedelta(days=29))
    assert file.exists()
    prune_examples(trained, now=timezone.now() + timedelta(days=31))
    assert not file.exists()
    assert trained.examples.exclude(crop="").count() == 12


def test_only_parts_that_no_recent_release_needs_are_pruned(lane, trained):
    first = {part.file.path for part in trained.release.model.parts.all()}
    for seed in range(RELEASES_KEPT_WHOLE):
        lane.upload(lane.entry(seed=100 + seed))
        retrain(trained)
    count = StoredPart.objects.count()

    prune_parts(now=timezone.now())
    assert StoredPart.objects.count() == count
    prune_parts(now=timezone.now() + timedelta(days=1))

    kept = {part.file.path for part in StoredPart.objects.all()}
    assert first - kept
    assert all(Path(path).exists() == (path in kept) for path in first | kept)
    assert first_choice(trained, photo("Lime", 9)) == "Lime"


def test_sure_is_earned_from_the_stores_own_checks(lane, trained):
    first = trained.release.model
    checked = {
        "said": "Lemon",
        "model": first.pk,
        "confidence": first.sure_above - 0.01,
        "check": {"reason": "shortlist", "probability": 1},
    }
    lane.upload(*(lane.entry(**checked, outcome={"by": "shopper"}) for _ in range(300)))
    assert retrain(trained).model.sure_above == first.sure_above

    lane.upload(*(lane.entry(**checked) for _ in range(300)))
    assert retrain(trained).model.sure_above == pytest.approx(first.sure_above - 0.02)
