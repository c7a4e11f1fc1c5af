from django.db import models

from freshlane_hub.chain.models import Store
from freshlane_hub.lanes.models import Lane


class Day(models.Model):
    """Sums over a day's events, which outlive them. `counting.py` says what each one counts."""

    day = models.DateField()
    weighings = models.IntegerField(default=0)
    automatic = models.IntegerField(default=0)
    overrides = models.IntegerField(default=0)
    sure = models.IntegerField(default=0)
    sure_checks = models.IntegerField(default=0)
    sure_weight = models.FloatField(default=0)
    sure_weight_squared = models.FloatField(default=0)
    sure_wrong_weight = models.FloatField(default=0)
    other_checks = models.IntegerField(default=0)
    other_right = models.IntegerField(default=0)

    class Meta:
        abstract = True


class StoreDay(Day):
    store = models.ForeignKey(Store, models.PROTECT, related_name="days", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "day"], name="one_store_day")]
        indexes = [models.Index(fields=["day"], name="store_days")]


class LaneDay(Day):
    lane = models.ForeignKey(Lane, models.PROTECT, related_name="days", db_index=False)
    pictures = models.IntegerField(default=0)
    brightness = models.FloatField(default=0)
    sharpness = models.FloatField(default=0)
    placed = models.IntegerField(default=0)
    across = models.FloatField(default=0)
    down = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lane", "day"], name="one_lane_day")]
