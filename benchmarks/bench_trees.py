"""The tree and the pairwise measures on the 1,063 BSDS500 test maps, at radius 5."""

import tempfile

import numpy as np
import simsimd

import dissensus as ds
from benchmarks import baselines
from benchmarks.harness import ceiling, run_command, speedup, timed
from dissensus.measures.overlap import difference_tiles
from dissensus.measures.tiles import Pairs
from dissensus.runtime.execution import worker_count

RADIUS = 5


def numpy_tree(maps):
    words = baselines.dilate_and_pack(maps, RADIUS)
    return baselines.heterogeneity_tree(words, baselines.differing_pixels(words), maps[0].size)


def our_pairs(words):
    pairs = Pairs(len(words))
    matrix = np.empty(pairs.shape)
    for tile in difference_tiles(words, pairs, relative=False):
        pairs.store(matrix, tile)
    return matrix


def run():
    maps, _ = baselines.bsds_maps()

    ours, tree = timed(lambda: ds.ultrametric_tree(ds.Masks(maps), radius=RADIUS), budget=10)
    peer, expected = timed(lambda: numpy_tree(maps))
    # Equal costs may merge in another order, which moves a few distances near the root by a few pixels.
    np.testing.assert_allclose(tree.distances().mean(), expected.mean(), rtol=1e-5)
    assert np.mean(np.isclose(tree.distances(), expected, rtol=1e-3)) > 0.99
    yield speedup("heterogeneity tree, 1,063 maps", ours, "OpenCV + NumPy", peer, 20)

    words = baselines.dilate_and_pack(maps, RADIUS)
    octets = words.view(np.uint8)
    ours, matrix = timed(lambda: our_pairs(words))
    peer, expected = timed(
        lambda: simsimd.cdist(octets, octets, "hamming", dtype="bin8", threads=worker_count())
    )
    np.testing.assert_array_equal(matrix, np.asarray(expected))
    yield speedup("all pairs of packed masks", ours, "SimSIMD", peer, 2)

    transform_time, transforms = timed(lambda: baselines.distance_transforms(maps))
    for measure, peer_name, baseline, goal in [
        (
            "symmetric-difference",
            "sparse product",
            lambda: baselines.symmetric_difference(maps, transforms, 5),
            10,
        ),
        ("baddeley", "BLAS", lambda: baselines.baddeley(transforms, RADIUS), 4),
    ]:
        ours, matrix = timed(lambda name=measure: ds.pairwise(maps, measure=name, radius=RADIUS), budget=10)
        peer, expected = timed(baseline)
        np.testing.assert_allclose(matrix, expected, rtol=1e-8, atol=1e-6)
        yield speedup(
            f"{measure} matrix", ours, f"SciPy transform + {peer_name}", transform_time + peer, goal
        )

    with tempfile.TemporaryDirectory() as out:
        _, peak = run_command("tree", baselines.BSDS_TEST, "--radius", RADIUS, "-o", out)
    yield ceiling("peak of `dissensus tree`", peak, 600)
