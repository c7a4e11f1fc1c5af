import uuid

from django.db import models
from django.db.models import Q

from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import Event
from freshlane_hub.lanes.models import Lane


class Trust(models.TextChoices):
    MANAGER = "manager"
    CASHIER = "cashier"
    SHOPPER = "shopper"


def crop_path(example: "Example", filename: str) -> str:
    name = uuid.uuid4().hex
    return f"crops/{example.store_id}/{name[:2]}/{name}.jpg"


class Example(models.Model):
    """A label in a store's log. It is never edited: a change withdraws it and adds another."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="examples")
    item = models.ForeignKey(Item, models.PROTECT, related_name="+")
    event = models.ForeignKey(Event, models.SET_NULL, null=True, related_name="examples")
    lane = models.ForeignKey(Lane, models.PROTECT, null=True, related_name="+")
    operator = models.CharField(max_length=254, blank=True)
    trust = models.CharField(max_length=16, choices=Trust)
    is_correction = models.BooleanField(default=False)
    is_plausible = models.BooleanField(
        default=True, help_text="Whether the lane's model thought that it could be this item."
    )
    seen_at = models.DateTimeField()
    logged_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)
    crop = models.FileField(upload_to=crop_path, blank=True)
    photo_sha256 = models.CharField(
        max_length=64, blank=True, help_text="Of an imported photo, so that it is taken only once."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["event"], condition=Q(withdrawn_at=None), name="one_label_per_event"
            ),
            models.UniqueConstraint(
                fields=["store", "photo_sha256"],
                condition=Q(withdrawn_at=None) & ~Q(photo_sha256=""),
                name="one_label_per_photo",
            ),
        ]


class Vector(models.Model):
    example = models.ForeignKey(Example, models.CASCADE, related_name="vectors", db_index=False)
    descriptor = models.CharField(max_length=100)
    data = models.BinaryField(help_text="Little-endian float16.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["example", "descriptor"], name="one_vector_of_each_kind"
            )
        ]


class Prototype(models.Model):
    """An example that the store's last training used. These rows are derived from the log."""

    example = models.OneToOneField(
        Example, models.CASCADE, primary_key=True, related_name="prototype"
    )
    store = models.ForeignKey(Store, models.CASCADE, related_name="prototypes")
    uses = models.FloatField(help_text="Its use count, as it stood at `counted_at`.")
    counted_at = models.DateTimeField()


class Snapshot(models.Model):
    """The chain's knowledge at one time: a bounded sample of the stores' prototypes."""

    examples = models.ManyToManyField(Example, related_name="snapshots")
    built_at = models.DateTimeField()
    checked_at = models.DateTimeField(help_text="When a rebuild last gave this same sample.")
