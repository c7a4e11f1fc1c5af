import uuid
from datetime import timedelta

from django.db import models
from django.db.models import Q

from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import Event
from freshlane_hub.lanes.models import Lane

UNDO_WINDOW = timedelta(days=30)
IN_PLAY = Q(withdrawn_at=None, is_retired=False)


class Trust(models.TextChoices):
    MANAGER = "manager"
    CASHIER = "cashier"
    SHOPPER = "shopper"


def crop_path(example: Example, filename: str) -> str:
    name = uuid.uuid4().hex
    return f"crops/{example.store_id}/{name[:2]}/{name}.jpg"


class InterventionKind(models.TextChoices):
    REVIEW = "review"
    UNDO = "undo"
    LEAVE_OUT = "leave-out", "Leaving out photos that a rollback took away"


class Intervention(models.Model):
    """A manager's change to the log, which can be reverted whole."""

    kind = models.CharField(
        max_length=16, choices=InterventionKind, default=InterventionKind.REVIEW
    )
    summary = models.TextField()
    by = models.CharField(max_length=254)
    made_at = models.DateTimeField(auto_now_add=True)
    reverted_at = models.DateTimeField(null=True)
    stores = models.ManyToManyField(Store, related_name="interventions")
    # An undo has a scope, which also catches the weighings that arrive after it.
    lane = models.ForeignKey(Lane, models.PROTECT, null=True, related_name="+")
    operator = models.CharField(max_length=254, blank=True)
    since = models.DateTimeField(null=True)
    until = models.DateTimeField(null=True, help_text="Null unless it is an undo.")
    delisted = models.JSONField(default=list, help_text="The ids of the items that went with it.")

    def covers_events(self) -> Q:
        """Return the condition that an undo puts on its store's events."""
        return self._scope("occurred_at")

    def covers_examples(self) -> Q:
        """Return the condition that an undo puts on its store's examples.

        A manager's verdict is covered only if the undo names that manager as its operator.
        """
        return self._scope("seen_at") & (Q() if self.operator else Q(added_by=None))

    def _scope(self, time_field: str) -> Q:
        conditions = {
            "lane": self.lane_id,
            "operator__iexact": self.operator,
            f"{time_field}__gte": self.since,
            f"{time_field}__lt": self.until,
        }
        return Q(**{name: value for name, value in conditions.items() if value})


class Example(models.Model):
    """A label in a store's log. It is never edited: a change withdraws it and adds another."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="examples")
    item = models.ForeignKey(Item, models.PROTECT, related_name="+")
    event = models.ForeignKey(Event, models.SET_NULL, null=True, related_name="examples")
    lane = models.ForeignKey(Lane, models.PROTECT, null=True, related_name="+")
    operator = models.CharField(max_length=254, blank=True)
    trust = models.CharField(max_length=16, choices=Trust)
    is_correction = models.BooleanField(default=False)
    in_place_of = models.CharField(
        max_length=64, blank=True, help_text="For a correction, the id of the lane's first choice."
    )
    was_sure = models.BooleanField(default=False)
    is_plausible = models.BooleanField(
        default=True, help_text="Whether the lane's model thought that it could be this item."
    )
    seen_at = models.DateTimeField()
    logged_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)
    withdrawn_by = models.ForeignKey(
        Intervention, models.PROTECT, null=True, related_name="withdrew"
    )
    review_reason = models.CharField(
        max_length=16,
        blank=True,
        db_column="doubt_before",
        help_text="Why it was in the review queue when it was withdrawn.",
    )
    added_by = models.ForeignKey(Intervention, models.PROTECT, null=True, related_name="added")
    settled_at = models.DateTimeField(null=True, help_text="Set once it is too old to replay.")
    settled_uses = models.FloatField(null=True, help_text="Its use count then.")
    is_retired = models.BooleanField(default=False, help_text="Too old, and not a prototype.")
    crop = models.FileField(upload_to=crop_path, blank=True)
    photo_sha256 = models.CharField(
        max_length=64, blank=True, help_text="Of an imported photo, so that it is taken only once."
    )

    class Meta:
        indexes = [
            models.Index(fields=["store", "item"], condition=IN_PLAY, name="examples_in_play"),
            models.Index(fields=["store", "-id"], name="examples_of_store"),
        ]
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


class UnmatchedPhoto(models.Model):
    """The photo of a sale whose code or name is unknown. It is learned from once that is added."""

    event = models.OneToOneField(Event, models.CASCADE, primary_key=True, related_name="+")
    store = models.ForeignKey(Store, models.CASCADE, related_name="unmatched_photos")
    evidence = models.JSONField(help_text="The crop and the vector, as the lane sent them.")


class Vector(models.Model):
    """What one descriptor makes of an example's crop."""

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
    store = models.ForeignKey(Store, models.CASCADE, related_name="prototypes", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="prototypes", db_index=False)
    mislabel_score = models.FloatField(
        default=0,
        db_column="oddness",
        help_text="How much more it looks like another item than like its own.",
    )
    resembles = models.ForeignKey(
        Item, models.SET_NULL, null=True, related_name="+", db_index=False, help_text="That item."
    )
    uses = models.FloatField(help_text="Its use count, as it stood at `counted_at`.")
    counted_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["item", "-mislabel_score"], name="prototypes_of_item"),
            models.Index(fields=["store", "item"], name="prototypes_of_listing"),
            models.Index(fields=["store", "-example"], name="prototypes_of_store"),
        ]


class Reason(models.TextChoices):
    IMPLAUSIBLE = "implausible", "Does not look like it"
    OUTVOTED = "outvoted", "Others named it differently"
    HELD_BACK = "held-back", "A model with it did worse"


class ReviewItem(models.Model):
    """An example in the review queue. It is not learned from while it is there."""

    example = models.OneToOneField(
        Example, models.CASCADE, primary_key=True, related_name="review_item"
    )
    store = models.ForeignKey(Store, models.CASCADE, related_name="review_items")
    reason = models.CharField(max_length=16, choices=Reason)

    class Meta:
        db_table = "learning_doubt"


class Snapshot(models.Model):
    """The chain's knowledge at one time: a sample of the stores' prototypes, and what sells."""

    examples = models.ManyToManyField(Example, related_name="snapshots")
    sales = models.JSONField(default=dict, help_text="How often each item sold lately, by its id.")
    built_at = models.DateTimeField()
    checked_at = models.DateTimeField(help_text="When a rebuild last gave this same sample.")
