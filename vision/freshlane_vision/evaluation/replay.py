"""A simulated store with one lane, on vectors: the learning loop with no database or network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from freshlane_vision.answers import Answer
from freshlane_vision.arrays import Floats
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.evaluation.people import Habits, People, Pick, spot_check_rng
from freshlane_vision.items import Item
from freshlane_vision.learning.corrections import Correction
from freshlane_vision.learning.gate import Examples
from freshlane_vision.learning.labels import Label
from freshlane_vision.learning.policy import Action
from freshlane_vision.learning.prototypes import DEFAULT_HALF_LIFE_DAYS
from freshlane_vision.learning.retraining import (
    CurrentRelease,
    Decision,
    TrainingInputs,
    retrain_and_decide,
)
from freshlane_vision.learning.sales import MAX_SALES, RecentSale
from freshlane_vision.learning.split import ChainExample
from freshlane_vision.learning.spot_checks import FIRST_SPOT_CHECK_SHARE, spot_check_probability
from freshlane_vision.learning.thresholds import SURE_AND_WRONG_BUDGET
from freshlane_vision.recognizer import Classifier

SECONDS_PER_WEIGHING = 660


@dataclass(frozen=True)
class Truth:
    """How a simulated weighing really went."""

    is_right: bool
    is_sure: bool
    is_rung_up: bool


class ReplayedStore:
    """A simulated store with default settings, which retrains when it is told to."""

    def __init__(
        self,
        recipe: str,
        items: Sequence[Item],
        chain: Examples,
        *,
        habits: Habits | None = None,
        seed: int = 0,
        half_life_days: float = DEFAULT_HALF_LIFE_DAYS,
    ) -> None:
        self.corrections = self.held_back = 0
        self._people = People(items, habits or Habits(), seed=seed)
        self._rng = spot_check_rng(seed)
        self._log: list[Label] = []
        self._sales: list[RecentSale] = []
        self._chain = chain
        self._inputs = TrainingInputs(
            recipe=recipe,
            items=items,
            log=[],
            # Negative ids keep the chain's examples apart from the log's.
            chain=[ChainExample(~number, *example) for number, example in enumerate(chain)],
            sales=[],
            chain_sales={},
            now=0,
            half_life=half_life_days * 24 * 3600,
            sure_and_wrong_budget=SURE_AND_WRONG_BUDGET,
            first_spot_check_share=FIRST_SPOT_CHECK_SHARE,
        )
        self._follow(retrain_and_decide(self._inputs, None))

    def weigh(self, item: Item, vector: Floats) -> Truth:
        """Answer, let people sell, and record it as a lane and the hub would."""
        answer = self.lane.answer(vector)
        offered, is_sure = [one.item for one in answer.candidates], answer.decision == "sure"
        odds = spot_check_probability(answer, self.lane.manifest.spot_check_share)
        is_asked = self._rng.random() < odds or not is_sure
        pick = self._people.pick(item, offered, is_asked=is_asked)
        sale = self._sale_of(pick, answer, vector, odds if is_asked else None)
        self._sales.append(sale)
        if sale.check_reason:
            self._learn(pick, sale, vector, was_sure=is_sure)
        return Truth(offered[0].id == item.id, is_sure, is_rung_up=not is_asked)

    def retrain(self) -> None:
        """Retrain if the log has grown, and again after each model that is held back."""
        if len(self._log) == len(self._inputs.log):
            return None
        while True:
            self._inputs = replace(
                self._inputs,
                log=list(self._log),
                sales=self._sales[-MAX_SALES:],
                now=self._now,
                last_correction=self.corrections,
            )
            decision = retrain_and_decide(self._inputs, self._current)
            if decision.action not in (Action.DROP_CHAIN, Action.REVIEW):
                return self._follow(decision)
            self.held_back += 1
            if decision.action == Action.DROP_CHAIN:
                vetted = [one for one in self._inputs.chain if one.id in self._current.chain_photos]
                self._inputs = replace(self._inputs, chain=vetted)
            else:
                for index in decision.added.own_photos:
                    self._log[index] = replace(self._log[index], is_held_back=True)

    @property
    def _now(self) -> float:
        return len(self._sales) * SECONDS_PER_WEIGHING

    def _follow(self, decision: Decision) -> None:
        if decision.action == Action.REFUSE:
            raise FreshlaneError(f"The model cannot be used. {decision.verdict}")
        self.prototypes = [label for label, _ in decision.split.prototypes]
        if decision.model:
            self.lane = Classifier(decision.model)
            self._corrections: list[Correction] = list(self.lane.corrections)
            self._current: CurrentRelease = CurrentRelease(
                model=decision.model,
                fingerprint=decision.fingerprint,
                own_photos=decision.own_photos,
                chain_photos=decision.chain_photos,
                read_vectors=self._read_vectors,
            )

    def _read_vectors(self, ids: Sequence[int], descriptor: str) -> dict[int, Floats]:
        return {pk: self._log[pk].vector if pk >= 0 else self._chain[~pk][1] for pk in ids}

    def _sale_of(
        self, pick: Pick, answer: Answer, vector: Floats, odds: float | None
    ) -> RecentSale:
        """`odds` are those of the spot check, or None if the till was not told to ask."""
        first = answer.candidates[0].item.id
        is_correction = pick.item.id != first
        sale = RecentSale(
            item=pick.item.id,
            by=pick.by,
            in_place_of=first if is_correction else None,
            is_plausible=not is_correction
            or self.lane.finds_plausible(vector, pick.item.id, by_shopper=pick.by == "shopper"),
            confidence=answer.confidence,
        )
        if answer.decision != "sure":
            return replace(sale, check_reason="shortlist", check_probability=1)
        if odds:
            return replace(sale, check_reason="spot_check", check_probability=odds)
        return replace(sale, check_reason="override") if is_correction else sale

    def _learn(self, pick: Pick, sale: RecentSale, vector: Floats, *, was_sure: bool) -> None:
        label = Label(
            id=len(self._log),
            event=f"weighing {len(self._sales)}",
            item=pick.item.id,
            vector=vector,
            trusted=sale.is_plausible,
            annotator=pick.operator or "",
            at=self._now,
            by="shopper" if pick.by == "shopper" else "cashier",
            in_place_of=sale.in_place_of,
            was_sure=was_sure,
        )
        self._log.append(label)
        if label.in_place_of:
            self.corrections += 1
            if label.by == "cashier":
                self._corrections.append(label)
                self.lane = self.lane.with_corrections(self._corrections)
