"""An evaluation's results, summed up from its trials. Shares run from 0 to 1."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import mean, pstdev
from typing import Self

from pydantic import BaseModel

from freshlane_vision.evaluation.plan import Plan
from freshlane_vision.evaluation.trials import Tally, Trial
from freshlane_vision.rates import Rate, wilson

_MOST_CONFUSIONS = 20


class Spread(BaseModel):
    """The mean and standard deviation of some shares."""

    mean: float
    deviation: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        return cls(mean=mean(values), deviation=pstdev(values))


class Cell(BaseModel):
    """The accuracy in one store of a model trained in another, or in the same one."""

    trained_in: str
    shown_in: str
    items: int
    """Those that both stores have."""
    top_1: Rate
    top_4: Rate


class Summary(BaseModel):
    """Accuracy over several cells. Top-k averages the cells; the rest pool their photos."""

    top_1: Spread
    top_4: Spread
    sure_and_right: Rate
    in_the_list: Rate
    sure_and_wrong: Rate
    missed: Rate


class Recovery(BaseModel):
    """A new store's accuracy after some number of corrections."""

    store: str
    corrections: int
    top_1: Rate
    top_4: Rate


class FewPhotos(BaseModel):
    """Accuracy with a few photos of each item. Each draw's is the mean over its items."""

    photos_per_item: int
    draws: int
    top_1: Spread
    top_2: Spread


class ItemErrors(BaseModel):
    """How often one item's first choice was wrong."""

    item: str
    wrong: Rate


class Confusion(BaseModel):
    """How often one item was taken for another."""

    item: str
    taken_for: str
    count: int


class RecipeResults(BaseModel):
    """All that was measured for one recipe."""

    recipe: str
    matrix: list[Cell]
    same_store: Summary | None
    cross_store: Summary | None
    new_store: list[Recovery]
    few_photos: list[FewPhotos]
    errors: list[ItemErrors]
    """Worst first. Like `confusions`, from across stores if there are several."""
    confusions: list[Confusion]


class Report(BaseModel):
    """The results of one evaluation."""

    stores: list[str]
    stores_given: int
    """More than there are `stores`, if they were sampled."""
    recipes: list[RecipeResults]

    def with_store_names(self, names: Mapping[str, str]) -> Self:
        """Return a copy with each store's code replaced by its name, and by both for namesakes."""
        labels = {code: names.get(code, code) for code in self.stores}
        uses = Counter(labels.values())
        labels |= {code: f"{name} ({code})" for code, name in labels.items() if uses[name] > 1}
        named = self.model_copy(deep=True)
        named.stores = list(labels.values())
        for results in named.recipes:
            for cell in results.matrix:
                cell.trained_in, cell.shown_in = labels[cell.trained_in], labels[cell.shown_in]
            for point in results.new_store:
                point.store = labels[point.store]
        return named


def report_of(plan: Plan, trials: Sequence[Trial], *, stores_given: int) -> Report:
    """Sum up the plan's trials, recipe by recipe."""
    results = [
        _recipe_results(recipe, [trial for trial in trials if trial.task.recipe == recipe])
        for recipe in plan.recipes
    ]
    return Report(stores=plan.stores, stores_given=stores_given, recipes=results)


def _recipe_results(recipe: str, trials: list[Trial]) -> RecipeResults:
    matrix, new_store, few_photos = (
        [trial for trial in trials if trial.task.protocol == protocol]
        for protocol in ("matrix", "new-store", "few-photos")
    )
    same = [trial for trial in matrix if trial.shown_in == trial.task.store]
    cross = [trial for trial in matrix if trial.shown_in != trial.task.store]
    most_informative = cross or same or new_store or few_photos
    return RecipeResults(
        recipe=recipe,
        matrix=[
            Cell(
                trained_in=one.task.store,
                shown_in=one.shown_in,
                items=len(one.by_item),
                **_top_k_rates(one),
            )
            for one in matrix
        ],
        same_store=_summary(same),
        cross_store=_summary(cross),
        new_store=[
            Recovery(store=one.shown_in, corrections=one.step, **_top_k_rates(one))
            for one in new_store
        ],
        few_photos=[
            _few_photos([trial for trial in few_photos if trial.step == step])
            for step in sorted({trial.step for trial in few_photos})
        ],
        errors=_errors(most_informative),
        confusions=_confusions(most_informative),
    )


def _rate(count: int, tally: Tally) -> Rate:
    return Rate(count / tally.shown, *wilson(count, tally.shown), tally.shown)


def _top_k_rates(trial: Trial) -> dict[str, Rate]:
    tally = trial.tally
    return {"top_1": _rate(tally.top_1, tally), "top_4": _rate(tally.top_4, tally)}


def _summary(trials: list[Trial]) -> Summary | None:
    if not trials:
        return None
    tallies = [trial.tally for trial in trials]
    total = Tally.total(tallies)
    return Summary(
        top_1=Spread.of([one.top_1 / one.shown for one in tallies]),
        top_4=Spread.of([one.top_4 / one.shown for one in tallies]),
        sure_and_right=_rate(total.sure_and_right, total),
        in_the_list=_rate(total.in_the_list, total),
        sure_and_wrong=_rate(total.sure_and_wrong, total),
        missed=_rate(total.missed, total),
    )


def _few_photos(draws: list[Trial]) -> FewPhotos:
    def over_items(hits: Callable[[Tally], int]) -> Spread:
        return Spread.of(
            [mean(hits(item) / item.shown for item in draw.by_item.values()) for draw in draws]
        )

    return FewPhotos(
        photos_per_item=draws[0].step,
        draws=len(draws),
        top_1=over_items(lambda tally: tally.top_1),
        top_2=over_items(lambda tally: tally.top_2),
    )


def _errors(trials: list[Trial]) -> list[ItemErrors]:
    tallies = defaultdict(list)
    for trial in trials:
        for item, tally in trial.by_item.items():
            tallies[item].append(tally)
    totals = {item: Tally.total(parts) for item, parts in tallies.items()}
    errors = [
        ItemErrors(item=item, wrong=_rate(t.shown - t.top_1, t)) for item, t in totals.items()
    ]
    return sorted(errors, key=lambda one: (-one.wrong.value, one.item))


def _confusions(trials: list[Trial]) -> list[Confusion]:
    counts: Counter[tuple[str, str]] = Counter()
    for trial in trials:
        counts.update({(item, said): count for item, said, count in trial.confusions})
    return [
        Confusion(item=item, taken_for=said, count=count)
        for (item, said), count in counts.most_common(_MOST_CONFUSIONS)
    ]
