from django.db import transaction

from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.learning.curriculum import Curriculum
from freshlane_hub.learning.models import Prototype
from freshlane_hub.releases.models import Release
from freshlane_hub.releases.parts import store_part
from freshlane_hub.releases.signing import signing_key
from freshlane_vision.models.manifest import SignedManifest
from freshlane_vision.models.parts import Model


def publish(*, lease: Lease, model: Model, curriculum: Curriculum) -> Release | None:
    """Release the model, unless the job has passed to another worker or a newer one is out."""
    manifest = model.manifest
    signed = SignedManifest.sign(manifest, signing_key())
    parts = [store_part(model.fetch(reference)) for reference in manifest.parts.values()]

    with transaction.atomic():
        store = lock_store(lease.job.store_id)
        if not lease.renew() or store.trained_revision >= curriculum.revision:
            return None
        trained = store.trained_models.create(
            id=signed.model_id,
            store_revision=curriculum.revision,
            snapshot=curriculum.snapshot,
            item_count=len(manifest.items),
            prototype_count=len(curriculum.prototypes),
            **manifest.model_dump(
                include={
                    "format",
                    "recipe",
                    "descriptor",
                    "vector_length",
                    "sure_above",
                    "trained_at",
                }
            ),
            **signed.model_dump(),
        )
        trained.parts.set(parts)
        store.prototypes.all().delete()
        Prototype.objects.bulk_create(curriculum.prototypes)
        number = store.release.number + 1 if store.release else 1
        store.release = store.releases.create(number=number, model=trained)
        store.trained_revision = curriculum.revision
        store.save(update_fields=["release", "trained_revision"])
        return store.release
