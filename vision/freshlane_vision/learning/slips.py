"""Estimates how often a store's cashiers pick the wrong item."""

from collections import Counter
from collections.abc import Sequence

from freshlane_vision.learning.sales import RecentSale

_SLIPS_PER_OBVIOUS_SLIP = 2
_SHARE_THAT_IS_A_PATTERN = 0.1
_PRIOR_WEIGHT_IN_CHECKS = 20


def estimate_slip_rate(sales: Sequence[RecentSale]) -> float:
    """Return the share of cashiers' picks that are slips.

    Slips do not depend on the model's confidence, while its own errors do. So the estimate is how
    often cashiers contradict the more confident half of the answers that were spot-checked.

    A model that is confidently wrong would pass for careless cashiers. So the estimate is capped
    by the obvious slips: picks that the photo cannot be, and that form no pattern. Careful
    cashiers make none of those, and then every error is the model's.
    """
    picks = [sale for sale in sales if sale.by == "cashier" and sale.check_probability]
    offered = Counter(pick.in_place_of or pick.item for pick in picks)
    implausible = Counter((pick.in_place_of, pick.item) for pick in picks if not pick.is_plausible)
    obvious = sum(
        count
        for (first_choice, _), count in implausible.items()
        if count <= max(1, _SHARE_THAT_IS_A_PATTERN * offered[first_choice])
    )
    obvious_rate = obvious / max(len(picks), 1)

    spot_checks = [one for one in picks if one.check_reason in ("spot_check", "silent")]
    spot_checks.sort(key=lambda sale: sale.confidence or 0)
    confident = spot_checks[len(spot_checks) // 2 :]
    contradicted = sum(sale.in_place_of is not None for sale in confident)
    prior = _PRIOR_WEIGHT_IN_CHECKS
    rate = (contradicted + prior * obvious_rate) / (len(confident) + prior)
    return min(rate, _SLIPS_PER_OBVIOUS_SLIP * obvious_rate)
