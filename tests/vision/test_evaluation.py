import csv
import io

import numpy as np
import pytest
from PIL import Image

from freshlane_vision.evaluation import protocols
from freshlane_vision.evaluation.folders import evaluate_folders
from freshlane_vision.evaluation.plan import MAX_STORES, Plan, sample_of
from freshlane_vision.rates import wilson
from freshlane_vision.reporting.pages import as_page
from freshlane_vision.reporting.tables import as_spreadsheet, in_words
from tests.support.cast import never_skipped
from tests.support.pictures import picture, store_folder

pytestmark = pytest.mark.usefixtures("tiny_encoder")


def evaluate(folders, **options):
    plan = Plan(stores=list(folders), recipes=["veggievision"], draws=2, **options)
    return evaluate_folders(plan, {name: [one] for name, one in folders.items()}, never_skipped)


@pytest.fixture
def stores(tmp_path):
    """In the south, limes are as yellow as the north's lemons."""
    north = store_folder(tmp_path / "n", {"Tomato": "Tomato", "Lime": "Lime", "Lemon": "Lemon"})
    south = store_folder(tmp_path / "s", {"Tomato": "Tomato", "Lime": "Lemon"}, first_seed=20)
    return {"north": north, "south": south}


def test_the_matrix_shows_what_is_lost_between_stores(stores):
    (found,) = evaluate(stores, protocols=["matrix"]).recipes
    cells = {(one.trained_in, one.shown_in): one for one in found.matrix}

    assert cells["north", "north"].top_1.value == cells["south", "south"].top_1.value == 1
    across = cells["north", "south"]
    assert (across.items, across.top_1.value, across.top_1.count, across.top_4.value) == (
        2,
        0.5,
        12,
        1,
    )
    assert (found.errors[0].item, found.confusions[0].taken_for, found.confusions[0].count) == (
        "Lime",
        "Lemon",
        6,
    )
    split = found.cross_store
    shares = (split.sure_and_right, split.in_the_list, split.sure_and_wrong, split.missed)
    assert sum(one.value for one in shares) == pytest.approx(1)
    assert split.sure_and_wrong.value > 0


def test_a_new_store_recovers_as_it_is_corrected(tmp_path):
    chain = store_folder(tmp_path / "a", {"Tomato": "Tomato", "Lime": "Lime"})
    new = store_folder(tmp_path / "b", {"Tomato": "Tomato", "Plum": "Plum"}, first_seed=20)
    (found,) = evaluate(
        {"chain": chain, "new": new}, protocols=["new-store"], corrections=[0, 1]
    ).recipes

    curve = [(one.corrections, one.top_1.value) for one in found.new_store if one.store == "new"]
    assert curve == [(0, 0.5), (1, 1)]


def test_rochas_protocol_stops_where_the_photos_run_out(stores):
    (found,) = evaluate({"north": stores["north"]}, protocols=["few-photos"]).recipes
    assert [(one.photos_per_item, one.draws, one.top_2.mean) for one in found.few_photos] == [
        (1, 2, 1),
        (2, 2, 1),
        (4, 2, 1),
    ]


def test_a_photo_or_its_copy_is_never_on_both_sides(stores, monkeypatch):
    for number, store in enumerate(stores.values()):
        copy = Image.fromarray(picture("Tomato", 0)).resize((320, 240))
        copy.save(store / "Tomato" / "copy.jpg", quality=80 + number)
    taught, gaps, from_the_chain = {}, [], protocols._Experiment._from_the_chain
    train, run_trial = protocols._Experiment._trained, protocols.run_trial

    def noting_train(self, samples):
        classifier = train(self, samples)
        taught[classifier] = samples.thumbnails
        return classifier

    def noting_chain(self):
        samples = from_the_chain(self)
        taught[self._task] = samples.thumbnails
        return samples

    def noting_trial(task, test_sets, **options):
        for classifier, shown in test_sets:
            known = taught[task if task.protocol == "new-store" else classifier]
            gaps.extend(np.abs(shown.thumbnails[:, None] - known).mean(axis=2).ravel())
        return run_trial(task, test_sets, **options)

    monkeypatch.setattr(protocols._Experiment, "_trained", noting_train)
    monkeypatch.setattr(protocols, "run_trial", noting_trial)
    monkeypatch.setattr(protocols._Experiment, "_from_the_chain", noting_chain)
    (found,) = evaluate(stores).recipes

    assert min(gaps) > 0.5
    assert [one.top_1.count for one in found.matrix] == [18, 12, 13, 11]


def test_the_work_does_not_grow_with_the_chain():
    few, many = (
        Plan(stores=sample_of([str(n) for n in range(size)]), recipes=["rocha"])
        for size in (MAX_STORES, 900)
    )
    assert len(many.tasks) == len(few.tasks)


def test_wilsons_interval_is_the_textbooks():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_names_stay_text_in_every_form(stores):
    report = evaluate({"=<b>north": stores["north"], "south": stores["south"]})
    page = as_page(report)
    rows = list(csv.DictReader(io.StringIO(as_spreadsheet(report).decode("utf-8-sig"))))

    assert "&lt;b&gt;north" in page
    assert not any(text in page for text in ("<b>", "<script", "src=", "href="))
    assert "<svg" in page
    assert "50.0 / 100.0 (2)" in in_words(report)
    cell = {"table": "matrix", "trained in": "'=<b>north", "shown in": "south", "measure": "top_1"}
    assert [row["value"] for row in rows if cell.items() <= row.items()] == ["0.5"]
