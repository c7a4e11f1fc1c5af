"""Stores, opens and prunes models' parts. Models with an identical part share its file."""

from datetime import datetime, timedelta

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, Max, OuterRef
from django.db.models.functions import TruncDate
from django.utils import timezone

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.releases.models import StoredPart, TrainedModel, TrainingPhotos
from freshlane_hub.releases.signing import public_key
from freshlane_vision.models.manifest import PartReference
from freshlane_vision.models.parts import Model, Part

RELEASES_KEPT_WHOLE = 10
DAYS_KEPT = timedelta(days=14)
"""How long each day's last release also keeps its parts. A busy store releases ten in an hour."""
# A part is stored before the model that needs it is published.
_GRACE = timedelta(hours=1)


def store_parts(model: Model) -> list[StoredPart]:
    """Save the parts of a model that the hub lacks, and return the rows of all its parts.

    Each file is written before its row, so that no row points at a partial file.
    """
    now = timezone.now()
    references = {part.sha256: part for part in model.manifest.parts.values()}
    present = StoredPart.objects.filter(pk__in=references)
    present.update(used_at=now)
    for sha256 in references.keys() - set(present.values_list("pk", flat=True)):
        with model.fetch(references[sha256]).open() as content:
            name = default_storage.save(f"parts/{sha256[:2]}/{sha256}", File(content))
        fields = {"size": references[sha256].size, "file": name, "used_at": now}
        if not StoredPart.objects.get_or_create(pk=sha256, defaults=fields)[1]:
            default_storage.delete(name)
    return list(present)


def open_model(trained: TrainedModel) -> Model:
    """Verify a stored model's signature, and return it. Its parts are read on demand."""
    stored = {part.sha256: part for part in trained.parts.all()}

    def fetch(reference: PartReference) -> Part:
        with stored[reference.sha256].file.open("rb") as file:
            return Part(file.read())

    return Model(trained.signed.verify(public_key()), fetch)


def prune_parts(*, now: datetime) -> None:
    """Retire models that are too old to roll back to, and delete the parts that no model uses."""
    for store_id in Store.objects.values_list("pk", flat=True):
        # Under the lock, so that a rollback cannot choose a model that is being retired.
        with transaction.atomic():
            _retire_models(lock_store(store_id), now=now)
    is_held = Exists(TrainedModel.parts.through.objects.filter(storedpart=OuterRef("pk")))
    unused = StoredPart.objects.filter(~is_held, used_at__lt=now - _GRACE)
    for sha256 in list(unused.values_list("pk", flat=True)):
        # Looked up again under a lock, since a training may have asked for it meanwhile.
        with transaction.atomic():
            part = unused.select_for_update().filter(pk=sha256).first()
            if part:
                part.delete()
        if part:
            part.file.delete(save=False)


def _retire_models(store: Store, *, now: datetime) -> None:
    """Drop the manifests, part links and photo lists of models too old to roll back to."""
    whole = store.trained_models.filter(trained_at__lt=now - _GRACE).filter(has_parts=True)
    latest = store.releases.order_by("-number").values_list("model", flat=True)[
        :RELEASES_KEPT_WHOLE
    ]
    by_day = store.releases.filter(released_at__gt=now - DAYS_KEPT).values(
        day=TruncDate("released_at")
    )
    daily = store.releases.filter(number__in=by_day.annotate(last=Max("number")).values("last"))
    old = list(
        whole.exclude(pk__in=[*latest, *daily.values_list("model", flat=True)]).values_list(
            "pk", flat=True
        )
    )
    TrainedModel.objects.filter(pk__in=old).update(has_parts=False, manifest="")
    TrainingPhotos.objects.filter(model__in=old).delete()
    TrainedModel.parts.through.objects.filter(trainedmodel__in=old).delete()
