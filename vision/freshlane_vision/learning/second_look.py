"""Chooses what a second look learns from.

Its encoder is slow, so it takes a few of the photos that the first look has learned, and catches up
with new names and photos in the background. Meanwhile it leaves their items to the first look.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from freshlane_vision.arrays import Floats
from freshlane_vision.items import Item
from freshlane_vision.learning.policy import Labelling
from freshlane_vision.recipes.interface import SecondLookRecipe

PHOTOS_PER_ITEM = 12

ReadVectors = Callable[[Sequence[int], str], Mapping[int, Floats]]
"""Returns the vectors that exist, given examples' ids and a descriptor."""


@dataclass(frozen=True)
class SecondLookSet:
    """The items that a second look can learn now, and its photos of them."""

    recipe: SecondLookRecipe
    items: list[Item]
    own: Labelling
    chain: Labelling
    vectors: Mapping[int, Floats]

    def examples(self, photos: Labelling) -> list[tuple[str, Floats]]:
        return [(item, self.vectors[pk]) for pk, item in photos.items()]


def choose_photos(own: Labelling, chain: Labelling) -> dict[str, list[int]]:
    """Return the photos to learn each item from: the store's newest, and then the chain's."""
    chosen = defaultdict(list)
    for photos in (own, chain):
        for pk in sorted(photos, reverse=True):
            chosen[photos[pk]].append(pk)
    return {item: ids[:PHOTOS_PER_ITEM] for item, ids in chosen.items()}


def second_look_set(
    recipe: SecondLookRecipe,
    items: Sequence[Item],
    own: Labelling,
    chain: Labelling,
    read_vectors: ReadVectors,
) -> SecondLookSet | None:
    """Return what is ready to be learned, or None if nothing is. It describes no photo.

    An item is left out until half of the photos that it should have are described. Otherwise the
    second look would outvote what the first has just been taught.
    """
    ready = recipe.ready_items(items)
    if not ready:
        return None
    vectors = read_vectors([*own, *chain], recipe.descriptor)
    wanted = choose_photos(own, chain)
    described = choose_photos(
        *({pk: item for pk, item in one.items() if pk in vectors} for one in (own, chain))
    )
    ready = [
        item
        for item in ready
        if 2 * len(described.get(item.id, ())) >= len(wanted.get(item.id, ()))
        and (recipe.reads_names or item.id in described)
    ]
    if not ready:
        return None
    used = {pk: item.id for item in ready for pk in described.get(item.id, ())}
    return SecondLookSet(
        recipe,
        ready,
        own={pk: item for pk, item in used.items() if pk in own},
        chain={pk: item for pk, item in used.items() if pk not in own},
        vectors=vectors,
    )
