"""The cases that the page draws: the most contested first, for as long as the file stays small."""

import json
from collections.abc import Mapping
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from dissensus.analysis.agreement.disagreement import MEASURE, CaseDisagreement
from dissensus.data.arrays import size_text
from dissensus.data.masks import Masks
from dissensus.data.study import ByStructure, Part, Study
from dissensus.data.votes import Votes
from dissensus.hierarchy.build import ultrametric_tree
from dissensus.measures.dilation import widened
from dissensus.report.settings import Settings
from dissensus.report.views.lattice import lattice_view
from dissensus.report.views.picture import Image, case_picture, picture_under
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
        text += (
            f" Two raters disagree on {percent(result.disagreement)} of what either marks, and "
            f"{percent(result.contested)} of the weak consensus is contested."
        )
    return text


def _view(
    name: str, masks: Masks, result: CaseDisagreement, settings: Settings, under: Any, with_tree: bool
) -> View:
    votes = Votes.from_masks(widened(masks, settings.radius))
    view = {
        "name": name,
        "summary": _sentence(name, result),
        "raters": masks.names,
        "candidate": masks.names.index(settings.candidate) if settings.candidate in masks.names else -1,
        "labels": votes.labels,
        "picture": case_picture(masks, list(result.panel), settings.radius, under),
        "lattice": lattice_view(votes),
    }
    if with_tree:
        tree = ultrametric_tree(masks, measure=MEASURE, radius=settings.radius)
        view["tree"] = {
            "merges": tree.linkage[:, :3],
            "order": tree.order,
            "distances": result.distances.round(4),
        }
    return dict(plain(view))


def _views(
    part: Part,
    wanted: Mapping[str, tuple[str, CaseDisagreement]],
    settings: Settings,
    image: Image | None,
    with_tree: bool,
) -> list[View]:
    case = part.load()
    under = None if image is None else picture_under(case.blank.grid, image)
    return [
        _view(name, case.structure(structure), result, settings, under, with_tree)
        for structure, (name, result) in wanted.items()
    ]


def case_views(
    study: Study,
    results: ByStructure[CaseDisagreement],
    table: pd.DataFrame,
    settings: Settings,
    images: Mapping[str, Image],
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
    tasks = [(part, own, settings, images.get(part.case), len(parts) > 1) for part, own in wanted.items()]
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
