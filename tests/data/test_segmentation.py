"""A structure is worked on in its own box, and must come out as it does on the whole grid."""

import numpy as np
import pytest

import dissensus as ds
from dissensus.data import bits, regions
from dissensus.data.segmentation import Segmentation

SHAPES = [(30, 200), (7, 12, 131), (5, 64), (3, 4, 1)]


def blocks(shape, rng):
    """Three raters' label maps of shifted boxes, some of which touch the border."""
    maps = np.zeros((3, *shape), np.uint8)
    for label in range(1, 5):
        start = rng.integers(0, shape)
        for own in maps[: 1 + label]:
            own[tuple(slice(max(at + rng.integers(-1, 2), 0), at + rng.integers(2, 9)) for at in start)] = (
                label
            )
    return dict(zip(("ann", "bo", "cy"), maps, strict=True))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("order", "CF")
def test_regions_by_value_equal_a_comparison_for_each(shape, order, monkeypatch):
    monkeypatch.setattr(regions, "_PIXELS_AT_ONCE", 500)
    rng = np.random.default_rng(0)
    runs = np.repeat(rng.integers(-2, 6, 9000), rng.choice([1, 2, 5, 130], 9000))
    label_map = np.asarray(runs[: np.prod(shape)].reshape(shape), order=order)
    found = regions.regions_by_value(label_map, np.array([-2, 1, 3, 5, 77]))
    assert set(found) == {-2, 1, 3, 5} & set(label_map.ravel().tolist())
    for value, region in found.items():
        words = np.zeros_like(expected := bits.pack(label_map == value).ravel())
        words[region.places] = region.words
        np.testing.assert_array_equal(words, expected)


@pytest.mark.parametrize("shape", SHAPES[:2])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("with_roi", [False, True])
def test_scores_are_the_same_in_the_box_as_on_the_whole_grid(shape, seed, with_roi):
    rng = np.random.default_rng(seed)
    maps = blocks(shape, rng)
    options = {
        "spacing": rng.uniform(0.5, 2, len(shape)),
        "roi": rng.random(shape) < 0.9 if with_roi else None,
    }
    case = Segmentation.of(ds.Masks.from_labels(maps, **options))
    cropped = 0
    for name in case.structures:
        box, whole = (
            case.structure(name, 3),
            ds.Masks({r: m == int(name) for r, m in maps.items()}, **options),
        )
        cropped += box.shape != whole.shape
        assert ds.Votes.from_masks(box).counts.tolist() == ds.Votes.from_masks(whole).counts.tolist()
        for score in ("dice", "mcc", "hd95", "assd", "surface_dice:2"):
            ours, theirs = (
                ds.rank(data, reference="ann", score=score).to_frame()[score].to_dict()
                for data in (
                    ds.Study({"c": ds.Masks.from_labels(maps, **options)}).select(structure=name),
                    whole,
                )
            )
            assert ours == pytest.approx(theirs, nan_ok=True)
        assert ds.consensus(box, radius=3).heterogeneity == ds.consensus(whole, radius=3).heterogeneity
    assert cropped
