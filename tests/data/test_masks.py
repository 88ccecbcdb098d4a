import numpy as np
import pytest

import dissensus as ds


@pytest.mark.parametrize("shape", [(1, 1), (5, 63), (2, 64), (3, 65), (2, 3, 130)])
def test_masks_come_back_as_given(shape):
    arrays = np.random.default_rng(0).random((3, *shape)) < 0.5
    masks = ds.Masks([np.asfortranarray(arrays[0]), arrays[1], np.asfortranarray(arrays)[2]], ["a", "b", "c"])
    np.testing.assert_array_equal(list(masks), arrays)
    np.testing.assert_array_equal(masks.select(["c", 0])[0], arrays[2])
    assert masks.areas.tolist() == [array.sum() for array in arrays]


@pytest.mark.parametrize("one", [True, 1, 1.0, np.uint8(255)])
def test_usual_encodings(one):
    np.testing.assert_array_equal(ds.Masks([np.eye(3, dtype=bool) * one])[0], np.eye(3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "no masks"),
        (("folder",), "read_masks"),
        ((["a.png"],), "read_masks"),
        (([[[0, 2]]],), "not binary"),
        (([[[0, -1]]],), "not binary"),
        (([[[0, 1, 255]]],), "not binary"),
        (([[[0.5, 1]]],), "not binary"),
        (([[[np.nan, 1]]],), "not binary"),
        ((np.eye(3),), "single mask in a list"),
        (([np.eye(3), np.eye(4)], ["a", "b"]), "'b' is 4x4 but 'a' is 3x3"),
        (([np.eye(3)] * 2, ["a", "a"]), "repeat: a"),
        (([np.eye(3)], ["a", "b"]), "2 names for 1"),
        (([np.eye(3)], None, (1, 1, 1)), "3 values for 2 axes"),
        (([np.eye(3)], None, (1, 0)), "above 0"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(ds.DissensusError, match=message):
        ds.Masks(*arguments)


def test_a_study_pools_its_cases():
    pooled = ds.Study({"x": {"a": np.eye(2), "b": np.ones((2, 2))}, "y": {"b": np.zeros((2, 2))}}).pooled()
    assert (pooled.names, pooled.cases) == (("x/a", "x/b", "y/b"), ("x", "x", "y"))
    assert pooled.areas.tolist() == [2, 4, 0]
