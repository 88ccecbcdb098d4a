import io

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

from dissensus.plots.row_labels import RowLabels
from dissensus.plots.style import INK, drawn_png, literal, new_figure, render

PLAIN = ["100007/4", "AVATAR, To.", "jam_(x) and 2 more", "</svg>&", "a|b", "."]
OTHERS = ["office", "Émile", literal("$x^2$"), " padded "]


def column(labels, *, quick):
    figure = new_figure(2, 1.5, layout=None)
    figure.add_subplot(position=(0.9, 0, 0.1, 1), ylim=(len(labels), -1)).set_axis_off()
    looks = {"transform": figure.axes[0].transData, "ha": "right", "va": "center", "size": 7, "color": INK}
    if quick:
        figure.axes[0].add_artist(RowLabels(Text(0, 0, figure=figure, **looks), labels))
    for row, label in enumerate([] if quick else labels):
        figure.axes[0].text(0, row, label, **looks)
    return figure


def pixels(figure):
    return np.asarray(Image.open(io.BytesIO(render(figure, "png")))).astype(int)


def test_they_look_as_matplotlibs_own():
    ours, theirs = (column(PLAIN + OTHERS, quick=quick) for quick in (True, False))
    for outlines in (False, True):
        assert render(ours, "svg", outlines=outlines) == render(theirs, "svg", outlines=outlines)
    # Two rasterisers round the same outlines. A shift of a quarter of a pixel would make 50.
    assert abs(pixels(ours) - pixels(theirs)).max() <= 24


@pytest.mark.parametrize("kind", ["svg", "png"])
def test_plain_ones_are_not_laid_out_one_by_one(monkeypatch, kind):
    if kind == "png" and matplotlib.__version_info__ < (3, 11):
        pytest.skip("an older Matplotlib places text in another way, and draws the labels itself")
    drawn = []
    monkeypatch.setattr(Text, "draw", lambda text, renderer: drawn.append(text.get_text()))
    render(column([*PLAIN, "Émile"], quick=True), kind)
    assert list(filter(None, drawn)) == ["Émile"]


@pytest.mark.parametrize("settings", [{}, {"savefig.bbox": "tight", "savefig.transparent": True}])
def test_a_png_compressed_later_is_the_same(settings):
    figure = column(PLAIN, quick=False)
    with matplotlib.rc_context(settings):
        compress, expected = drawn_png(figure), render(figure, "png")
    figure.set_facecolor("red")
    render(figure, "png")
    assert compress() == expected
