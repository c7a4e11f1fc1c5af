"""What every recipe must do, then what is particular to each paper's."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from freshlane_vision.arrays import is_valid_vector, pack_vector
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.imaging.cropping import View
from freshlane_vision.items import Item
from freshlane_vision.models.bundle import read_bundle, write_bundle
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.rocha import recipe as rocha
from freshlane_vision.recipes.rocha.inference import PairwiseHead
from freshlane_vision.recipes.rocha.learners import train_learner
from freshlane_vision.recipes.rocha.voting import Voter
from freshlane_vision.recipes.veggievision.describer import LENGTHS
from freshlane_vision.recipes.veggievision.inference import NearestNeighbour, Prototypes
from freshlane_vision.recipes.veggievision.settings import Settings
from freshlane_vision.recognizer import Recognizer
from freshlane_vision.training import describe_photo, train_model
from tests.support.pictures import photo

NAMES = ("Tomato", "Lime", "Lemon")
WRITTEN = [
    "fusion",
    "veggievision",
    "veggievision:features=hue,size,shape,density:window=0.6:selection=0.05",
    "rocha",
    "rocha:descriptors=bic+ccv+unser:background=otsu",
    "rocha:descriptors=gch,bic,parts-presence:learners=bagged-lda,knn,bagged-trees",
]

pytestmark = pytest.mark.usefixtures("tiny_encoder")


def trained(written, names=NAMES, count=4, last=None, unseen=()):
    recipe = get_recipe(written)
    examples = [
        (name, describe_photo(recipe, photo(name, n))) for name in names for n in range(count)
    ]
    return train_model(
        recipe, [Item(id=name, name=name) for name in (*unseen, *names)], examples, last=last
    )


@pytest.mark.parametrize("written", WRITTEN)
def test_a_recipe_learns_and_answers_from_its_file(written, tmp_path):
    write_bundle(trained(written, unseen=["Fig"]), tmp_path / "model")
    model = Recognizer(read_bundle(tmp_path / "model"))

    for name in NAMES:
        answer = model.recognize(photo(name, 9))
        assert answer.candidates[0].item.name == name
        assert sum(one.probability for one in answer.candidates) <= 1.0001


@pytest.mark.parametrize("written", WRITTEN)
@pytest.mark.parametrize(("names", "count"), [((), 0), (NAMES, 0), (NAMES[:1], 1), (NAMES, 1)])
def test_a_recipe_copes_with_next_to_nothing(written, names, count):
    answer = Recognizer(trained(written, names, count)).recognize(photo("Tomato", 9))

    assert all(np.isfinite(one.probability) for one in answer.candidates)
    assert answer.candidates[0].item.name == "Tomato" if count else answer.decision != "sure"


@pytest.mark.parametrize("written", WRITTEN)
@pytest.mark.parametrize("shape", [(16, 16), (1, 384), (64, 64)])
def test_a_blank_or_thin_crop_still_gives_a_valid_vector(written, shape):
    recipe = get_recipe(written)
    vector = recipe.describe(View(np.zeros((*shape, 3), np.uint8)))
    assert is_valid_vector(pack_vector(vector), recipe.vector_length)


@pytest.mark.parametrize("written", ["veggievision", "rocha"])
def test_an_item_never_taught_is_not_sure(written):
    assert Recognizer(trained(written)).recognize(photo("Plum")).decision == "unknown"


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("magic", "no recipe"),
        ("rocha:learner=svm", "no option 'learner'"),
        ("rocha:descriptors=sift", "choose from"),
        ("rocha:learners=svm,lda", "one for each"),
        ("veggievision:threshold=nan", "threshold"),
    ],
)
def test_a_wrong_option_is_explained(written, cause):
    with pytest.raises(FreshlaneError, match=cause):
        get_recipe(written)


def hues(*shares):
    """Vectors whose hue histograms put this much in the first bin, and the rest in the second."""
    vectors = np.zeros((len(shares), sum(LENGTHS.values())), np.float32)
    vectors[:, :2] = np.sqrt([[share, 1 - share] for share in shares])
    vectors[:, LENGTHS["hue"]] = 1
    return vectors


def test_the_distance_is_a_weighted_mean_of_l1_distances():
    settings = Settings(features=("hue", "saturation", "size"), weights=(3, 1, 5))
    # The hues are 0.4 apart and the saturations equal. Neither photo has a size.
    assert Prototypes(hues(0.5), settings).distances_from(hues(0.7)).item() == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("shown", "forced", "qualifier"),
    [(0.01, False, "sure"), (0.42, False, "okay"), (1, False, "unreliable"), (1, True, "sure")],
)
def test_the_three_qualifiers_and_the_forced_choice(shown, forced, qualifier):
    settings = Settings(features=("hue",), forced=forced)
    head = NearestNeighbour(
        hues(0, 0.02, 0.04, 0.4, 0.45, 0.5), np.array([0, 0, 0, 0, 1, 1]), 2, settings
    )
    prediction = head.predict(hues(shown)[0])

    said = "sure" if prediction.confidence >= 0.9 else "okay"
    assert (said if prediction.familiar else "unreliable") == qualifier


def test_automatic_selection_skips_what_is_close_to_a_prototype():
    recipe, items = (
        get_recipe("veggievision:features=hue:selection=0.1"),
        [Item(id=n, name=n) for n in "ab"],
    )
    examples = list(zip("aaab", hues(0.1, 0.12, 0.3, 0.1), strict=True))
    assert train_model(recipe, items, examples).part("labels").arrays()["labels"].tolist() == [
        0,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("learner", "reference"),
    [
        ("lda", LinearDiscriminantAnalysis("lsqr", 0.1)),
        ("tree", DecisionTreeClassifier(max_leaf_nodes=8, random_state=0)),
        ("knn", KNeighborsClassifier(3)),
    ],
)
def test_a_lane_votes_as_scikit_learn_would(learner, reference):
    random = np.random.default_rng(0)
    first, second, shown = (
        random.normal(shift, 1, (30, 5)).astype(np.float32) for shift in (0, 0.7, 0.3)
    )
    voter = Voter(
        "", learner, train_learner(learner, first, second)[None], np.array([first, second])
    )

    expected = reference.fit(np.vstack([first, second]), np.repeat([1, -1], 30)).predict(shown)
    assert [voter.votes(one, np.array([[0, 1]])).item() for one in shown] == expected.tolist()


def test_the_papers_toy_example_decodes_to_the_triangle():
    def voter(*votes):
        planes = np.zeros((3, 1, 65), np.float32)
        planes[:, 0, -1] = votes
        return Voter("gch", "svm", planes, np.zeros(0))

    # Two of three descriptors make it <1, 1, -1>, though the circle's mean is the nearest.
    voters = [voter(1, 1, -1), voter(1, -1, -1), voter(-1, 1, 1)]
    vector = np.ones(295, np.float32)
    means = np.array([np.zeros(192), np.full(192, 1 / 8), np.zeros(192)], np.float32)
    head = PairwiseHead(voters, 3, np.arange(3), means, np.array([[0, 1], [0, 2], [1, 2]]))
    assert np.argsort(-head.score_items(vector)[0]).tolist() == [0, 2, 1]


@pytest.fixture
def learners_trained(monkeypatch):
    calls = []
    monkeypatch.setattr(
        rocha, "train_learner", lambda *given: calls.append(1) or train_learner(*given)
    )
    return calls


def test_adding_an_item_or_a_descriptor_trains_only_the_new_learners(learners_trained):
    first, all_four = trained("rocha:descriptors=bic,ccv"), ("Plum", *NAMES)
    assert len(learners_trained) == 3 * 2
    second = trained("rocha:descriptors=bic,ccv", all_four, last=first)
    assert len(learners_trained) == 6 + 3 * 2
    third = trained("rocha", all_four, last=second)
    assert len(learners_trained) == 12 + 6

    assert third.manifest.parts == trained("rocha", all_four).manifest.parts


def test_only_confused_pairs_get_learners(learners_trained, monkeypatch):
    monkeypatch.setattr(rocha, "RIVALS_PER_ITEM", 1)
    model = Recognizer(trained("rocha:descriptors=bic:pairs=confused", (*NAMES, "Plum")))

    assert len(learners_trained) <= 3
    assert [model.recognize(photo(name, 9)).candidates[0].item.name for name in NAMES] == list(
        NAMES
    )
