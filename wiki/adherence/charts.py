"""Stacked bars, laid out for templates/wiki/charts/_bars.html.

Widths are percentages and heights pixels, so the SVG fits any card while its text keeps its size.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from django.utils.dateformat import format as format_date

from naturali.web.templatetags.ui import percent
from wiki.adherence.counts import Counts

TOP, BASELINE = 34, 174  # above TOP is room for a column's note and marker
LEFT = 7.0  # room for the scale
BAR_SHARE = 0.62
DATE_LABELS = 5


@dataclass(frozen=True, slots=True)
class Series:
    label: str
    tone: str


@dataclass(frozen=True, slots=True)
class Column:
    label: str
    values: Sequence[int]  # one for each series, from the bottom up
    note: str = ""
    marker: str = ""


@dataclass(frozen=True, slots=True)
class Segment:
    tone: str
    y: float
    height: float


@dataclass(frozen=True, slots=True)
class Bar:
    column: Column
    x: float
    middle: float
    note_y: float
    segments: Sequence[Segment]
    tooltip: str
    is_labelled: bool


@dataclass(frozen=True, slots=True)
class Chart:
    name: str
    note_heading: str
    series: Sequence[Series]
    bars: Sequence[Bar]
    bar_width: float
    scale: Sequence[tuple[float, str]]
    top = TOP
    baseline = BASELINE
    left = LEFT


def stack_bars(name: str, series: Sequence[Series], columns: Sequence[Column], note_heading: str) -> Chart:
    ceiling = _ceiling(max(sum(column.values) for column in columns))
    slot = (100 - LEFT) / len(columns)
    label_step = math.ceil(len(columns) / DATE_LABELS)
    bars = []
    for index, column in enumerate(columns):
        middle = LEFT + slot * (index + 0.5)
        segments = _segments(series, column.values, ceiling)
        top = min((segment.y for segment in segments), default=BASELINE)
        places_from_last = len(columns) - 1 - index
        bar = Bar(
            column,
            x=round(middle - slot * BAR_SHARE / 2, 2),
            middle=round(middle, 2),
            note_y=top - 5,
            segments=segments,
            tooltip=_tooltip(series, column),
            is_labelled=places_from_last % label_step == 0,
        )
        bars.append(bar)
    scale = [(_y(value, ceiling), _compact(value)) for value in (0, ceiling // 2, ceiling)]
    return Chart(name, note_heading, series, bars, round(slot * BAR_SHARE, 2), scale)


def _tooltip(series: Sequence[Series], column: Column) -> str:
    counted = zip(series, column.values, strict=True)
    parts = [f"{count:,} {each.label.lower()}" for each, count in counted if count]
    return f"{column.label}: {', '.join(parts) or 'none'}"


def _segments(series: Sequence[Series], values: Sequence[int], ceiling: int) -> list[Segment]:
    segments, below = [], 0
    for each, value in zip(series, values, strict=True):
        if value:
            top = _y(below + value, ceiling)
            # The pixel left free tells neighbours apart without colour.
            segments.append(Segment(each.tone, top, round(max(_y(below, ceiling) - top - 1, 1), 1)))
            below += value
    return segments


def _y(value: int, ceiling: int) -> float:
    return round(BASELINE - (BASELINE - TOP) * value / ceiling, 1)


def _ceiling(highest: int) -> int:
    """A round number whose half is round too."""
    half = max(math.ceil(highest / 2), 1)
    unit: int = 10 ** (len(str(half)) - 1)
    return 2 * math.ceil(half / unit) * unit


def _compact(value: int) -> str:
    for size, suffix in ((1_000_000, "M"), (1000, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return str(value)


def adherence_chart(
    days: Sequence[date], counts: Mapping[date, Counts], markers: Mapping[date, str] | None = None
) -> Chart:
    series = [
        Series("Followed", "ok"),
        Series("Ignored", "danger"),
        Series("Unchecked", "neutral"),
        Series("Not in the prompt", "warn"),
    ]
    markers = markers or {}
    columns = [_adherence_column(day, counts.get(day, Counts()), markers.get(day, "")) for day in days]
    return stack_bars("Firings by day and verdict", series, columns, "Adherence")


def _adherence_column(day: date, counts: Counts, marker: str) -> Column:
    values = (counts.followed, counts.ignored, counts.unchecked, counts.not_given)
    note = percent(counts.adherence) if counts.decided else ""
    return Column(format_date(day, "j M"), values, note, marker)
