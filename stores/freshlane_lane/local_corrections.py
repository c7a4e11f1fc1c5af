"""Lays a lane's own recent corrections over its model, until a retrain includes them."""

import hashlib
from collections.abc import Sequence

from freshlane_lane.journal import Journal
from freshlane_protocol.records import Outcome
from freshlane_vision.arrays import unpack_vector
from freshlane_vision.codes import product_code
from freshlane_vision.item_index import ItemIndex
from freshlane_vision.items import Item, item_key
from freshlane_vision.learning.corrections import MAX_CORRECTIONS, Correction, annotator_of
from freshlane_vision.recognizer import Recognizer


def with_local_corrections(model: Recognizer, journal: Journal, lane_id: str) -> Recognizer:
    """Return the model with the lane's newer corrections added, and revised ones removed."""
    manifest = model.manifest
    listed = {item.id: item for item in manifest.items}
    index = ItemIndex(manifest.items)
    revised = journal.revised_since(
        manifest.lane_watermarks.get(lane_id, 0), [one.event for one in model.corrections]
    )
    corrections = [one for one in model.corrections if one.event not in revised]
    new_items: dict[str, Item] = {}
    for record, vector in journal.corrections_above_model_watermark(
        manifest.descriptor, MAX_CORRECTIONS
    ):
        outcome = record.outcome
        if outcome is None or outcome.by != "cashier":
            continue
        item = listed.get(outcome.item_id or "") or next(
            iter(index.matching(name=outcome.name, group=outcome.group)),
            None,
        )
        # An id that the model lacks is of an item since delisted, which must not come back.
        if item is None and not (outcome.item_id or "").isdecimal():
            named = _provisional_item(outcome, manifest.barcode_patterns)
            item = new_items.setdefault(named.id, named)
        corrections.append(
            Correction(
                event=str(record.event),
                item=item.id if item else "",
                vector=unpack_vector(vector),
                trusted=outcome.plausible,
                annotator=annotator_of(lane_id, outcome.operator or ""),
                at=record.occurred_at.timestamp(),
            )
        )
    return model.with_corrections(corrections, list(new_items.values()))


def _provisional_item(outcome: Outcome, patterns: Sequence[str]) -> Item:
    """Return a stand-in for an item that a cashier named, until the hub gives it an id."""
    name = outcome.name or ""
    digest = hashlib.sha256(item_key(name, outcome.group).encode()).hexdigest()
    codes = (product_code(outcome.code, patterns),) if outcome.code else ()
    return Item(id=f"new-{digest[:16]}", name=name, group=outcome.group, codes=codes)
