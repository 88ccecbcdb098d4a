"""The cases that the page draws: the most contested first, for as long as the file stays small."""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dissensus.analysis.agreement.disagreement import MEASURE, CaseDisagreement
from dissensus.analysis.causes.maps import cause_map
from dissensus.data.arrays import size_text
from dissensus.data.segmentation import Segmentation
from dissensus.data.study import ByStructure, Part, Study
from dissensus.data.votes import Votes
from dissensus.hierarchy.build import ultrametric_tree
from dissensus.measures.dilation import widened
from dissensus.report.settings import Settings
from dissensus.report.views.lattice import lattice_view
from dissensus.report.views.picture import Image, case_picture, picture_under
from dissensus.report.views.trees import tree_view
from dissensus.runtime.errors import DissensusError, warn
from dissensus.runtime.execution import run_tasks
from dissensus.runtime.serialize import plain
from dissensus.runtime.wording import called, counted, percent

View = dict[str, Any]
_MOST_CASES, _MOST_STRUCTURES, _MOST_BYTES = 250, 12, 20e6


def view_name(case: str, structure: str) -> str:
    """What one of several structures of a case is listed as."""
    return case if case.endswith(structure) and not structure.isdigit() else f"{case}, {called(structure)}"


def _sentence(name: str, result: CaseDisagreement) -> str:
    text = f"{name}: {counted(len(result.distances), 'mask')} of {size_text(result.overlap.shape)}."
    if not np.isnan(result.disagreement):
        text += f" Two raters disagree on {percent(result.disagreement)} of what either marks."
    return text


@dataclass(frozen=True)
class _Drawing:
    """What all views have in common. Those of a study that was `explained` show causes."""

    settings: Settings
    with_tree: bool
    explained: bool
    pictures_asked: bool


def _view(
    case: Segmentation, structure: str, result: CaseDisagreement, under: Any, drawing: _Drawing
) -> View:
    masks, radius, panel = case.structure(structure), drawing.settings.radius, list(result.panel)
    votes, candidate = Votes.from_masks(widened(masks, radius)), drawing.settings.candidate
    humans = [masks.names[n] for n in panel]
    causes = cause_map(case, structure, humans, radius or None) if drawing.explained and panel[1:] else None
    tree = ultrametric_tree(masks, measure=MEASURE, radius=radius)
    # Of two who are equally far from each other, the candidate is the one in question.
    oddness = np.nan_to_num(result.apartness).round(9) + 1e-10 * np.equal(masks.names, candidate or "")
    return {
        "raters": masks.names,
        "panel": panel,
        "odd": masks.names[int(oddness.argmax())],
        "labels": votes.labels,
        "picture": case_picture(masks, panel, radius, under, causes),
        "lattice": lattice_view(votes, tree),
        "tree": tree_view(tree, np.where(np.eye(len(masks)), 0, result.compared))
        if drawing.with_tree
        else None,
    }


def _views(
    part: Part, wanted: Mapping[str, tuple[str, CaseDisagreement]], image: Image | None, drawing: _Drawing
) -> list[View]:
    case = part.load()
    try:
        under = None if image is None else picture_under(case.blank.grid, image)
    except DissensusError as error:
        if drawing.pictures_asked:
            raise
        warn(f"{part.case} is drawn without its scan: {error}")
        under = None
    return [
        {"name": name, "case": part.case, "structure": structure, "summary": _sentence(name, result)}
        | plain(_view(case, structure, result, under, drawing))
        for structure, (name, result) in wanted.items()
    ]


def case_views(
    study: Study,
    results: ByStructure[CaseDisagreement],
    table: pd.DataFrame,
    settings: Settings,
    images: Mapping[str, Image],
    *,
    explained: bool,
    pictures_asked: bool,
) -> list[View]:
    """The views of the first rows of `table`, which has one for each case and structure."""
    if several := len(results) > 1:
        marked = table[table["marked_by"] > 0]
        table = (marked if len(marked) else table).groupby("case").head(_MOST_STRUCTURES)
    parts = {(part.case, structure): part for part in study.parts for structure in part.structures}
    names = {key: view_name(*key) if several else key[0] for key in table.index[:_MOST_CASES]}
    wanted: dict[Part, dict[str, tuple[str, CaseDisagreement]]] = {}
    for (case, structure), name in names.items():
        wanted.setdefault(parts[case, structure], {})[structure] = name, results[structure][case]
    drawing = _Drawing(settings, len(parts) > 1, explained, pictures_asked)
    tasks = [(part, own, images.get(part.case), drawing) for part, own in wanted.items()]
    views: list[View] = []
    size = 0
    with closing(run_tasks(_views, tasks, "Drawing")) as drawn:
        for view in (view for own in drawn for view in own):
            size += len(json.dumps(view))
            if views and size > _MOST_BYTES:
                break
            views.append(view)
    place = {name: n for n, name in enumerate(names.values())}
    return sorted(views, key=lambda view: place[view["name"]])
