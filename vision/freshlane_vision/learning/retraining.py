"""One turn of the learning loop: train a store's next model, and decide what becomes of it.

The hub, the evaluation and the benchmarks all call `retrain_and_decide`. It reads and writes
nothing, so each of them applies the decision to its own records.
"""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from freshlane_vision.errors import ModelError
from freshlane_vision.items import Item
from freshlane_vision.learning.corrections import Correction
from freshlane_vision.learning.gate import (
    MIN_EVIDENCE,
    Comparison,
    Examples,
    compare,
    defect_of,
    first_choices_right,
)
from freshlane_vision.learning.labels import Label, checked_against_names
from freshlane_vision.learning.piece_weights import fit_piece_weights
from freshlane_vision.learning.policy import Action, Additions, Change, Labelling, decide
from freshlane_vision.learning.sales import RecentSale, sales_prior
from freshlane_vision.learning.second_look import ReadVectors, second_look_set
from freshlane_vision.learning.split import ChainExample, TrainingSplit, split_log, top_up
from freshlane_vision.learning.thresholds import threshold_policy
from freshlane_vision.models.manifest import FORMAT
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import add_second_look, train_model

_NOTHING_ADDED = "It has no new photos, so it needed no comparison. It passed the sanity checks."


@dataclass(frozen=True, kw_only=True)
class TrainingInputs:
    """All that a store's next model depends on."""

    recipe: str
    items: Sequence[Item]
    log: Sequence[Label]
    """Oldest first."""
    chain: Sequence[ChainExample]
    """Newest first."""
    sales: Sequence[RecentSale]
    chain_sales: Mapping[str, int]
    now: float
    """Seconds since the epoch."""
    half_life: float
    """In seconds."""
    sure_and_wrong_budget: float
    first_spot_check_share: float
    units_sold: Mapping[str, float] = field(default_factory=dict)
    """By item, from an imported file."""
    barcode_patterns: Sequence[str] = ()
    last_correction: int | None = None
    """The newest correction's id. It forces a release, so the lane can drop its local copy."""
    store: str | None = None
    lane_watermarks: Mapping[str, int] = field(default_factory=dict)
    changes: Collection[Change] = ()
    """What has been recorded since the store's last release."""
    read_second_vectors: ReadVectors | None = None
    """Without this, the model gets no second look."""


