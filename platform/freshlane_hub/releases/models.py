"""Trained models and their parts, each store's releases, and rollouts of a recipe."""

from django.db import models

from freshlane_hub.chain.models import Store
from freshlane_vision.learning.policy import Action
from freshlane_vision.models.manifest import SignedManifest


class SigningKey(models.Model):
    """The public half of the key that lanes pin. The private half is in the data folder."""

    public_key = models.CharField(max_length=64)


class StoredPart(models.Model):
    """One content-addressed file of a model. Any number of models may share it."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField()
    file = models.FileField(max_length=200)
    used_at = models.DateTimeField(help_text="When training last asked for it.")


class TrainedModel(models.Model):
    """A model that was trained for a store, whether it was released or held back."""

    id = models.CharField(max_length=16, primary_key=True)
    store = models.ForeignKey(Store, models.PROTECT, related_name="trained_models")
    store_revision = models.PositiveBigIntegerField()
    snapshot = models.ForeignKey("learning.Snapshot", models.PROTECT, null=True, related_name="+")
    format = models.PositiveSmallIntegerField()
    recipe = models.CharField(max_length=40)
    descriptor = models.CharField(max_length=100)
    vector_length = models.PositiveIntegerField()
    sure_above = models.FloatField()
    item_count = models.PositiveIntegerField()
    prototype_count = models.PositiveIntegerField()
    trained_at = models.DateTimeField()
    fingerprint = models.CharField(max_length=64, help_text="A hash of what it was trained on.")
    changes = models.TextField(blank=True, help_text="From the model before it, in words.")
    verdict = models.TextField(blank=True, help_text="The gate's, in words.")
    action = models.CharField(
        max_length=16,
        choices={one.value: one.value for one in Action},
        default=Action.RELEASE.value,
        help_text="What the release policy decided.",
    )
    has_parts = models.BooleanField(
        default=False,
        help_text="False if it was held back, or is too old to go back to.",
    )
    manifest = models.TextField()
    key_id = models.CharField(max_length=16)
    signature = models.CharField(max_length=128)
    parts = models.ManyToManyField(StoredPart, related_name="trained_models")

    class Meta:
        indexes = [models.Index(fields=["store", "-trained_at"], name="models_of_store")]

    @property
    def is_held_back(self) -> bool:
        return self.action != Action.RELEASE

    @property
    def signed(self) -> SignedManifest:
        return SignedManifest(manifest=self.manifest, key_id=self.key_id, signature=self.signature)


class TrainingPhotos(models.Model):
    """The examples that a model was trained on, as ids by item. It is pruned with the parts."""

    model = models.OneToOneField(TrainedModel, models.CASCADE, primary_key=True, related_name="+")
    own = models.JSONField(default=dict)
    chain = models.JSONField(default=dict)


class Release(models.Model):
    """An entry in a store's history. Its lanes run the model of the highest number."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="releases")
    number = models.PositiveIntegerField()
    model = models.ForeignKey(TrainedModel, models.PROTECT, related_name="releases")
    released_at = models.DateTimeField(auto_now_add=True)
    rolled_back_by = models.CharField(max_length=254, blank=True)
    note = models.TextField(blank=True, help_text="Who lifted a pin on it, and with what result.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "number"], name="one_release_per_number")
        ]


class Stage(models.TextChoices):
    """The state of a rollout."""

    TRIAL = "trial", "On trial in a few stores"
    DONE = "done", "Done"
    HALTED = "halted", "Halted"


class Rollout(models.Model):
    """A change of recipe, which goes to a few stores first."""

    recipe = models.CharField(max_length=300)
    stores = models.ManyToManyField(Store, related_name="rollouts")
    former_recipes = models.JSONField(help_text="Of the stores on trial, by code.")
    stage = models.CharField(max_length=8, choices=Stage, default=Stage.TRIAL)
    reason = models.TextField(blank=True, help_text="What it waits for, or why it was halted.")
    started_at = models.DateTimeField(auto_now_add=True)
