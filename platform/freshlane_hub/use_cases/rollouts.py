"""A change of recipe or encoder goes to a few stores first, and spreads once they have proved it.

Stores are always locked before their rollout, and all at once.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet, Sum

from freshlane_hub.audit.log import SCHEDULE, Actor, audit
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_stores
from freshlane_hub.errors import RefusedError
from freshlane_hub.events.models import Event
from freshlane_hub.figures.counting import counts_of
from freshlane_hub.figures.rates import Sums, has_fallen
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.releases.models import Rollout, Stage
from freshlane_vision.learning.policy import Action, Change
from freshlane_vision.recipes import get_recipe

STORES_ON_TRIAL = 3
CHECKS_TO_PASS = 200
LONGEST_WAIT_FOR_A_MODEL = timedelta(days=3)

_RECENT_TRADE = timedelta(days=3)
_STAGGER = timedelta(seconds=30)
_MOST_EVENTS = 5000


@transaction.atomic
def start_rollout(*, recipe: str, stores: Sequence[Store], now: datetime, by: Actor) -> Rollout:
    """Put a recipe on trial in the busiest of the stores, which show a loss soonest."""
    get_recipe(recipe)
    changing = [one for one in lock_stores(one.pk for one in stores) if one.recipe != recipe]
    if not changing:
        raise RefusedError("These stores already run that recipe.")
    if Rollout.objects.filter(stage=Stage.TRIAL, stores__in=changing).exists():
        raise RefusedError("Another change of recipe is under way in some of these stores.")
    trade = Sum("days__weighings", filter=Q(days__day__gt=(now - _RECENT_TRADE).date()), default=0)
    able = Store.objects.filter(pk__in=[one.pk for one in changing], pinned_at=None, closed_at=None)
    count = min(max(len(changing) // 3, 1), STORES_ON_TRIAL)
    first = list(able.annotate(trade=trade).order_by("-trade", "code")[:count])
    if not first:
        raise RefusedError("All of these stores are pinned or closed, so none can try it.")
    rollout = Rollout.objects.create(
        recipe=recipe,
        former_recipes={one.code: one.recipe for one in first},
        reason=_waiting_for_evidence(0),
    )
    rollout.stores.set(changing)
    for store in first:
        _switch_recipe(store, recipe)
    audit(
        f"Began a change of recipe to {recipe}. {rollout.reason}",
        by=by,
        stores=changing,
        old={"recipes": sorted({one.recipe for one in changing})},
        new={"recipe": recipe},
    )
    return rollout


def stop_rollout(rollout: Rollout, *, by: Actor) -> None:
    if not _halt(rollout, f"Halted by {by.name}.", by=by):
        raise RefusedError("This change of recipe has already ended.")


def advance_rollouts(*, now: datetime) -> None:
    """Halt each trial that does worse, spread each that has passed, and say why others wait."""
    halt_failed_trials(Rollout.objects.all())
    for rollout in Rollout.objects.filter(stage=Stage.TRIAL):
        before, after, lacks_a_model = _results_of(rollout)
        right, was_right = after.first_choice, before.first_choice
        checks = right.count if right else 0
        if right and was_right and has_fallen(right, was_right):
            _halt(rollout, f"First choice fell from {was_right.value:.0%} to {right.value:.0%}.")
        elif lacks_a_model and now - rollout.started_at > LONGEST_WAIT_FOR_A_MODEL:
            _halt(rollout, "A store on trial got no model of the new recipe.")
        elif lacks_a_model:
            _on_trial(rollout).update(reason="Waiting for each store on trial to get its model.")
        elif checks < CHECKS_TO_PASS:
            _on_trial(rollout).update(reason=_waiting_for_evidence(checks))
        else:
            _spread(rollout)


def halt_failed_trials(rollouts: QuerySet[Rollout]) -> None:
    """Halt those whose recipe the gate has refused in a store. The caller holds no store's lock."""
    for rollout in rollouts.filter(stage=Stage.TRIAL):
        for store in _trial_stores(rollout).exclude(recipe=rollout.recipe):
            refusal = store.trained_models.filter(action=Action.RESTORE_RECIPE).latest("trained_at")
            _halt(rollout, f"In {store.name}: {refusal.verdict}")


