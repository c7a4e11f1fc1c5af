"""How often a `sure` answer is put to a person all the same."""

from freshlane_vision.answers import Answer

FIRST_SPOT_CHECK_SHARE = 0.5

_MIN_SPOT_CHECK_SHARE = 0.02
_SPOT_CHECKS_PER_HALVING = 15
_TYPICAL_ERROR_PROBABILITY = 0.02
_MAX_RAISED_PROBABILITY = 0.25


def spot_check_share(spot_checks: int, *, first: float = FIRST_SPOT_CHECK_SHARE) -> float:
    """Return a store's share, which halves with each few spot checks answered lately."""
    share = first * 0.5 ** (spot_checks // _SPOT_CHECKS_PER_HALVING)
    return max(share, min(first, _MIN_SPOT_CHECK_SHARE))


def spot_check_probability(answer: Answer, share: float) -> float:
    """Return one answer's chance. Errors gather just above the threshold, so those get more."""
    if answer.decision != "sure" or answer.confidence is None:
        return 0
    return max(
        share,
        min(share * (1 - answer.confidence) / _TYPICAL_ERROR_PROBABILITY, _MAX_RAISED_PROBABILITY),
    )
