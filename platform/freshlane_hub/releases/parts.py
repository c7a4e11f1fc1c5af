"""Parts in the hub's file storage. Stores that share an encoder share its file."""

from datetime import datetime, timedelta

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from freshlane_hub.releases.models import Release, StoredPart, TrainedModel
from freshlane_vision.models.manifest import PartReference
from freshlane_vision.models.parts import Part

RELEASES_KEPT_WHOLE = 10
# A part is stored before the model that needs it is published.
_GRACE = timedelta(hours=1)


def store_part(part: Part) -> StoredPart:
    """The row is written last, so it never points at half a file."""
    sha256, size = part.reference.sha256, part.reference.size
    now = timezone.now()
    if StoredPart.objects.filter(pk=sha256).update(used_at=now):
        return StoredPart.objects.get(pk=sha256)
    with part.open() as content:
        name = default_storage.save(f"parts/{sha256[:2]}/{sha256}", File(content))
    fields = {"size": size, "file": name, "used_at": now}
    stored, is_ours = StoredPart.objects.get_or_create(pk=sha256, defaults=fields)
    if not is_ours:
        default_storage.delete(name)
    return stored


def fetch_part(reference: PartReference) -> Part:
    with StoredPart.objects.get(pk=reference.sha256).file.open("rb") as file:
        return Part(file.read())


def prune_parts(*, now: datetime) -> None:
    recent = Release.objects.filter(number__gt=F("store__release__number") - RELEASES_KEPT_WHOLE)
    holds = TrainedModel.parts.through.objects
    old = TrainedModel.objects.filter(trained_at__lt=now - _GRACE).exclude(
        pk__in=recent.values("model")
    )
    old.exclude(manifest="").update(manifest="")
    holds.filter(trainedmodel__manifest="").delete()

    unused = StoredPart.objects.filter(used_at__lt=now - _GRACE).exclude(
        pk__in=holds.values("storedpart")
    )
    for sha256 in list(unused.values_list("pk", flat=True)):
        # Looked up again under a lock, since a training may have asked for it meanwhile.
        with transaction.atomic():
            part = unused.select_for_update().filter(pk=sha256).first()
            if part:
                part.delete()
        if part:
            part.file.delete(save=False)
