"""Giving items their pictures: one at a time, or from files that are named by code."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from django.db import transaction
from django.template.defaultfilters import pluralize
from pydantic import BaseModel

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.catalog.codes import IDS_PER_QUERY
from freshlane_hub.catalog.models import Item
from freshlane_hub.catalog.pictures import approved_pictures, as_tile, set_picture
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_vision import items as vision
from freshlane_vision.errors import PhotoError
from freshlane_vision.item_index import ItemIndex

_MOST_NAMED = 5


class SkippedFile(BaseModel):
    file: str
    reason: str


class PicturesResult(BaseModel):
    """What became of a folder of pictures."""

    changed: int = 0
    unchanged: int = 0
    skipped: list[SkippedFile] = []

    def __str__(self) -> str:
        counts = f"New pictures: {self.changed}. Already there: {self.unchanged}."
        return f"{counts} Skipped: {len(self.skipped)}."


@transaction.atomic
def change_picture(*, item: Item, store: Store | None, photo: bytes | None, by: Actor) -> None:
    """Approve a photo as an item's picture, in one store or for the chain. None removes it."""
    if item.store_id not in (None, store and store.pk):
        raise RefusedError(f"{item} is one store's own, so give that store.")
    where = f"in {store.name}" if store else "for the chain"
    if not set_picture(item=item, store=store, jpeg=None if photo is None else as_tile(photo)):
        has = "has no" if photo is None else "already has this"
        text = f"Nothing changed: {item} {has} picture {where}."
    elif photo is not None:
        text = f"Gave {item} its picture {where}."
    else:
        has_the_chains = approved_pictures(store).filter(item=item).exists()
        text = f"Removed the picture of {item} {where}." + " It has the chain's." * has_the_chains
    audit(text, by=by, stores=[store])


def import_pictures(
    files: Iterable[tuple[str, Callable[[], bytes]]], *, store: Store | None, by: Actor
) -> PicturesResult:
    """Approve each file as the picture of the item whose code or article number is its name.

    A file is its name and a function that reads it.
    """
    index, result = ItemIndex(_items_of(store)), PicturesResult()
    chosen: dict[vision.Item, tuple[str, bytes]] = {}
    for name, read in files:
        code = PurePosixPath(name).stem
        item = next(iter(index.matching(code=code, article=code)), None)
        try:
            if item is None:
                raise PhotoError(
                    f"no item {'in ' + store.name if store else 'of the chain'} has the code {code}"
                )
            if item in chosen:
                raise PhotoError(f"it is of {item}, which has taken {chosen[item][0]}")
            chosen[item] = name, as_tile(read())
        except PhotoError as error:
            result.skipped.append(SkippedFile(file=name, reason=str(error)))
    skipped = [f"{one.file}: {one.reason}." for one in result.skipped[:_MOST_NAMED]]
    if not chosen:
        count = len(result.skipped)
        raise RefusedError(
            " ".join([f"None of {count} file{pluralize(count)} could be used.", *skipped])
        )

    with transaction.atomic():
        rows = Item.objects.in_bulk([int(item.id) for item in chosen])
        for item, (_, jpeg) in chosen.items():
            result.changed += set_picture(item=rows[int(item.id)], store=store, jpeg=jpeg)
        result.unchanged = len(chosen) - result.changed
        audit(" ".join([str(result), *skipped]), by=by, stores=[store], new=result.model_dump())
    return result


def _items_of(store: Store | None) -> list[vision.Item]:
    if store:
        return assortment_of(store, all_seasons=True)
    return [
        vision.Item(
            id=str(item.pk),
            name=str(item),
            codes=tuple(item.code_values),
            details=tuple(code.as_variant() for code in item.codes.all()),
        )
        for item in Item.objects.filter(store=None, merged_into=None)
        .with_codes()
        .iterator(IDS_PER_QUERY)
    ]