def restore_recipe(store: Store, recipe: str) -> None:
    """Put a store back on the recipe that it had. The caller holds its lock."""
    Store.objects.filter(pk=store.pk).update(recipe=recipe)
    store.pending_changes.filter(kind=Change.RECIPE).delete()
    request_retrain(store.pk, Change.RECIPE_RESTORED)


def _switch_recipe(store: Store, recipe: str, *, wait: timedelta = timedelta()) -> None:
    """Give a store a new recipe. Its lanes keep their model until the next is released."""
    Store.objects.filter(pk=store.pk).update(recipe=recipe)
    request_retrain(store.pk, Change.RECIPE, wait=wait, former_recipe=store.recipe)


@transaction.atomic
def _halt(rollout: Rollout, reason: str, *, by: Actor = SCHEDULE) -> bool:
    """End a trial, and restore its stores' recipes. Returns False if it had already ended."""
    stores = lock_stores(_trial_stores(rollout).values_list("pk", flat=True))
    if not _on_trial(rollout).update(stage=Stage.HALTED, reason=reason):
        return False
    for store in stores:
        if store.recipe == rollout.recipe:
            restore_recipe(store, rollout.former_recipes[store.code])
    _audit_end(rollout, Stage.HALTED, f"Halted the change of recipe to {rollout.recipe}.", by=by)
    return True


@transaction.atomic
def _spread(rollout: Rollout) -> None:
    """Give the recipe to the other stores, in turn. Each one's gate may still refuse it."""
    stores = lock_stores(rollout.stores.values_list("pk", flat=True))
    if _on_trial(rollout).update(stage=Stage.DONE, reason=""):
        for place, store in enumerate(s for s in stores if s.code not in rollout.former_recipes):
            _switch_recipe(store, rollout.recipe, wait=place * _STAGGER)
        _audit_end(
            rollout, Stage.DONE, f"The recipe {rollout.recipe} passed its trial.", by=SCHEDULE
        )


def _audit_end(rollout: Rollout, stage: Stage, text: str, *, by: Actor) -> None:
    audit(
        text, by=by, stores=rollout.stores.all(), old={"stage": Stage.TRIAL}, new={"stage": stage}
    )


def _results_of(rollout: Rollout) -> tuple[Sums, Sums, bool]:
    """Return the trial stores' sums before and on the new recipe, and whether one lacks it."""
    descriptor = get_recipe(rollout.recipe).descriptor
    before, after, lacks_a_model = [], [], False
    for store in _trial_stores(rollout):
        new_models = store.trained_models.filter(
            trained_at__gte=rollout.started_at, action=Action.RELEASE, descriptor=descriptor
        ).values("pk")
        lacks_a_model |= store.release_id is not None and not new_models.exists()
        before.append(_sums_of(store.events.exclude(model__in=new_models)))
        after.append(_sums_of(store.events.filter(model__in=new_models)))
    return Sums.total(before), Sums.total(after), lacks_a_model


def _sums_of(events: QuerySet[Event]) -> Sums:
    """Sum the newest events, going back far enough to take in the checks that a trial needs."""
    newest = events.order_by("-pk").values_list("pk", flat=True)
    checks = list(newest.filter(check_probability__isnull=False)[: 2 * CHECKS_TO_PASS])
    since = min([*newest[:_MOST_EVENTS], *checks], default=0)
    counted = events.filter(pk__gte=since).iterator()
    return Sums.total(Sums(**counts_of(event)) for event in counted)  # type: ignore[arg-type]


def _waiting_for_evidence(checks: int) -> str:
    return (
        f"It waits for evidence: the stores on trial have {checks} of the {CHECKS_TO_PASS} "
        "checked weighings that it needs."
    )


def _trial_stores(rollout: Rollout) -> QuerySet[Store]:
    return rollout.stores.filter(code__in=rollout.former_recipes)


def _on_trial(rollout: Rollout) -> QuerySet[Rollout]:
    """Return the rollout's row if it is still on trial, for a conditional update."""
    return Rollout.objects.filter(pk=rollout.pk, stage=Stage.TRIAL)
