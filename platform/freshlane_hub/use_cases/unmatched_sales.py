"""Matches sales of an unknown code or name again, once the catalogue has it."""

import copy
from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.events.item_matcher import ItemMatcher
from freshlane_hub.events.models import UNMATCHED, Event
from freshlane_hub.use_cases.learning_from_events import ExampleLogger
from freshlane_hub.use_cases.true_items import BATCH_SIZE, save_truth
from freshlane_protocol.records import Outcome


def match_sales_again(store: Store) -> Iterator[int]:
    """Match the sales that now can be, in batches. Yields the size of each once it is saved."""
    unmatched, items = store.events.filter(UNMATCHED), ItemMatcher(store, ())
    sold = unmatched.values_list("sold_name", "sold_group", "sold_code", "sold_article").distinct()
    for name, group, code, article in sold:
        outcome = Outcome.model_construct(
            name=name, group=group, code=code, article=article, by="auto"
        )
        same = unmatched.filter(
            sold_name=name, sold_group=group, sold_code=code, sold_article=article
        )
        if item_id := items.item_sold(outcome):
            while count := _match_batch(store, same, item_id):
                yield count


@transaction.atomic
def _match_batch(store: Store, sales: QuerySet[Event], item_id: int) -> int:
    """Give the newest of these sales their item, count them again, and learn from their photos."""
    lock_store(store.pk)
    before = list(sales.order_by("-pk")[:BATCH_SIZE])
    events = {event.pk: copy.copy(event) for event in before}
    for event in events.values():
        event.item_id = item_id
    save_truth(store, events.values(), before=before)

    logger, photos = ExampleLogger(store), store.unmatched_photos.filter(event__in=events)
    for photo in photos.order_by("pk"):
        logger.log(events[photo.event_id], photo.evidence)
    photos.delete()
    logger.finish()
    return len(before)
