"""Records what a lane reports of itself with each upload, and writes the hub's receipt."""

from django.utils import timezone

from freshlane_hub.events.clocks import LaneClock
from freshlane_hub.lanes.enrollment import is_token_due
from freshlane_hub.lanes.models import Lane
from freshlane_protocol.uploads import Receipt, Rejection, Upload


def record_heartbeat(
    lane: Lane, upload: Upload, *, rejected: list[Rejection], clock: LaneClock
) -> Receipt:
    """Save the lane's state, and advance its watermark if the upload left no gap."""
    row, now = Lane.objects.filter(pk=lane.pk), timezone.now()
    if upload.last_sequence > lane.watermark:
        row.filter(watermark__range=(upload.follows, upload.last_sequence)).update(
            watermark=upload.last_sequence
        )
        lane.watermark = row.values_list("watermark", flat=True).get()
    # Keep the old clock offset until the backlog is in, since its records may be dated by it.
    has_sent_all = upload.pending_events == 0 and lane.watermark >= upload.last_sequence
    synced = {"synced_at": clock.received_at, "clock_offset": clock.offset} if has_sent_all else {}
    row.update(
        seen_at=now,
        model=upload.model or "",
        pending_events=upload.pending_events,
        version=upload.version,
        latency_ms=upload.latency_ms,
        problem=upload.problem or "",
        needs_upgrade=upload.needs_upgrade,
        **synced,
    )
    return Receipt.model_validate(
        {
            "watermark": lane.watermark,
            "rejected": rejected,
            "mode": lane.mode_in_force,
            "rotate_token": is_token_due(lane, now=now),
            "model": lane.released_model,
            "pictures_revision": lane.store.pictures_revision,
        }
    )


def record_outdated_upload(lane: Lane, *, missing: list[str]) -> str:
    """Mark a lane whose upload lacks these fields as needing an upgrade, and return the reason.

    Its watermark stays, so the lane keeps its weighings and sends them once it is upgraded.
    """
    reason = (
        f"Its uploads lack {', '.join(missing)}. "
        "It keeps its weighings, and sends them once Freshlane is upgraded on it."
    )
    Lane.objects.filter(pk=lane.pk).update(
        seen_at=timezone.now(), needs_upgrade=True, problem=reason
    )
    return reason
