"""A loaded model: photos in, answers out."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from freshlane_vision.answers import EMPTY, MAX_CANDIDATES, Answer, Candidate, Scene
from freshlane_vision.arrays import Floats, Picture, softmax
from freshlane_vision.imaging.cropping import View, look_at
from freshlane_vision.imaging.photos import decode_photo
from freshlane_vision.item_index import ItemIndex
from freshlane_vision.items import Item
from freshlane_vision.learning.corrections import Correction, Overlay, is_plausible
from freshlane_vision.learning.piece_weights import MIN_GRAMS
from freshlane_vision.models.corrections import read_corrections
from freshlane_vision.models.parts import Model
from freshlane_vision.models.piece_weights import read_piece_weights
from freshlane_vision.models.prior import read_prior
from freshlane_vision.models.scene import SceneProbes
from freshlane_vision.recipes import load_describer, load_head
from freshlane_vision.recipes.interface import ChecksNames, LeavesOneOut, Prediction
from freshlane_vision.second_look import (
    DescriberSource,
    LazyVector,
    SecondLook,
    loading_on_demand,
)

_MAX_TAUGHT_CANDIDATES = 2

SecondVector = Callable[[], Floats | None]
"""Returns a photo's vector by the second look's encoder, or None if that is not to hand."""


class Classifier:
    """Answers from vectors, without loading an encoder. It is safe to share between threads.

    The recipe's head says what the photo shows, with the second look's help if it is in doubt. The
    sales prior, the weight, the scene and recent corrections may then reorder the candidates, or
    stop a `sure`, but cannot give one.
    """

    def __init__(self, model: Model) -> None:
        self.manifest = model.manifest
        self.corrections = read_corrections(model)
        self.probes = SceneProbes.from_model(model)
        self._head = load_head(model)
        self.similarity = self._head.similarity
        self.second_look = SecondLook.from_model(model)
        self._prior = read_prior(model)
        self._piece_weights = read_piece_weights(model)
        # Cached by event, since a lane rebuilds its overlay after each correction.
        self._predictions: dict[str, Prediction] = {}
        self._set_corrections(self.corrections, ())

    def with_corrections(
        self, corrections: Sequence[Correction], new_items: Sequence[Item] = ()
    ) -> Self:
        """Return a copy that applies these corrections, in place of those stored in the model.

        `new_items` are items that the corrections name and the model lacks.
        """
        taught = copy.copy(self)
        taught._set_corrections(corrections, new_items)
        return taught

    def without(self, item_id: str, vector: Floats) -> Self | None:
        """Return a copy with one training photo left out, or None if the recipe cannot do that."""
        if not isinstance(self._head, LeavesOneOut):
            return None
        untaught = self.with_corrections([])
        untaught._head = self._head.without(self._positions[item_id], vector)
        return untaught

    def answer(
        self,
        vector: Floats,
        weight_g: float | None = None,
        *,
        scene: Scene | None = None,
        second: SecondVector | None = None,
    ) -> Answer:
        """Return the decision and the candidates for one photo's vector and its weight.

        The scene is read from the vector unless it is given. `second` is called only in doubt.
        """
        prediction, scene = self._predict(vector, second), scene or self.probes.scene(vector)
        # A hand may be pressing on the scale, and two kinds have no one piece weight.
        weight = self._piece_weights.evidence(None if scene.hand or scene.mixed else weight_g)
        posterior = self._posterior(prediction, self._prior + weight.logits)
        logits, taught = self._overlay.apply(vector, posterior)
        probabilities = softmax(logits)
        offered = [index for index in taught if index < len(self.items)][:_MAX_TAUGHT_CANDIDATES]
        ranking = _shortlist(logits, offered)
        shortlist = Answer(
            "shortlist",
            [Candidate(self.items[index], float(probabilities[index])) for index in ranking],
            scene=scene,
            pieces=weight.pieces(probabilities[: len(self._prior)]),
        )
        if not prediction.familiar:
            return shortlist if offered else replace(shortlist, decision="unknown")
        best = prediction.best
        if (
            ranking[0] != best
            or scene.mixed
            or weight.is_impossible(best)
            or self._overlay.conflicts_with(vector, best)
        ):
            return shortlist
        is_sure = prediction.confidence >= self.manifest.sure_above
        return replace(
            shortlist, decision="sure" if is_sure else "shortlist", confidence=prediction.confidence
        )

    def sees_empty_scale(self, vector: Floats, weight_g: float | None = None) -> bool:
        """Return whether the photo looks like a bare scale, and the weight does not deny it."""
        if (weight_g or 0) >= MIN_GRAMS or self.probes.detects("bag", vector):
            return False
        return bool(self.probes.detects("empty", vector))

    def finds_plausible(self, vector: Floats, item_id: str, *, by_shopper: bool = False) -> bool:
        """Return whether a person's pick of this item is believable for the photo.

        If the model has nothing to recognise the item by, staff are believed and shoppers are not.
        """
        item = self._positions.get(item_id, len(self.items))
        if item >= len(self.manifest.items) or not self._head.knows(item):
            return not by_shopper
        # A shopper may gain by a wrong pick, so gets no benefit of the doubt either.
        is_suspect = by_shopper or self.contradicts_name(vector, item_id)
        return is_plausible(self._head.predict(vector), item, strictly=is_suspect)

    def contradicts_name(self, vector: Floats, item_id: str) -> bool:
        """Return whether something that is not sold fits the photo far better than the name."""
        head = self._head
        return isinstance(head, ChecksNames) and head.contradicts_name(
            vector, self._positions[item_id]
        )

    def untaught_look_alikes(self, item_id: str) -> list[Item]:
        """Return the items that are likely to be taken for this one until they have photos too."""
        if not isinstance(self._head, ChecksNames) or item_id not in self._positions:
            return []
        others = self._head.untaught_look_alikes(self._positions[item_id])
        return [self.items[other] for other in others]

    def _predict(self, vector: Floats, second: SecondVector | None) -> Prediction:
        first = self._head.predict(vector)
        if not (second and self.second_look and self.second_look.is_needed(first)):
            return first
        # A correction is sized to overrule the first look, and a person's word ends the doubt.
        if self._overlay.has_correction_for(vector):
            return first
        second_vector = second()
        return first if second_vector is None else self.second_look.combine(first, second_vector)

    def _set_corrections(
        self, corrections: Sequence[Correction], new_items: Sequence[Item]
    ) -> None:
        self.items = [*self.manifest.items, *new_items]
        self.index = ItemIndex(self.items, self.manifest.barcode_patterns)
        self._positions = {item.id: index for index, item in enumerate(self.items)}
        earlier, self._predictions = self._predictions, {}

        def logits_of(correction: Correction) -> Floats:
            known = correction.event and earlier.get(correction.event)
            self._predictions[correction.event] = known or self._head.predict(correction.vector)
            return self._posterior(self._predictions[correction.event], self._prior)

        self._overlay = Overlay(self.similarity, self._positions, corrections, logits_of)

    def _posterior(self, prediction: Prediction, prior: Floats) -> Floats:
        """Add the prior's logits, and append logits for the items that only this lane was taught.

        Those start lowest. The overlay raises them for similar photos.
        """
        item_logits, none = np.split(prediction.logits, [-1])
        posterior = item_logits + prior
        if len(item_logits):
            # The prior shares the items' probability out anew, and leaves "none of these" as it is.
            posterior += np.logaddexp.reduce(item_logits) - np.logaddexp.reduce(posterior)
        new = np.full(
            len(self.items) - len(item_logits), np.r_[posterior, none].min() - 1, np.float32
        )
        return np.concatenate([posterior, new, none])


class Recognizer(Classifier):
    """A classifier with its encoder loaded, so that it can answer from photos.

    The second look's encoder comes from `second_describer`, or else is loaded at the first doubt.
    """

    def __init__(self, model: Model, second_describer: DescriberSource | None = None) -> None:
        super().__init__(model)
        self._second_describer = second_describer or loading_on_demand(model)
        self._describer = load_describer(model)

    def recognize(self, photo: bytes, empty_scale: Picture | None = None) -> Answer:
        """Decode, crop, describe and classify a photo file's bytes."""
        view = look_at(decode_photo(photo), empty_scale)
        if view.is_empty:
            return EMPTY
        view, vector = self.describe_produce(view)
        if self.sees_empty_scale(vector):
            return EMPTY
        return self.answer(vector, second=partial(self.second_vector, LazyVector(view)))

    def second_vector(self, crop: LazyVector) -> Floats | None:
        """Return the crop's vector for the second look, or None if there is no encoder for it."""
        describer = self.second_look and self._second_describer(self.second_look.manifest)
        return crop.by(describer) if describer else None

    def describe_produce(self, view: View) -> tuple[View, Floats]:
        """Return the view and its vector, or those of the whole frame if the crop looks empty.

        Such a crop may be of glare or a sticker, with pale produce beside it.
        """
        vector = self.describe(view)
        if view.frame is not None and self.sees_empty_scale(vector):
            view = view.uncropped()
            vector = self.describe(view)
        return view, vector

    def describe(self, view: View) -> Floats:
        """Return the unit vector of a crop."""
        return self._describer.describe(view)


def _shortlist(logits: Floats, offered: Sequence[int]) -> list[int]:
    """Return the likeliest items, best first. The `offered` ones are always among them."""
    ranking: list[int] = np.argsort(-logits[:-1], kind="stable").tolist()
    chosen = list(dict.fromkeys([*ranking[:1], *offered, *ranking]))
    return sorted(chosen[:MAX_CANDIDATES], key=ranking.index)
