"""What becomes of a retrain: a release, a model held back, or nothing new."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.template.defaultfilters import pluralize

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.models import Reason
from freshlane_hub.releases.history import add_release
from freshlane_hub.releases.inputs import StoreInputs
from freshlane_hub.releases.models import Release, TrainedModel
from freshlane_hub.releases.parts import store_parts
from freshlane_hub.releases.signing import signing_key
from freshlane_hub.releases.training_results import (
    changed_prototypes,
    save_prototypes,
    save_review_items,
)
from freshlane_hub.use_cases.rollouts import halt_trial_in
from freshlane_vision.learning.retraining import Decision
from freshlane_vision.models.manifest import Manifest, SignedManifest
from freshlane_vision.models.parts import Model

_MOST_NAMED = 3


class Publisher:
    """Each outcome is dropped if the job has passed to another worker, or a newer one is out."""

    def __init__(
        self, lease: Lease, inputs: StoreInputs, decision: Decision, current: Manifest | None
    ) -> None:
        self._lease, self._inputs, self._decision, self._current = lease, inputs, decision, current
        self._rows, self._new, self._gone = changed_prototypes(inputs, decision)

    def release(self, model: Model) -> Release | None:
        signed = SignedManifest.sign(model.manifest, signing_key())
        parts = store_parts(model)
        with self._concluding() as store:
            if store is None or store.pinned_at:
                return None
            verdict = self._decision.verdict
            trained = self._record(model.manifest, signed, verdict=verdict, **signed.model_dump())
            trained.parts.set(parts)
            save_prototypes(self._rows, self._gone)
            return add_release(store, trained)

    def keep_current(self) -> None:
        with self._concluding() as store:
            if store and not store.pinned_at:
                save_prototypes(self._rows, self._gone)

    def hold_back(self, model: Model) -> None:
        """Set aside what may be to blame, and retrain without it, so that learning goes on."""
        snapshot, decision = self._inputs.snapshot, self._decision
        reason = decision.verdict
        with self._concluding() as store:
            if store is None:
                return
            if halt_trial_in(store, reason):
                remedy = "The change of recipe was halted."
            elif snapshot and decision.action == "drop-chain":
                remedy = "The store retrains without the chain's newest photos."
                Store.objects.filter(pk=store.pk).update(refused_snapshot=snapshot.pk)
                request_retrain(store.pk)
            else:
                remedy = f"Its {len(decision.suspects)} new photos went to review."
                held_back = dict.fromkeys(decision.suspects, Reason.HELD_BACK)
                save_review_items(store.pk, {**decision.split.to_review, **held_back})
                request_retrain(store.pk, ungated=not decision.gates_next_try)
            signed = SignedManifest.sign(model.manifest, signing_key())
            self._record(model.manifest, signed, verdict=f"{reason} {remedy}", is_held_back=True)

    @contextmanager
    def _concluding(self) -> Iterator[Store | None]:
        revision = self._inputs.store.revision
        with transaction.atomic():
            store = lock_store(self._inputs.store.pk)
            is_outdated = (
                store.trained_revision >= revision or store.recipe != self._inputs.store.recipe
            )
            if not self._lease.renew() or is_outdated:
                yield None
                return
            Store.objects.filter(pk=store.pk).update(trained_revision=revision)
            save_review_items(store.pk, self._decision.split.to_review)
            yield store

    def _record(
        self, described: Manifest, signed: SignedManifest, **fields: object
    ) -> TrainedModel:
        inputs = self._inputs
        copied = {"format", "recipe", "descriptor", "vector_length", "sure_above", "trained_at"}
        return inputs.store.trained_models.create(
            id=signed.model_id,
            store_revision=inputs.store.revision,
            snapshot=inputs.snapshot,
            item_count=len(described.items),
            prototype_count=len(self._decision.split.prototypes),
            fingerprint=self._decision.fingerprint,
            changes=" ".join(self._changes(described)) or "Small changes.",
            **described.model_dump(include=copied),
            **fields,
        )

    def _changes(self, manifest: Manifest) -> Iterator[str]:
        current, inputs = self._current, self._inputs
        if current is None or inputs.store.release is None:
            yield f"The first model, of {len(manifest.items)} items."
            return
        before, now = ({item.id: str(item) for item in one.items} for one in (current, manifest))
        for verb, ours, theirs in (("Added", now, before), ("Removed", before, now)):
            if names := [name for key, name in ours.items() if key not in theirs]:
                more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
                yield f"{verb} {', '.join(names[:_MOST_NAMED])}{more}."
        dropped = inputs.store.release.model.prototype_count + len(self._new)
        dropped -= len(self._decision.split.prototypes)
        for verb, count in (("Learned", len(self._new)), ("Dropped", dropped)):
            if count > 0:
                yield f"{verb} {count} photo{pluralize(count)}."
        if inputs.snapshot != inputs.store.release.model.snapshot:
            yield "Took up what other stores have learned."
        if manifest.descriptor != current.descriptor:
            yield f"Describes photos anew, by {manifest.recipe}."
        elif manifest.sure_above != current.sure_above:
            is_tighter = manifest.sure_above > current.sure_above
            yield f"Asks the cashier {'more' if is_tighter else 'less'} often."
