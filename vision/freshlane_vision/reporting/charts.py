"""Line charts of shares, as inline SVG, for reports and for the dashboard."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("freshlane_vision.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 456, 10, 180
_MOST_LABELS = 5


@dataclass(frozen=True)
class Line:
    """A named series, which maps each x to a share from 0 to 1."""

    name: str
    points: dict[int, float]


def line_chart(
    lines: Sequence[Line], *, title: str, across: str = "", label: Callable[[int], str] = str
) -> str:
    """Return an SVG chart of the lines, or "" if they have no points.

    `across` is the title of the x axis, and `label` formats its ticks.
    """
    positions = sorted({position for line in lines for position in line.points})
    if not positions:
        return ""
    shares = [share for line in lines for share in line.points.values()]
    step = next(s for s in (0.01, 0.02, 0.05, 0.1, 0.2, 0.25) if max(shares) - min(shares) <= 4 * s)
    lowest = min(math.floor(min(shares) / step + 1e-9), round(1 / step) - 1)
    highest = max(math.ceil(max(shares) / step - 1e-9), lowest + 1)

    def x(position: int) -> float:
        along = (
            (position - positions[0]) / (positions[-1] - positions[0])
            if len(positions) > 1
            else 0.5
        )
        return round(_LEFT + along * (_RIGHT - _LEFT), 1)

    def y(share: float) -> float:
        return round(_BOTTOM - (share / step - lowest) / (highest - lowest) * (_BOTTOM - _TOP), 1)

    labelled = positions[:1]
    for position in positions:
        if x(position) - x(labelled[-1]) >= (_RIGHT - _LEFT) / (_MOST_LABELS + 2):
            labelled.append(position)
    return TEMPLATES.get_template("chart.html").render(
        title=title,
        across=across,
        lines=[line for line in lines if line.points],
        levels=[level * step for level in range(lowest, highest + 1)],
        labelled=labelled,
        label=label,
        x=x,
        y=y,
    )
