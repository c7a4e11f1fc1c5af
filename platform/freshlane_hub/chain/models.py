"""Regions, stores, and the changes that wait for each store's next release."""

import zoneinfo
from datetime import date, datetime

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Lower

from freshlane_vision.learning.policy import Change
from freshlane_vision.learning.prototypes import DEFAULT_HALF_LIFE_DAYS
from freshlane_vision.learning.spot_checks import FIRST_SPOT_CHECK_SHARE
from freshlane_vision.learning.thresholds import SURE_AND_WRONG_BUDGET
from freshlane_vision.recipes import DEFAULT_RECIPE

TIME_ZONES = zoneinfo.available_timezones() - {"localtime"}


class Mode(models.TextChoices):
    """Whether lanes answer the till (active), only learn (silent), or do neither (off)."""

    ACTIVE = "active"
    SILENT = "silent"
    OFF = "off"


def validate_time_zone(name: str) -> None:
    if name not in TIME_ZONES:
        raise ValidationError("A time zone is a name such as Europe/Stockholm.")


class Region(models.Model):
    """A group of stores, which a regional manager runs."""

    name = models.CharField(max_length=120)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="one_region_per_name",
                violation_error_message="There is already a region with this name.",
            )
        ]

    def __str__(self) -> str:
        return self.name


class Store(models.Model):
    """A store: its settings, the revision of its training inputs, and its current release."""

    code = models.CharField(
        max_length=40,
        validators=[
            RegexValidator(
                r"^\w[\w-]*\Z", "A store's code is letters, digits, hyphens and underscores."
            )
        ],
    )
    name = models.CharField(max_length=120)
    region = models.ForeignKey(Region, models.PROTECT, related_name="stores")
    recipe = models.CharField(max_length=300, default=DEFAULT_RECIPE)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    mode = models.CharField(
        max_length=8,
        choices=Mode,
        default=Mode.ACTIVE,
        help_text="A silent lane learns and is scored, but shows the till nothing.",
    )
    half_life_days = models.FloatField(
        default=DEFAULT_HALF_LIFE_DAYS,
        validators=[MinValueValidator(1), MaxValueValidator(3650)],
        help_text="The time in which a prototype's use count halves.",
    )
    sure_and_wrong_budget = models.FloatField(
        default=SURE_AND_WRONG_BUDGET,
        validators=[MinValueValidator(0.001), MaxValueValidator(0.1)],
        help_text="As a share of all weighings. Beyond it, `sure` tightens.",
    )
    first_spot_check_share = models.FloatField(
        default=FIRST_SPOT_CHECK_SHARE,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="The share of `sure` answers that is put to a person, before it tapers.",
    )
    revision = models.PositiveBigIntegerField(
        default=0, help_text="Goes up with every change to what the store's model is trained on."
    )
    trained_revision = models.PositiveBigIntegerField(default=0)
    pictures_revision = models.PositiveBigIntegerField(
        default=0, help_text="Goes up when an approved picture changes, so that lanes fetch it."
    )
    pinned_at = models.DateTimeField(null=True, blank=True)
    pinned_by = models.CharField(max_length=254, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    release = models.OneToOneField(
        "releases.Release", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["code"]
        constraints = [
            models.UniqueConstraint(
                Lower("code"),
                name="one_store_per_code",
                violation_error_message="There is already a store with this code.",
            )
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def half_life(self) -> float:
        """The half life of a prototype's use count, in seconds."""
        return self.half_life_days * 24 * 3600

    def day_of(self, moment: datetime) -> date:
        """Return the date of a moment in the store's time zone."""
        return moment.astimezone(zoneinfo.ZoneInfo(self.time_zone)).date()


class PendingChange(models.Model):
    """A kind of change that a store has had since its last release."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="pending_changes", db_index=False)
    kind = models.CharField(max_length=20, choices={one.value: one.value for one in Change})
    revision = models.PositiveBigIntegerField(help_text="The store's, at the latest such change.")
    former_recipe = models.CharField(
        max_length=300, blank=True, help_text="For a change of recipe, the one to go back to."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "kind"], name="one_change_per_kind")
        ]
