"""Exports the overview's table of stores."""

from collections.abc import Sequence

from freshlane_hub.figures.overview import StoreSummary
from freshlane_vision.rates import Rate
from freshlane_vision.reporting.spreadsheets import as_csv

_HEADER = [
    "Code", "Store", "Region", "Mode", "Weighings",
    "First choice right", "Checked weighings",
    "Rung up automatically",
    "Sure and wrong", "Checked sure answers",
    "Lanes", "Lanes offline", "To review",
]  # fmt: skip


def export_summaries(summaries: Sequence[StoreSummary]) -> bytes:
    """Return the summaries as CSV, with one row for each store."""
    rows = [
        [
            *(one.code, one.name, one.region, one.mode, one.rates.weighings),
            *_cells(one.rates.first_choice),
            _cells(one.rates.rung_up)[0],
            *_cells(one.rates.sure_and_wrong),
            *(one.lanes, one.lanes_offline, one.to_review),
        ]
        for one in summaries
    ]
    return as_csv(_HEADER, rows)


def _cells(rate: Rate | None) -> tuple[object, int]:
    """Return a rate's value and the number of weighings behind it."""
    return (rate.value, rate.count) if rate else ("", 0)
