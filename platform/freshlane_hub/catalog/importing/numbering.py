"""Tells the international PLU numbering from a chain's own."""

import re
from collections.abc import Iterable

from freshlane_vision.codes import code_key
from freshlane_vision.kinds.lexicon import lexicon

_MAX_OWN_DIGITS = 7
# Runs of PLUs that the International Federation for Produce Standards gives to one family.
_LANDMARKS = {
    "apple": "3000-3011 4015-4021 4101-4192",
    "pear": "3012-3026 4024-4026 4406-4424",
    "banana": "4011 4186 4229-4236",
    "orange": "3027-3028 3107-3110 4012-4014 4381-4388",
    "grapes": "4022-4023 4270-4274",
    "kiwi": "4030",
    "melon": "4031-4032 4034 4049-4050",
    "lime": "4048",
    "lemon": "4033 4053 4958",
    "avocado": "4046 4221-4227",
    "mango": "4051 4959",
    "broccoli": "4060",
    "cucumber": "4062 4592-4596",
    "tomato": "4063-4064 4087 4664",
    "bell pepper": "3121 4065 4088 4688-4689",
    "potato": "4072-4074 4723-4728",
    "onion": "4068 4082 4093 4663 4665",
}


def uses_standard_plus(lines: Iterable[tuple[str, str]]) -> bool:
    """Return whether a list of codes, each with its line's kind, follows the standard.

    It does if nearly all of its short codes are in the standard's range, and those that are well
    known mostly stand for the right produce.
    """
    short = [
        (code_key(code), kind) for code, kind in lines if len(code_key(code)) <= _MAX_OWN_DIGITS
    ]
    standard = [
        (int(code[-4:]), kind) for code, kind in short if re.fullmatch("[89]?[34][0-9]{3}", code)
    ]
    families = _families()
    agrees = [
        lexicon().ancestry(kind)[-1] == families[plu]
        for plu, kind in standard
        if kind and plu in families
    ]
    return len(standard) >= 0.9 * len(short) and sum(agrees) >= 0.6 * len(agrees)


def _families() -> dict[int, str]:
    return {
        plu: family
        for family, runs in _LANDMARKS.items()
        for run in runs.split()
        for plu in range(int(run[:4]), int(run[-4:]) + 1)
    }
