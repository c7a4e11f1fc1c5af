"""Sets how often a person is asked to check a `sure` answer."""

from freshlane_vision.answers import Answer

FIRST_SPOT_CHECK_SHARE = 0.5

_MIN_SPOT_CHECK_SHARE = 0.02
_SPOT_CHECKS_PER_HALVING = 15
_TYPICAL_ERROR_PROBABILITY = 0.02
_MAX_RAISED_PROBABILITY = 0.25


def spot_check_share(spot_checks: int, *, first: float = FIRST_SPOT_CHECK_SHARE) -> float:
    """Return the share of `sure` answers to check. It halves with every 15 recent spot checks."""
    share = first * 0.5 ** (spot_checks // _SPOT_CHECKS_PER_HALVING)
    return max(share, min(first, _MIN_SPOT_CHECK_SHARE))


def spot_check_probability(answer: Answer, share: float) -> float:
    """Return the probability of checking this answer, given the store's share.

    It is higher at lower confidence, since most errors lie just above the threshold.
    """
    if answer.decision != "sure" or answer.confidence is None:
        return 0
    return max(
        share,
        min(share * (1 - answer.confidence) / _TYPICAL_ERROR_PROBABILITY, _MAX_RAISED_PROBABILITY),
    )
