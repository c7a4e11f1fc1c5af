from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower

from freshlane_vision.recipes import DEFAULT_RECIPE


class Region(models.Model):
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
    recipe = models.CharField(max_length=40, default=DEFAULT_RECIPE)
    revision = models.PositiveBigIntegerField(
        default=0, help_text="Goes up with every change to what the store's model is trained on."
    )
    trained_revision = models.PositiveBigIntegerField(default=0)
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
