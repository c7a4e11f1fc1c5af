"""Flags a lane whose pictures or accuracy differ from what they were."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, Sum

from freshlane_hub.figures.models import LaneDay
from freshlane_hub.figures.rates import Sums, has_fallen
from freshlane_hub.lanes.models import Lane

_RECENT = timedelta(days=1)
_USUAL = timedelta(days=28)
_MIN_PICTURES = 30
_DARKER = 0.7
_BLURRIER = 0.6
_MOVED = 0.15
_PICTURE_SUMS = ("pictures", "brightness", "sharpness", "placed", "across", "down")

Row = dict[str, Any]


def flag_drift(*, now: datetime) -> None:
    """Compare each lane's days since yesterday with the 28 before, and save any drift."""
    since = (now - _RECENT).date()
    recent = _by_lane(Q(day__gte=since))
    usual = _by_lane(Q(day__gte=since - _USUAL, day__lt=since))
    for lane in Lane.objects.filter(revoked_at=None).only("drift"):
        drift = (
            " ".join(_shifts(recent[lane.pk], usual[lane.pk]))
            if lane.pk in recent and lane.pk in usual
            else ""
        )
        if drift != lane.drift:
            Lane.objects.filter(pk=lane.pk).update(drift=drift)


def _by_lane(days: Q) -> dict[object, Row]:
    """Return each lane's totals over these days, by lane id."""
    pictures = {f"total_{name}": Sum(name) for name in _PICTURE_SUMS}
    rows = LaneDay.objects.filter(days).values("lane").annotate(**Sums.columns(), **pictures)
    return {row["lane"]: dict(row) for row in rows}


def _shifts(recent: Row, usual: Row) -> list[str]:
    """Return a sentence for each way in which a lane's recent totals differ from its usual ones."""

    def means(name: str, count: str) -> tuple[float, float]:
        """Return a statistic's recent and usual means, or equal ones if pictures are too few."""
        if min(recent[f"total_{count}"], usual[f"total_{count}"]) < _MIN_PICTURES:
            return 1, 1
        now, before = (row[f"total_{name}"] / row[f"total_{count}"] for row in (recent, usual))
        return now, before

    shifts = []
    (light, usual_light), (detail, usual_detail) = (
        means(n, "pictures") for n in ("brightness", "sharpness")
    )
    if light < _DARKER * usual_light:
        shifts.append("Its pictures are darker than usual: check the lamp.")
    elif detail < _BLURRIER * usual_detail:
        shifts.append("Its pictures are blurrier than usual: clean the glass.")
    if any(
        abs(now - before) > _MOVED
        for now, before in (means(n, "placed") for n in ("across", "down"))
    ):
        shifts.append("Produce lies elsewhere in its pictures: the camera may have moved.")
    if has_fallen(Sums.of(recent).first_choice, Sums.of(usual).first_choice):
        shifts.append("Its first choice is right less often than it was.")
    return shifts
