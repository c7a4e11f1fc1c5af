"""Starting and cancelling evaluations. The workers run them."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from freshlane_hub.audit.log import SCHEDULE, Actor, audit
from freshlane_hub.chain.models import Region, Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.evaluations.models import Evaluation
from freshlane_hub.jobs.requests import request_evaluation
from freshlane_hub.learning.models import IN_PLAY, Example, Trust
from freshlane_vision.evaluation.plan import PROTOCOLS, Plan, Protocol, sample_of
from freshlane_vision.recipes import get_recipe

_PHOTOS_PER_STORE = 1500
_WEEK = timedelta(days=7)


@transaction.atomic
def start_evaluation(
    *,
    stores: QuerySet[Store],
    by: Actor,
    recipes: Sequence[str] = (),
    protocols: Sequence[Protocol] = (),
) -> Evaluation:
    """Queue an evaluation of a sample of the stores, by default of the recipe that most run."""
    for recipe in recipes:
        get_recipe(recipe)
    eligible = list(_with_photos(stores))
    if not eligible:
        raise RefusedError("None of these stores has labelled photos to evaluate yet.")
    seed = Evaluation.objects.count()
    sampled = sample_of(eligible, seed=seed)
    plan = Plan(
        stores=[store.code for store in sampled],
        recipes=list(dict.fromkeys(recipes))
        or [Counter(one.recipe for one in eligible).most_common(1)[0][0]],
        protocols=list(dict.fromkeys(protocols)) or PROTOCOLS,
        seed=seed,
    )
    evaluation = Evaluation.objects.create(
        by=by.name,
        stores_given=len(eligible),
        plan=plan.model_dump(mode="json"),
        examples={store.code: _newest_of_each_item(store) for store in sampled},
        task_count=len(plan.tasks),
    )
    evaluation.stores.set(sampled)
    request_evaluation(evaluation.pk)
    audit(f"Started evaluation {evaluation.pk}.", by=by, new=evaluation.plan)
    return evaluation


@transaction.atomic
def cancel_evaluation(evaluation: Evaluation, *, by: Actor) -> None:
    """Cancel an evaluation. Its worker stops after the task in hand."""
    if not Evaluation.objects.filter(pk=evaluation.pk, state="running").update(state="cancelled"):
        raise RefusedError("This evaluation has already ended.")
    evaluation.results.all().delete()
    audit(
        f"Cancelled evaluation {evaluation.pk}.",
        by=by,
        old={"state": "running"},
        new={"state": "cancelled"},
    )


def start_weekly_evaluations(*, now: datetime) -> None:
    """Start an evaluation of each region that has had none for a week."""
    recent = Evaluation.objects.filter(by=SCHEDULE.name, started_at__gt=now - _WEEK)
    for region in Region.objects.exclude(
        pk__in=recent.filter(stores__isnull=False).values("stores__region")
    ):
        stores = region.stores.filter(closed_at=None)
        if _with_photos(stores).count() > 1:
            start_evaluation(stores=stores, by=SCHEDULE, protocols=["matrix", "new-store"])


def _usable() -> QuerySet[Example]:
    """Return staff's examples that have their photos, and do not wait for review."""
    return Example.objects.filter(IN_PLAY, ~Q(crop=""), ~Q(trust=Trust.SHOPPER), review_item=None)


def _with_photos(stores: QuerySet[Store]) -> QuerySet[Store]:
    return stores.filter(Exists(_usable().filter(store=OuterRef("pk"))))


def _newest_of_each_item(store: Store) -> list[int]:
    """Return the ids of a store's examples to evaluate, taking each item's newest in rotation."""
    rank = Window(RowNumber(), partition_by=F("item"), order_by="-pk")
    ranked = _usable().filter(store=store).annotate(rank=rank).order_by("rank", "-pk")
    return list(ranked.values_list("pk", flat=True)[:_PHOTOS_PER_STORE])
