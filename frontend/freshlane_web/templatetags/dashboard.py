"""Template filters and tags for figures, charts and links."""

import calendar
from collections.abc import Mapping
from datetime import date

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from freshlane_hub.figures.attention import Concern
from freshlane_hub.figures.rates import Rates
from freshlane_vision.reporting.charts import Line, line_chart

register = template.Library()

_MIN_CHECKS_TO_PLOT = 5
# Any other place has a page of its own name.
_PAGES = {"lanes": "store", "models": "store-models"}


@register.filter
def percent(share: float) -> str:
    """Format a share from 0 to 1 as a percentage, such as "16.3%"."""
    return f"{share:.1%}"


@register.filter
def percent_value(share: float) -> str:
    """Format a share from 0 to 1 as the bare number for a field that is in percent."""
    return f"{100 * share:g}"


@register.filter
def month(number: int) -> str:
    """Return the short name of a month, from 1 to 12."""
    return calendar.month_abbr[number]


@register.filter
def fix_link(concern: Concern) -> str:
    """Return the URL of the place where an attention line is put right."""
    if concern.fix_in == "review":
        return reverse("review", query={"store": concern.store})
    fragment = "lanes" if concern.fix_in == "lanes" else None
    return reverse(
        _PAGES.get(concern.fix_in, concern.fix_in), args=[concern.store], fragment=fragment
    )


@register.simple_tag(takes_context=True)
def page_link(context: template.RequestContext, number: int, key: str) -> str:
    """Return the link to another page of the list called `key`, or of the page's only list."""
    query = context.request.GET.copy()
    query[key or "page"] = str(number)
    return f"?{query.urlencode()}" + (f"#{key}" if key else "")


@register.simple_tag
def trend_chart(by_day: Mapping[date, Rates], *names: str) -> SafeString:
    """Draw the named rates by day, leaving out days with too few checked weighings."""
    titles = {
        "first_choice": "First choice right",
        "rung_up": "Rung up automatically",
        "sure_and_wrong": "Sure and wrong",
    }
    lines = [
        Line(
            titles[name],
            {
                day.toordinal(): rate.value
                for day, rates in by_day.items()
                if (rate := getattr(rates, name)) and rate.count >= _MIN_CHECKS_TO_PLOT
            },
        )
        for name in names
    ]
    title = " and ".join(titles[name] for name in names) + ", by day"
    # The chart's own template escapes what it is given.
    return mark_safe(
        line_chart(lines, title=title, label=lambda day: f"{date.fromordinal(day):%d %b}")
    )
