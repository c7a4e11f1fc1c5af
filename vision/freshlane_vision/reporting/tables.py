"""A report as tables, for the terminal and for spreadsheets."""

from collections.abc import Iterator

from tabulate import tabulate

from freshlane_vision.evaluation.report import RecipeResults, Report, Spread, Summary
from freshlane_vision.rates import Rate
from freshlane_vision.reporting.spreadsheets import as_csv

_WORST_SHOWN = 5
_SPLIT = ("sure_and_right", "in_the_list", "sure_and_wrong", "missed")

Table = tuple[str, list[str], list[list[object]]]
"""Title, header and rows."""


def in_words(report: Report) -> str:
    """Return the report as plain-text tables, with only the worst items and pairs."""
    tables = [summary_table(report)]
    for results in report.recipes:
        tables += [
            (f"{results.recipe}: {title}", header, rows[:_WORST_SHOWN] if is_long else rows)
            for (title, header, rows), is_long in (
                (_matrix_table(report, results), False),
                (recovery_table(results), False),
                (few_photos_table(results), False),
                (errors_table(results), True),
                (confusions_table(results), True),
            )
        ]
    parts = [
        f"{title}\n{tabulate(rows, header, disable_numparse=True)}"
        for title, header, rows in tables
        if rows
    ]
    if report.stores_given > len(report.stores):
        parts.insert(0, f"A sample of {len(report.stores)} of the {report.stores_given} stores.")
    return "\n\n".join(parts)


def summary_table(report: Report) -> Table:
    """Return each recipe's accuracy in the store that it was trained in, and in others."""
    return (
        "Percentages. ± is the deviation over stores or draws; brackets hold a 95% interval.",
        ["recipe", "tested in", "top-1", "top-4", *(name.replace("_", " ") for name in _SPLIT)],
        [
            [results.recipe, where, *(_text(value) for _, value in summary)]
            for results in report.recipes
            for where, summary in _summaries(results)
        ],
    )


def recovery_table(results: RecipeResults) -> Table:
    """Return each new store's accuracy by number of corrections."""
    return (
        "a new store that starts from the others",
        ["store", "corrections", "top-1", "top-4"],
        [
            [one.store, one.corrections, _text(one.top_1), _text(one.top_4)]
            for one in results.new_store
        ],
    )


def few_photos_table(results: RecipeResults) -> Table:
    """Return the accuracy by number of photos an item."""
    return (
        "with few photos",
        ["photos an item", "top-1", "top-2"],
        [[one.photos_per_item, _text(one.top_1), _text(one.top_2)] for one in results.few_photos],
    )


def errors_table(results: RecipeResults) -> Table:
    """Return the items that were ever wrong, worst first."""
    return (
        "items most often wrong",
        ["item", "wrong", "answers"],
        [
            [one.item, _text(one.wrong), one.wrong.count]
            for one in results.errors
            if one.wrong.value
        ],
    )


def confusions_table(results: RecipeResults) -> Table:
    """Return the pairs of items most often confused."""
    return (
        "confused pairs",
        ["item", "taken for", "times"],
        [[one.item, one.taken_for, one.count] for one in results.confusions],
    )


def as_spreadsheet(report: Report) -> bytes:
    """Return the report as CSV, with one figure a row."""
    header = ["recipe", "table", "trained in", "shown in", "step", "item", "taken for", "measure"]
    header += ["value", "low", "high", "deviation", "count"]
    rows = [[one.recipe, *row] for one in report.recipes for row in _figures(one)]
    return as_csv(header, rows)


def _matrix_table(report: Report, results: RecipeResults) -> Table:
    cells = {
        (
            one.trained_in,
            one.shown_in,
        ): f"{_percent(one.top_1.value)} / {_percent(one.top_4.value)} ({one.items})"
        for one in results.matrix
    }
    rows: list[list[object]] = [
        [shown, *(cells.get((trained, shown), "") for trained in report.stores)]
        for shown in report.stores
    ]
    header = ["shown in", *(f"trained in {store}" for store in report.stores)]
    return "top-1 / top-4 (items in common)", header, rows if cells else []


def _summaries(results: RecipeResults) -> list[tuple[str, Summary]]:
    both = {"same store": results.same_store, "other stores": results.cross_store}
    return [(where, summary) for where, summary in both.items() if summary]


def _figures(results: RecipeResults) -> Iterator[list[object]]:
    def rows(table: str, figures: object, *place: object) -> Iterator[list[object]]:
        start = [table, *place, *[""] * (5 - len(place))]
        for name, value in vars(figures).items():
            if isinstance(value, Rate):
                yield [*start, name, value.value, value.low, value.high, "", value.count]
            elif isinstance(value, Spread):
                yield [*start, name, value.mean, "", "", value.deviation, ""]
            elif name in ("items", "count"):
                yield [*start, name, value, "", "", "", ""]

    for where, summary in _summaries(results):
        yield from rows(where, summary)
    for cell in results.matrix:
        yield from rows("matrix", cell, cell.trained_in, cell.shown_in)
    for point in results.new_store:
        yield from rows("new store", point, "", point.store, point.corrections)
    for few in results.few_photos:
        yield from rows("few photos", few, "", "", few.photos_per_item)
    for errors in results.errors:
        yield from rows("errors", errors, "", "", "", errors.item)
    for pair in results.confusions:
        yield from rows("confusions", pair, "", "", "", pair.item, pair.taken_for)


def _text(value: Rate | Spread) -> str:
    if isinstance(value, Spread):
        return f"{_percent(value.mean)} ± {_percent(value.deviation)}"
    return f"{_percent(value.value)} [{_percent(value.low)}, {_percent(value.high)}]"


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"
