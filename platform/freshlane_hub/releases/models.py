from django.db import models

from freshlane_hub.chain.models import Store
from freshlane_vision.models.manifest import SignedManifest


class SigningKey(models.Model):
    """The public half of the key that lanes pin. The private half is in the data folder."""

    public_key = models.CharField(max_length=64)


class StoredPart(models.Model):
    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField()
    file = models.FileField(max_length=200)
    used_at = models.DateTimeField(help_text="When training last asked for it.")


class TrainedModel(models.Model):
    """Immutable, but for giving up its manifest and parts once it is too old to go back to."""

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
    manifest = models.TextField()
    key_id = models.CharField(max_length=16)
    signature = models.CharField(max_length=128)
    parts = models.ManyToManyField(StoredPart, related_name="trained_models")

    @property
    def signed(self) -> SignedManifest:
        return SignedManifest(manifest=self.manifest, key_id=self.key_id, signature=self.signature)


class Release(models.Model):
    store = models.ForeignKey(Store, models.PROTECT, related_name="releases")
    number = models.PositiveIntegerField()
    model = models.ForeignKey(TrainedModel, models.PROTECT, related_name="releases")
    released_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "number"], name="one_release_per_number")
        ]
