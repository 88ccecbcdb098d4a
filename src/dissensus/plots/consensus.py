"""A consensus as a picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray

from dissensus.data.masks import Masks
from dissensus.measures.consensus import Consensus
from dissensus.plots.style import BLUE, FAINT, INK, ORANGE, PURPLE, VERMILION, literal, new_figure

Layer = tuple[NDArray[np.bool_], str, str]


def thickest_axis(spacing: Sequence[float], shape: Sequence[int]) -> int:
    """The axis across a volume's slices: the one with the longest step, then the fewest pixels."""
    return max(range(3), key=lambda axis: (round(spacing[axis], 4), -shape[axis]))


def _draw(layers: list[Layer], focus: NDArray[np.bool_], masks: Masks, title: str) -> Figure:
    """Paint `layers` in order. A volume shows the slice with most of `focus`; channels are overlaid."""
    if masks.channels is not None:
        focus = np.asarray(focus.any(axis=0))
        layers = [(np.asarray(pixels.any(axis=0)), colour, label) for pixels, colour, label in layers]
        title += ", in any channel"
    steps = list(masks.spacing)
    if len(steps) == 3:
        axis = thickest_axis(steps, masks.shape)
        across = tuple(other for other in range(3) if other != axis)
        chosen = int((focus if focus.any() else layers[0][0]).sum(axis=across).argmax())
        layers = [(np.moveaxis(pixels, axis, 0)[chosen], colour, label) for pixels, colour, label in layers]
        title += f"; slice {chosen} of axis {axis}, the most contested"
        del steps[axis]
    if (used := np.argwhere(np.any([pixels for pixels, _, _ in layers], axis=0))).size:
        low, high = used.min(axis=0), used.max(axis=0) + 1
        margin = max(int((high - low).max()) // 4, 4)
        box = tuple(slice(max(a - margin, 0), b + margin) for a, b in zip(low, high, strict=True))
        title += "; cropped" * (layers[0][0][box].shape != layers[0][0].shape)
        layers = [(pixels[box], colour, label) for pixels, colour, label in layers]
    rows, columns = layers[0][0].shape
    picture = np.full((rows, columns, 3), 255, np.uint8)
    for pixels, colour, _ in layers:
        picture[pixels] = np.multiply(to_rgb(colour), 255)
    figure = new_figure(7, float(np.clip(6.8 * rows * steps[0] / (columns * steps[1]), 1, 8)) + 0.9)
    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.imshow(picture, aspect=steps[0] / steps[1])
    axes.spines[:].set_color(FAINT)
    axes.set_title(literal(title), size=10, color=INK, wrap=True)
    handles = [Patch(color=colour, label=label) for _, colour, label in layers]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def plot_consensus(result: Consensus, *, candidate: Masks | ArrayLike | None = None) -> Figure:
    """Draw the strong and weak consensus, or with a `candidate`, what it missed and invented.

    Returns
    -------
    matplotlib.figure.Figure
    """
    masks = result.masks
    if candidate is None:
        layers = [(result.weak, ORANGE, "near some masks (weak)"), (result.strong, BLUE, "near all (strong)")]
        title = f"Consensus of {len(masks):,} masks: {result.relative_heterogeneity:.0%} of it is contested"
        return _draw(layers, result.weak & ~result.strong, masks, title)
    fit = result.membership(candidate)
    layers = [
        (result.weak, FAINT, "weak consensus"),
        (masks.one_like(candidate)[0], BLUE, "candidate"),
        (fit.missed, VERMILION, f"missed: {fit.missed_share:.1%} of the strong consensus"),
        (fit.invented, PURPLE, f"invented: {fit.invented_share:.1%} of the candidate"),
    ]
    title = f"The candidate is {'in' if fit else 'outside'} the consensus set"
    return _draw(layers, fit.missed | fit.invented, masks, title)
