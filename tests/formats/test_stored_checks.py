"""Answers that a release saved must apply in every later one, so their checksums must hold."""

from pathlib import Path

import dissensus as ds

FORMAT_1 = Path(__file__).with_name("1")


def test_saved_answers_on_pixels_apply():
    checks = ds.read_checks(FORMAT_1 / "pixel_checks.csv")
    assert ds.rank(ds.read_study(FORMAT_1 / "study"), checks=checks).checked == 5


def test_saved_answers_on_items_apply():
    fusion = ds.fuse(
        ds.read_votes(FORMAT_1 / "labels.csv"), checks=ds.read_checks(FORMAT_1 / "item_checks.csv")
    )
    assert fusion.labels.tolist() == ["cat", "fox", "dog"]


def test_saved_answers_on_objects_apply():
    checks = ds.read_checks(FORMAT_1 / "object_checks.csv")
    assert ds.match_objects(FORMAT_1 / "boxes.csv", checks=checks).fused["x_min"].tolist() == [0]
