"""The tree and the matrix of the raters, of one case, and of all masks."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from dissensus.plots.dendrogram import plot_tree
from dissensus.plots.matrix import plot_distances
from dissensus.plots.separability import plot_separability
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section

_MOST_MATRIX_ROWS = 1500


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    figures, loose = {}, report.kind == "collection"
    if report.tree is not None and report.distances is not None:
        figures["tree"] = plot_tree(report.tree)
        for axes in [] if loose else figures["tree"].axes:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=int(report.tree.costs[-1] < 0.1)))
        if len(report.distances) <= _MOST_MATRIX_ROWS:
            label = "edge distance" if loose else "disagreement, in %"
            values = np.nan_to_num(report.distances.to_numpy(), nan=np.inf) * (1 if loose else 100)
            figures["matrix"] = plot_distances(values, names=list(report.distances.index), label=label)
    if details.pooled is not None and report.separability is not None:
        figures["pooled"] = plot_tree(details.pooled)
        figures["separability"] = plot_separability(
            report.separability, title="Distances in the tree of all masks"
        )
    case_trees = bool(details.views) and "tree" in details.views[0]
    if not (figures or case_trees):
        return None
    return Section(
        "Which masks are alike" if loose else "Who agrees with whom",
        figures,
        {"is_loose": loose, "case_trees": case_trees},
    )