@dataclass(frozen=True, kw_only=True)
class CurrentRelease:
    """The model that the store's lanes have, and what it was trained on."""

    model: Model
    fingerprint: str
    own_photos: Labelling
    chain_photos: Labelling
    is_pinned: bool = False
    withdrawn_from_chain: Collection[int] = ()
    """Those of `chain_photos` that their own stores have since taken back."""
    read_vectors: ReadVectors


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The result of a retrain."""

    action: Action
    split: TrainingSplit
    examples: Examples
    """All that the model is trained on."""
    own_photos: Labelling
    chain_photos: Labelling
    fingerprint: str
    """Equal for two retrains that would give lanes the same model."""
    model: Model | None = None
    """None if the action is to keep the released one."""
    added: Additions = field(default_factory=Additions)
    verdict: str = ""


def retrain_and_decide(inputs: TrainingInputs, current: CurrentRelease | None) -> Decision:
    """Train a store's next model, put it through the gate, and apply the release policy."""
    recipe = get_recipe(inputs.recipe)
    log = checked_against_names(
        inputs.log, recipe, inputs.items, {one.item for one in inputs.chain}
    )
    split = split_log(log, recipe.similarity, half_life=inputs.half_life, now=inputs.now)
    prototypes = sorted((label for label, _ in split.prototypes), key=lambda label: label.id)
    chain = top_up((one.item for one in prototypes), inputs.chain)
    item_ids = [item.id for item in inputs.items]
    prior = sales_prior(item_ids, inputs.sales, inputs.chain_sales, inputs.units_sold)
    piece_weights = fit_piece_weights(item_ids, inputs.sales)
    policy = threshold_policy(
        inputs.sales,
        default=recipe.sure_above,
        budget=inputs.sure_and_wrong_budget,
        first_spot_check_share=inputs.first_spot_check_share,
    )
    believed = {one.event for one in split.corrections if one.trusted}
    own_photos = {one.id: one.item for one in prototypes} | {
        one.id: one.item for one in log if one.in_place_of and one.event in believed
    }
    chain_photos = {one.id: one.item for one in chain}
    second = None
    if recipe.second_look and inputs.read_second_vectors:
        second = second_look_set(
            recipe.second_look, inputs.items, own_photos, chain_photos, inputs.read_second_vectors
        )
    facts = (
        (FORMAT, inputs.recipe, recipe.descriptor, inputs.items, inputs.barcode_patterns),
        (prior, piece_weights, policy, inputs.last_correction),
        [(one.id, one.item) for one in prototypes],
        [(one.id, one.item) for one in chain],
        [
            (correction.event, correction.item, correction.trusted)
            for correction in split.corrections
        ],
        second and (second.recipe.descriptor, second.items, second.own, second.chain),
    )
    own = [(one.item, one.vector) for one in prototypes]
    from_chain = [(one.item, one.vector) for one in chain]
    # The result if nothing needs training, and the basis of every other.
    kept = Decision(
        action=Action.KEEP,
        split=split,
        examples=own + from_chain,
        own_photos=own_photos,
        chain_photos=chain_photos,
        fingerprint=hashlib.sha256(repr(facts).encode()).hexdigest(),
    )
    if current and (current.is_pinned or current.fingerprint == kept.fingerprint):
        return kept

    train = partial(
        train_model,
        recipe,
        inputs.items,
        prior=prior,
        piece_weights=piece_weights,
        barcode_patterns=inputs.barcode_patterns,
        store=inputs.store,
        lane_watermarks=inputs.lane_watermarks,
        sure_above=policy.sure_above,
        spot_check_share=policy.spot_check_share,
        last=current.model if current else None,
    )
    model = train(own, from_chain=from_chain, corrections=split.corrections)
    candidate = Classifier(model)
    added, comparison = Additions(), compare([], [])
    if current:
        added = Additions(
            recipe=Change.RECIPE in inputs.changes,
            chain_photos=_new_in(kept.chain_photos, current.chain_photos),
            own_photos=_new_in(kept.own_photos, current.own_photos),
        )
        if added and len(split.held_out) >= MIN_EVIDENCE:
            comparison = _compare_with_baseline(candidate, inputs, split, current, train)
    defect = defect_of(candidate, kept.examples)
    return replace(
        kept,
        action=decide(added, is_worse=comparison.is_worse, is_broken=bool(defect)),
        # Its photos are among those that the gate has just judged.
        model=add_second_look(model, second) if second else model,
        added=added,
        verdict=defect or (_NOTHING_ADDED if current and not added else str(comparison)),
    )


def _new_in(photos: Labelling, released: Labelling) -> set[int]:
    return {pk for pk, item in photos.items() if released.get(pk) != item}


def _compare_with_baseline(
    candidate: Classifier,
    inputs: TrainingInputs,
    split: TrainingSplit,
    current: CurrentRelease,
    train: Callable[..., Model],
) -> Comparison:
    """Score both models on the held-out weighings, each as its own descriptor sees them."""
    baseline = _baseline(inputs, split.corrections, current, train)
    ids = [label.id for label in split.held_out]
    theirs = current.read_vectors(ids, baseline.manifest.descriptor)
    both = [label for label in split.held_out if label.id in theirs]
    return compare(
        first_choices_right(baseline, [(one.item, theirs[one.id]) for one in both]),
        first_choices_right(candidate, [(one.item, one.vector) for one in both]),
    )


def _baseline(
    inputs: TrainingInputs,
    corrections: Sequence[Correction],
    current: CurrentRelease,
    train: Callable[..., Model],
) -> Classifier:
    """Return the released model, trained again without what has been removed since, if any."""
    manifest, descriptor = current.model.manifest, get_recipe(inputs.recipe).descriptor
    own = [one for one in inputs.log if current.own_photos.get(one.id) == one.item]
    is_intact = (
        len(own) == len(current.own_photos)
        and not current.withdrawn_from_chain
        and manifest.items == list(inputs.items)
        and manifest.descriptor == descriptor
        and Change.RECIPE_RESTORED not in inputs.changes
    )
    # A new recipe has to score as well as the old one, which only the released model has.
    if is_intact or Change.RECIPE in inputs.changes:
        with suppress(ModelError):  # If its parts are lost, it is trained again too.
            return Classifier(current.model)
    listed, events = {item.id for item in inputs.items}, {one.event for one in own}
    chain = {
        pk: item
        for pk, item in current.chain_photos.items()
        if item in listed and pk not in current.withdrawn_from_chain
    }
    vectors = current.read_vectors(list(chain), descriptor)
    return Classifier(
        train(
            [(one.item, one.vector) for one in own],
            from_chain=[(item, vectors[pk]) for pk, item in chain.items() if pk in vectors],
            corrections=[one for one in corrections if one.event in events],
        )
    )
