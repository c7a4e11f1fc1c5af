"""The release policy: what becomes of a store's newly trained model.

The candidate is compared with a baseline, which is the released model less whatever has been
removed since. So a removal is on both sides and cannot be held up, and an addition is on the
candidate's side alone and is always gated. The assortment is on both sides too: a model must offer
what its store sells.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

Labelling = Mapping[int, str]
"""The item of each example, by the example's id."""


class Change(StrEnum):
    """A reason to retrain a store."""

    PHOTOS = "photos"
    CORRECTIONS = "corrections"
    """Cashiers' corrections that the store's other lanes do not have yet."""
    ASSORTMENT = "assortment"
    SNAPSHOT = "snapshot"
    RECIPE = "recipe"
    RECIPE_RESTORED = "recipe-restored"
    SETTINGS = "settings"
    PIN_LIFTED = "pin-lifted"
    AGEING = "ageing"
    SECOND_LOOK = "second-look"
    """Its encoder has arrived, or has read more names or described more photos."""


class Action(StrEnum):
    KEEP = "keep"
    """The store is pinned, or its model would not change."""
    RELEASE = "release"
    RESTORE_RECIPE = "restore-recipe"
    """Hold the model back, and retrain with the recipe that the store had."""
    DROP_CHAIN = "drop-chain"
    """Hold it back, and retrain without the new photos from other stores."""
    REVIEW = "review"
    """Hold it back, send the store's new photos to review, and retrain without them."""
    REFUSE = "refuse"
    """It is broken, and nothing is left to set aside."""


@dataclass(frozen=True)
class Additions:
    """What a candidate has that the released model has not. Photos are given by their ids."""

    recipe: bool = False
    chain_photos: Collection[int] = ()
    own_photos: Collection[int] = ()

    def __bool__(self) -> bool:
        return bool(self.recipe or self.chain_photos or self.own_photos)


def decide(added: Additions, *, is_worse: bool, is_broken: bool) -> Action:
    """Release a candidate that passes the gate. Otherwise set one kind of addition aside.

    Each retry has less in it, so it ends in a release that carries every removal.
    """
    if is_worse or is_broken:
        if added.recipe:
            return Action.RESTORE_RECIPE
        if added.chain_photos:
            return Action.DROP_CHAIN
        if added.own_photos:
            return Action.REVIEW
    return Action.REFUSE if is_broken else Action.RELEASE
