"""A report as HTML that needs no other file, script or network."""

from freshlane_vision.evaluation.report import RecipeResults, Report
from freshlane_vision.reporting import tables
from freshlane_vision.reporting.charts import TEMPLATES, Line, line_chart


def as_page(report: Report) -> str:
    return TEMPLATES.get_template("report_page.html").render(body=as_fragment(report))


def as_fragment(report: Report) -> str:
    few_photos = [
        Line(one.recipe, {point.photos_per_item: point.top_1.mean for point in one.few_photos})
        for one in report.recipes
    ]
    return TEMPLATES.get_template("report.html").render(
        report=report,
        tables=tables,
        recovery_chart=_recovery_chart,
        few_photos_chart=line_chart(
            few_photos, title="First choice right", across="photos an item"
        ),
    )


def _recovery_chart(results: RecipeResults) -> str:
    lines: dict[str, Line] = {}
    for point in results.new_store:
        line = lines.setdefault(point.store, Line(point.store, {}))
        line.points[point.corrections] = point.top_1.value
    return line_chart(list(lines.values()), title="First choice right", across="corrections")
