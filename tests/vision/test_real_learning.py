"""The real encoder and its calibration, on a few real photos. The figures come from benchmarks/."""

from freshlane_vision.items import Item
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import describe_photo, train_model

APPLES = ["Golden-Delicious", "Granny-Smith", "Pink-Lady", "Royal-Gala"]


def test_a_store_is_surer_of_its_own_crates_than_of_the_chains(real_recipe, grocery):
    photos = [
        (name, describe_photo(real_recipe, path.read_bytes()))
        for name in APPLES
        for path in sorted((grocery / "train" / "Fruit" / "Apple" / name).iterdir())[::3]
    ]
    items = [Item(id=name, name=name, group="Apple") for name in APPLES]
    taught, shown = photos[::2], photos[1::2]

    def rung_up(from_tills, from_chain):
        classifier = Classifier(train_model(real_recipe, items, from_chain, from_tills=from_tills))
        answers = [(name, classifier.answer(vector)) for name, vector in shown]
        return [
            one.candidates[0].item.id == name for name, one in answers if one.decision == "sure"
        ]

    as_its_own, as_the_chains = rung_up(taught, []), rung_up([], taught)
    assert all(as_its_own)
    assert len(as_its_own) > len(as_the_chains)
