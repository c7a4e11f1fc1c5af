"""Renders a report as HTML that needs no other file, script or network."""

from freshlane_vision.evaluation.report import RecipeResults, Report
from freshlane_vision.reporting import tables
from freshlane_vision.reporting.charts import TEMPLATES, Line, line_chart


def as_page(report: Report) -> str:
    """Return the report as a whole HTML document."""
    return TEMPLATES.get_template("report_page.html").render(body=as_fragment(report))


def as_fragment(report: Report) -> str:
    """Return the report as HTML to put inside another page."""
    few_photos = [
        Line(one.recipe, {point.photos_per_item: point.top_1.mean for point in one.few_photos})
        for one in report.recipes
    ]
    return TEMPLATES.get_template("report.html").render(
        report=report,
        tables=tables,
        few_photos_lines=few_photos,
        recovery_lines=_recovery_lines,
        line_chart=line_chart,
        heat_colour=_heat_colour,
    )


def _recovery_lines(results: RecipeResults) -> list[Line]:
    """Return each store's top-1 accuracy by number of corrections."""
    lines: dict[str, Line] = {}
    for point in results.new_store:
        line = lines.setdefault(point.store, Line(point.store, {}))
        line.points[point.corrections] = point.top_1.value
    return list(lines.values())


def _heat_colour(accuracy: float) -> str:
    """Return a CSS colour from red to green. Squaring spreads out the high accuracies."""
    return f"hsl({int(150 * accuracy**2)} 62% 78%)"
