"""The pictures beside a report's findings."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dissensus.plots.style import BLUE, FAINT, MUTED, VERMILION, literal, new_figure

_MOST_ROWS = 30


def _as_percent(share: float, position: float) -> str:
    return f"{100 * share:g}%"


def _tidy(axes: Axes, label: str) -> None:
    axes.set_xlabel(label, size=9)
    axes.tick_params(labelsize=9, length=0)
    axes.grid(axis="x", color=FAINT, linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)


def plot_raters(raters: pd.DataFrame, *, marked: Collection[str] = (), others: str = "the others") -> Figure:
    """Each rater's disagreement with the others, and beside it the marked area if there is one."""
    ordered = raters.dropna(subset="disagreement").sort_values("disagreement", ascending=False, kind="stable")
    shown = ordered[(np.arange(len(ordered)) < _MOST_ROWS) | ordered.index.isin(list(marked))]
    with_area = "relative_area" in shown
    labels = [literal(name, 28) for name in shown.index]
    margin = 0.07 * max(max(map(len, labels), default=0) - 12, 0)
    figure = new_figure(margin + (6.6 if with_area else 5.6), 1.0 + 0.26 * len(shown))
    panels = figure.subplots(1, 1 + with_area, sharey=True, squeeze=False)[0]
    rows, colours = np.arange(len(shown)), [VERMILION if name in marked else BLUE for name in shown.index]
    panels[0].barh(rows, shown["disagreement"], 0.6, color=colours)
    panels[0].set_yticks(rows, labels)
    panels[0].set(ylim=(len(shown) - 0.4, -0.6), xlim=(0, None))
    panels[0].xaxis.set_major_formatter(_as_percent)
    panels[0].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    part = f"\n(the furthest {_MOST_ROWS} of {len(ordered):,})" * (len(shown) < len(ordered))
    _tidy(panels[0], f"mean disagreement with {others}{part}")
    if with_area:
        panels[1].axvline(1, color=MUTED, linewidth=1)
        panels[1].hlines(rows, 1, shown["relative_area"], colors=colours)
        panels[1].scatter(shown["relative_area"], rows, c=colours, zorder=3)
        panels[1].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        _tidy(panels[1], "marked area, over the median mask's")
    return figure


def plot_spread(disagreement: "pd.Series[float]", unit: str) -> Figure:
    """How many cases or items have each level of disagreement."""
    figure = new_figure(5.4, 2.6)
    axes = figure.add_subplot()
    values = disagreement.dropna()
    axes.hist(values, 25, range=(0, min(1, values.max() * 1.2) or 1), color=BLUE, rwidth=0.9)
    axes.xaxis.set_major_formatter(_as_percent)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.set_ylabel(f"{unit}s", size=9)
    _tidy(axes, "disagreement between two raters")
    return figure
