"""One turn of the learning loop: train a store's next model, and decide what becomes of it.

The hub, the evaluation and the benchmarks all call `retrain_and_decide`. It reads and writes
nothing, so each of them applies the decision to its own records.
"""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from freshlane_vision.arrays import Floats
from freshlane_vision.errors import ModelError
from freshlane_vision.items import Item
from freshlane_vision.learning.gate import (
    Comparison,
    Examples,
    compare,
    defect_of,
    first_choices_right,
)
from freshlane_vision.learning.labels import Label, checked_against_names
from freshlane_vision.learning.sales import RecentSale, sales_prior
from freshlane_vision.learning.split import ChainExample, TrainingSplit, split_log, top_up
from freshlane_vision.learning.thresholds import threshold_policy
from freshlane_vision.models.manifest import FORMAT
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import train_model

MOST_TRIES = 5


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
    half_life: float
    """Both in seconds."""
    sure_and_wrong_budget: float
    first_spot_check_share: float
    last_correction: int | None = None
    """Its id. A lane keeps a correction until a model has considered it, so each makes a model."""
    store: str | None = None
    lane_watermarks: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class CurrentRelease:
    """The model that the store's lanes have, and what the gate needs to know of it."""

    model: Model
    fingerprint: str
    """Blank if its corrections were relayed, and not trained on."""
    prototypes: Collection[int]
    has_other_chain: bool = False
    """Whether it was trained on another snapshot than the inputs have."""
    held_back_lately: int = 0
    is_gated: bool = True
    is_pinned: bool = False
    vectors_of: Callable[[Sequence[int]], Mapping[int, Floats]] | None = None
    """Gives labels' vectors by its own descriptor, where that is not the recipe's."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    action: Literal["keep", "release", "drop-chain", "review", "refuse"]
    """After `drop-chain` or `review` the model is held back, and the store retrains without the
    new snapshot or the suspects. `refuse` is a broken model with nothing left to set aside."""
    split: TrainingSplit
    examples: Examples
    """All that the model is trained on."""
    fingerprint: str
    """Equal for two retrains that would give lanes the same model."""
    model: Model | None = None
    verdict: str = ""
    suspects: Collection[int] = ()
    gates_next_try: bool = True


def retrain_and_decide(inputs: TrainingInputs, current: CurrentRelease | None) -> Decision:
    recipe = get_recipe(inputs.recipe)
    log = checked_against_names(
        inputs.log, recipe, inputs.items, {one.item for one in inputs.chain}
    )
    split = split_log(log, recipe.similarity, half_life=inputs.half_life, now=inputs.now)
    prototypes = sorted((label for label, _ in split.prototypes), key=lambda label: label.id)
    chain = top_up((one.item for one in prototypes), inputs.chain)
    prior = sales_prior([item.id for item in inputs.items], inputs.sales, inputs.chain_sales)
    policy = threshold_policy(
        inputs.sales,
        default=recipe.sure_above,
        budget=inputs.sure_and_wrong_budget,
        first_spot_check_share=inputs.first_spot_check_share,
    )
    facts = (
        (FORMAT, inputs.recipe, recipe.descriptor, inputs.items),
        (prior, policy, inputs.last_correction),
        [(one.id, one.item) for one in prototypes],
        [(one.id, one.item) for one in chain],
        [
            (correction.event, correction.item, correction.trusted)
            for correction in split.corrections
        ],
    )
    own = [(one.item, one.vector) for one in prototypes]
    from_chain = [(one.item, one.vector) for one in chain]
    outcome = Decision(
        action="keep",
        split=split,
        examples=own + from_chain,
        fingerprint=hashlib.sha256(repr(facts).encode()).hexdigest(),
    )
    if current and (current.is_pinned or current.fingerprint == outcome.fingerprint):
        return outcome

    model = train_model(
        recipe,
        inputs.items,
        own,
        from_chain=from_chain,
        corrections=split.corrections,
        prior=prior,
        store=inputs.store,
        lane_watermarks=inputs.lane_watermarks,
        sure_above=policy.sure_above,
        spot_check_share=policy.spot_check_share,
        last=current.model if current else None,
    )
    return _gated(replace(outcome, model=model), Classifier(model), current)


def _gated(trained: Decision, candidate: Classifier, current: CurrentRelease | None) -> Decision:
    defect = defect_of(candidate, trained.examples)
    comparison = _compared(current, candidate, trained.split.held_out)
    if current and current.is_gated and (defect or comparison.is_worse):
        verdict = defect or str(comparison)
        if current.has_other_chain:
            return replace(trained, action="drop-chain", verdict=verdict)
        new = {label.id for label, _ in trained.split.prototypes} - set(current.prototypes)
        # Other examples may now take their places, so the next try is gated too.
        gates = bool(new) and current.held_back_lately + 1 < MOST_TRIES
        return replace(
            trained, action="review", verdict=verdict, suspects=new, gates_next_try=gates
        )
    if defect:
        return replace(trained, action="refuse", verdict=defect)
    bypass = " It bypassed the gate, so that learning goes on." if comparison.is_worse else ""
    return replace(trained, action="release", verdict=f"{comparison}{bypass}")


def _compared(
    current: CurrentRelease | None, candidate: Classifier, held_out: Sequence[Label]
) -> Comparison:
    """Score both models on the held-out weighings, each as its own descriptor sees them."""
    # A current model whose parts are lost must not stand in the way of its replacement.
    with suppress(ModelError):
        if current and held_out:
            theirs: Mapping[int, Floats] = {label.id: label.vector for label in held_out}
            if current.vectors_of:
                theirs = current.vectors_of(list(theirs))
            both = [label for label in held_out if label.id in theirs]
            present = Classifier(current.model)
            if not current.fingerprint:
                # Relayed corrections were not vetted, so they must not set the standard.
                present = present.with_corrections([])
            return compare(
                first_choices_right(present, [(one.item, theirs[one.id]) for one in both]),
                first_choices_right(candidate, [(one.item, one.vector) for one in both]),
            )
    return compare([], [])
