"""A change of recipe or encoder goes to a few stores first, and halts if they get worse."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet, Sum

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.events.models import Event
from freshlane_hub.figures.counting import counts_of
from freshlane_hub.figures.rates import Sums, has_fallen
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.releases.models import Rollout, Stage
from freshlane_vision.recipes import get_recipe

STORES_ON_TRIAL = 3
CHECKS_TO_PASS = 200
LONGEST_TRIAL = timedelta(days=3)

_STAGGER = timedelta(seconds=30)
_MOST_EVENTS = 5000


@transaction.atomic
def start_rollout(*, recipe: str, stores: Sequence[Store], now: datetime, by: Actor) -> Rollout:
    """The busiest go first, since they show a loss soonest."""
    get_recipe(recipe)
    changing = Store.objects.filter(pk__in=[one.pk for one in stores]).exclude(recipe=recipe)
    if not changing:
        raise RefusedError("These stores already run that recipe.")
    if Rollout.objects.filter(stage=Stage.TRIAL, stores__in=changing).exists():
        raise RefusedError("Another change of recipe is under way in some of these stores.")
    trade = Sum("days__weighings", filter=Q(days__day__gt=(now - LONGEST_TRIAL).date()), default=0)
    able = changing.filter(pinned_at=None, closed_at=None).annotate(trade=trade)
    first = list(
        able.order_by("-trade", "code")[: min(max(len(changing) // 3, 1), STORES_ON_TRIAL)]
    )
    if not first:
        raise RefusedError("All of these stores are pinned or closed, so none can try it.")
    rollout = Rollout.objects.create(
        recipe=recipe, former_recipes={one.code: one.recipe for one in first}
    )
    rollout.stores.set(changing)
    _switch((store, recipe) for store in first)
    audit(
        f"Began a change of recipe to {recipe}.",
        by=by,
        stores=rollout.stores.all(),
        new={"recipe": recipe},
    )
    return rollout


def advance_rollouts(*, now: datetime) -> None:
    for rollout in Rollout.objects.filter(stage=Stage.TRIAL):
        on_trial = rollout.stores.filter(code__in=rollout.former_recipes)
        before, after = Sums(), Sums()
        waiting = False
        for store in on_trial:
            since = store.trained_models.filter(
                trained_at__gte=rollout.started_at, is_held_back=False
            )
            new_models = since.filter(descriptor=get_recipe(rollout.recipe).descriptor).values("pk")
            waiting |= not new_models.exists() and store.release_id is not None
            before = Sums.total([before, _sums_of(store.events.exclude(model__in=new_models))])
            after = Sums.total([after, _sums_of(store.events.filter(model__in=new_models))])
        right, was_right = after.first_choice, before.first_choice
        is_over = now - rollout.started_at > LONGEST_TRIAL
        if right and was_right and has_fallen(right, was_right):
            halt_rollout(
                rollout, f"First choice fell from {was_right.value:.0%} to {right.value:.0%}."
            )
        elif waiting and is_over:
            halt_rollout(rollout, "A store on trial got no model of the new recipe.")
        elif not waiting and (is_over or (right and right.count >= CHECKS_TO_PASS)):
            with transaction.atomic():
                if _end(rollout, stage=Stage.DONE):
                    rest = rollout.stores.exclude(pk__in=on_trial)
                    _switch(
                        ((store, rollout.recipe) for store in rest), stagger=_STAGGER, ungated=True
                    )


@transaction.atomic
def halt_rollout(rollout: Rollout, reason: str) -> bool:
    """The stores on trial go back to their recipes."""
    if not _end(rollout, stage=Stage.HALTED, reason=reason):
        return False
    on_trial = rollout.stores.filter(code__in=rollout.former_recipes)
    _switch(((store, rollout.former_recipes[store.code]) for store in on_trial), ungated=True)
    return True


@transaction.atomic
def stop_rollout(rollout: Rollout, *, by: Actor) -> None:
    if not halt_rollout(rollout, f"Halted by {by.name}."):
        raise RefusedError("This change of recipe has already ended.")
    audit(f"Halted the change of recipe to {rollout.recipe}.", by=by, stores=rollout.stores.all())


def halt_trial_in(store: Store, reason: str) -> bool:
    trials = [
        one for one in store.rollouts.filter(stage=Stage.TRIAL) if store.code in one.former_recipes
    ]
    return any(halt_rollout(rollout, f"In {store.name}: {reason}") for rollout in trials)


def _end(rollout: Rollout, **fields: str) -> bool:
    return Rollout.objects.filter(pk=rollout.pk, stage=Stage.TRIAL).update(**fields) > 0


def _switch(
    recipes: Iterable[tuple[Store, str]], *, stagger: timedelta = timedelta(), ungated: bool = False
) -> None:
    """The retrain that follows describes the kept crops again, while lanes go on as they were."""
    for place, (store, recipe) in enumerate(sorted(recipes, key=lambda pair: pair[0].pk)):
        Store.objects.filter(pk=store.pk).update(recipe=recipe)
        request_retrain(store.pk, wait=place * stagger, ungated=ungated)


def _sums_of(events: QuerySet[Event]) -> Sums:
    latest = events.order_by("-pk")[:_MOST_EVENTS]
    return Sums.total(Sums(**counts_of(event)) for event in latest)  # type: ignore[arg-type]
